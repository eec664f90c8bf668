"""`kiosk evaluate`, `calibrate` and `fit`: their options. The work is in modules that are slow to import."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.domain.errors import KioskError

fit = typer.Typer(help="Fit background models and thresholds to your own recordings.", no_args_is_help=True)

Manifest = Annotated[Path, typer.Argument(metavar="CLIPS.csv", help="A list of clips, with columns path and person.")]
Phrase = Annotated[bool, typer.Option("--phrase", help="Enrol and test on one phrase at a time.")]
Noise = Annotated[Path | None, typer.Option(help="A recording of noise to add to the tests.")]
Snr = Annotated[
    str | None, typer.Option(help="Levels in dB, like clean,10,5; 5b comes in bursts. Default: the paper's.")
]
Video = Annotated[str, typer.Option(help="Any of clean,dark,blur,covered,side,sway,flicker,hand.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed repeats a run.")]
Out = Annotated[Path, typer.Option(help="The folder to write; set KIOSK_FITTED to it to use the result.")]


def evaluate(
    manifest: Manifest,
    phrase: Phrase = False,
    noise: Noise = None,
    snr: Snr = None,
    video: Video = "clean",
    conditions: Annotated[str | None, typer.Option(help="Just these, like clean,5,dark+10.")] = None,
    rule: Annotated[list[str] | None, typer.Option(help="Measure this rule too, like 'A & face-net'.")] = None,
    fit_background: Annotated[
        bool, typer.Option("--fit-background", help="Fit the background to people of this corpus, who are not tested.")
    ] = False,
    ablation: Annotated[bool, typer.Option("--ablation", help="What each part adds, under one threshold.")] = False,
    attacks: Annotated[bool, typer.Option("--attacks", help="The share of each kind of attack that opens.")] = False,
    challenge: Annotated[
        bool, typer.Option("--challenge", help="The spoken challenge, on a corpus of digits.")
    ] = False,
    voices: Annotated[
        Path | None, typer.Option(metavar="CLIPS.csv", help="Voices to give these faces; with --attacks, digits.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="A JSON list of rows.")] = False,
    report: Annotated[Path | None, typer.Option(help="A folder for an HTML page and CSV files.")] = None,
    scores: Annotated[Path | None, typer.Option(help="A CSV file for every trial's score.")] = None,
    seed: Seed = 0,
) -> None:
    """Measure error rates on labelled video, sound or stills."""
    studies = {
        "--ablation": ablation,
        "--attacks": attacks,
        "--challenge": challenge,
        "--voices": voices and not attacks,
    }
    unused = {"--rule": rule, "--fit-background": fit_background, "--scores": scores}
    given = [option for option, value in (studies | unused).items() if value]
    if any(studies.values()) and len(given) > 1:
        raise KioskError(f"{given[1]} does not go with {given[0]}")

    from kiosk.cli.studies import Study

    study = Study(seed, noise, snr, video, conditions, "--ablation" if ablation else "--attacks" if attacks else "")
    if not any(studies.values()):
        study.evaluate(manifest, phrase, rule or [], fit_background, as_json, report, scores)
        return
    from kiosk.cli import checks

    if report:
        report.mkdir(parents=True, exist_ok=True)
    if ablation:
        rows = checks.ablation(study, manifest, phrase)
    elif attacks:
        rows = checks.attacks(study, manifest, phrase, voices)
    else:
        rows = checks.chimeras(study, manifest, voices) if voices else checks.challenge(study, manifest)
    checks.report(rows, as_json, report and report / f"{given[0].removeprefix('--')}-results.csv")


def calibrate(
    manifest: Manifest,
    loosen: Annotated[bool, typer.Option("--loosen", help="Let thresholds fall as well as rise.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the result, and change nothing.")] = False,
) -> None:
    """Refit this site's thresholds to labelled recordings from its own door."""
    from kiosk.cli.fits import calibrate_site

    calibrate_site(manifest, loosen, dry_run)


@fit.command()
def background(
    manifests: Annotated[list[Path], typer.Argument(metavar="CLIPS.csv...", help="People in general.")],
    out: Out,
    calibrate: Annotated[
        list[Path] | None, typer.Option(help="Other people, with several clips each. Default: the same ones.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Fit background models, and calibrate the experts against them."""
    from kiosk.cli.fits import fit_background

    fit_background(manifests, calibrate or manifests, out, seed)


@fit.command()
def cascade(
    manifest: Manifest,
    out: Out,
    rule: Annotated[str | None, typer.Option(help="Default: the rule in the settings.")] = None,
    phrase: Phrase = False,
    noise: Noise = None,
    snr: Snr = None,
    video: Video = "clean",
    seed: Seed = 0,
) -> None:
    """Fit κ and the cascade's three thresholds."""
    from kiosk.cli.fits import fit_cascade
    from kiosk.cli.studies import Study

    fit_cascade(Study(seed, noise, snr, video), manifest, phrase, rule, out)
