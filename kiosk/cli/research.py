"""`kiosk evaluate` and `kiosk fit`: their options. The work is in `studies`, which is slow to import."""

from pathlib import Path
from typing import Annotated

import typer

fit = typer.Typer(help="Fit background models and thresholds to your own recordings.", no_args_is_help=True)

Manifest = Annotated[Path, typer.Argument(metavar="CLIPS.csv", help="A list of clips, with columns path and person.")]
Phrase = Annotated[bool, typer.Option("--phrase", help="Enrol and test on one phrase at a time.")]
Noise = Annotated[Path | None, typer.Option(help="A recording of noise to add to the tests.")]
Snr = Annotated[
    str | None, typer.Option(help="Levels in dB, like clean,10,5; 5b comes in bursts. Default: the paper's.")
]
Video = Annotated[str, typer.Option(help="Any of clean,dark,blur,covered,flicker.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed repeats a run.")]
Out = Annotated[Path, typer.Option(help="The folder to write; set KIOSK_FITTED to it to use the result.")]


def evaluate(
    manifest: Manifest,
    phrase: Phrase = False,
    noise: Noise = None,
    snr: Snr = None,
    video: Video = "clean",
    rule: Annotated[list[str] | None, typer.Option(help="Measure this rule too, like 'A & face-net'.")] = None,
    fit_background: Annotated[
        bool, typer.Option("--fit-background", help="Fit the background to people of this corpus, who are not tested.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="A JSON list of rows.")] = False,
    report: Annotated[Path | None, typer.Option(help="A folder for an HTML page and CSV files.")] = None,
    scores: Annotated[Path | None, typer.Option(help="A CSV file for every trial's score.")] = None,
    seed: Seed = 0,
) -> None:
    """Measure error rates on labelled video, sound or stills."""
    from kiosk.cli.studies import Study

    Study(seed, noise, snr, video).evaluate(manifest, phrase, rule or [], fit_background, as_json, report, scores)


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
    from kiosk.cli.studies import Study

    Study(seed).fit_background(manifests, calibrate or manifests, out)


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
    from kiosk.cli.studies import Study

    Study(seed, noise, snr, video).fit_cascade(manifest, phrase, rule, out)
