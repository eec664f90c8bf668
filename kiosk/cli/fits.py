"""What `kiosk calibrate` and `kiosk fit` do."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import typer

from kiosk.cli.common import ACTOR, opened
from kiosk.cli.output import complain, naming
from kiosk.cli.studies import Study
from kiosk.decision.calibration import Correction
from kiosk.decision.policy import VERIFIER
from kiosk.domain.assets import BABBLE
from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.conditions import CLEAN
from kiosk.evaluation.protocol.folds import DoorFolds, galleries, rounds, score_rounds
from kiosk.evaluation.protocol.manifest import read_manifest
from kiosk.evaluation.protocol.metrics import Truth, measure
from kiosk.evaluation.protocol.observations import Corpus
from kiosk.evaluation.protocol.trials import door_answers, trials_of
from kiosk.experts.classifiers import parse_rule
from kiosk.recognition.fitted import load_corrections, save_corrections, save_fitted
from kiosk.recognition.matcher import Matcher
from kiosk.training.calibration_fitting import fit_sigmoids
from kiosk.training.cascade_fitting import fit_tuning
from kiosk.training.comparisons import Comparisons, repeats_phrases
from kiosk.training.fitting import CALIBRATED_IN, refit
from kiosk.training.site_calibration import FEWEST_TO_LOOSEN, accepted, measure_corrections


def calibrate_site(manifest: Path, loosen: bool, dry_run: bool) -> None:
    study = Study(seed=0)
    home, policy = study.settings.home, study.policy
    with tempfile.TemporaryDirectory(prefix="kiosk-calibrate-") as cache:  # these are members, so nothing is kept
        study.observer = replace(study.observer, cache=Path(cache))
        corpus = study.observe(study.tested(manifest, read_manifest(manifest), phrase=False))
    divisions = rounds(corpus.clips, repeats_phrases(corpus))
    door = DoorFolds(Matcher(study.fitted[0], policy, None), galleries(divisions, 0))
    scored = score_rounds(corpus, divisions, door.matcher.comparators, repeats_phrases(corpus), door=door)
    with naming(manifest):
        measured = measure_corrections(scored, policy.calibration.corrected({}))
    present = load_corrections(home)
    corrections = accepted(measured, present, loosen, len({person for one in scored for person in one.people}))

    typer.echo("Corrections in impostors' spreads, as level/bar; above nought is stricter than as shipped.")
    typer.echo(f"{'calibrator':<30}{'scores':>8}{'before':>14}{'measured':>14}{'now':>14}")
    for name, (found, count) in measured.items():
        steps = (present.get(name, Correction()), found, corrections[name])
        typer.echo(f"{name:<30}{count:>8}" + "".join(f"{f'{c.level:+.2f}/{c.level + c.bar:+.2f}':>14}" for c in steps))
    trials = trials_of(corpus, scored, door.folds, CLEAN)
    truth = Truth.of(trials)
    if truth.members.any() and not truth.members.all() and any(VERIFIER in t.scores.gallery for t in trials):
        for label, fitted in (("Before", present), ("Now", corrections)):
            rates = measure(
                door_answers(trials, replace(policy, calibration=policy.calibration.corrected(fitted))), truth, 0
            )
            typer.echo(
                f"{label}: {rates.frr:.1%} of {rates.genuine} members' trials refused, "
                f"{rates.far:.1%} of {rates.impostor} strangers' let in, on these same recordings."
            )
    if any(corrections[name].level > found.level for name, (found, _) in measured.items()):
        scores, people = FEWEST_TO_LOOSEN
        needs = (
            f"that takes {scores:,} scores from {people} people, and stops at -1" if loosen else "--loosen allows that"
        )
        complain(f"some thresholds were not lowered as far as these recordings suggest: {needs}")
    if dry_run:
        typer.echo("Nothing was changed.")
    else:
        with opened() as site:
            site.note(ACTOR, "calibrate", "allowed to loosen" * loosen)
        save_corrections(home, corrections)
        typer.echo("Saved. Restart the app to use them.")


def fit_background(population: Sequence[Path], labelled: Sequence[Path], out: Path, seed: int) -> None:
    study = Study(seed, BABBLE)
    lists = {manifest: read_manifest(manifest) for manifest in (*population, *labelled)}
    corpora: dict[Path, Corpus] = {
        path: study.observe([replace(clip, split="") for clip in clips], CALIBRATED_IN if path in labelled else ())
        for path, clips in lists.items()
    }
    save_fitted(out, *refit(study.fitted, [corpora[m] for m in population], [corpora[m] for m in labelled], seed))
    typer.echo(f"Wrote background models and their calibration to {out}.")


def fit_cascade(study: Study, manifest: Path, phrase: bool, rule_text: str | None, out: Path) -> None:
    rule = parse_rule(rule_text or study.settings.rule)
    experiment = study.prepare(manifest, read_manifest(manifest), phrase, rehearse=False)
    if not rule.experts & experiment.answering:
        raise KioskError(f"{manifest}: no expert of {rule.name} has anything to work on")
    background, calibration = study.fitted
    calibration = fit_sigmoids(Comparisons.of(experiment.scored, phrase), calibration)
    tuning, before, after = fit_tuning(rule, list(experiment.trials.values()), calibration)
    save_fitted(out, background, calibration.model_copy(update={"tuning": tuning}))
    typer.echo(tuning.model_dump_json())
    typer.echo(f"Mean EER on the clips that it was fitted to: {before:.1%} before, {after:.1%} after.", err=True)
