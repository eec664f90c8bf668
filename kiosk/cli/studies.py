"""What `kiosk evaluate` and `kiosk fit` do."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import typer

from kiosk.cli.output import complain
from kiosk.domain.errors import KioskError
from kiosk.domain.rule import parse_rule
from kiosk.domain.settings import load_settings
from kiosk.engine.fitted import load_fitted, save_fitted
from kiosk.evaluation.calibration_fitting import Comparisons, fit_members
from kiosk.evaluation.cascade_fitting import fit_tuning
from kiosk.evaluation.conditions import CLEAN, Condition, parse_conditions
from kiosk.evaluation.experiment import Experiment, Result, measure_systems, prepare
from kiosk.evaluation.fitting import refit
from kiosk.evaluation.manifest import Clip, read_manifest
from kiosk.evaluation.observations import Corpus, Observer
from kiosk.evaluation.protocol import set_background_apart
from kiosk.evaluation.published import ERZIN_SNRS_DB
from kiosk.evaluation.tables import write_scores
from kiosk.fusion.safety import Policy
from kiosk.models.networks import find_networks, sha256


class Study:
    def __init__(self, seed: int, noise: Path | None = None, snr: str | None = None, video: str = "clean") -> None:
        ladder = ",".join(str(level or "clean") for level in ERZIN_SNRS_DB)
        self._conditions = parse_conditions(snr or (ladder if noise else "clean"), video)
        if noise is None and any(condition.snr_db is not None for condition in self._conditions):
            raise KioskError("--snr needs --noise: the recording to add")
        self._seed = seed
        self._settings = settings = load_settings()
        self._fitted = load_fitted(settings.fitted)
        self._observer = Observer(settings.home / "cache", find_networks(settings.networks_folder), noise, seed)

    def evaluate(
        self,
        manifest: Path,
        phrase: bool,
        rules: Sequence[str],
        fit_background: bool,
        as_json: bool,
        report: Path | None,
        scores: Path | None,
    ) -> None:
        rules = [parse_rule(rule).name for rule in rules]
        clips = read_manifest(manifest)
        if scores and scores.exists() and scores.samefile(manifest):
            raise KioskError(f"{scores}: the scores would overwrite the list of clips")
        for folder in filter(None, (report, scores and scores.parent)):
            folder.mkdir(parents=True, exist_ok=True)  # before the work, so that a bad path loses none
        if fit_background:
            clips = set_background_apart(clips, self._seed)
            population = self._observe([replace(clip, split="") for clip in clips if clip.split == "background"])
            self._fitted = refit(self._fitted, [population], [population], self._seed)
        experiment = self._prepare(manifest, clips, phrase, rehearse=True)
        for rule in rules:
            if silent := parse_rule(rule).experts - experiment.answering:
                complain(f"{rule} is left out: {min(silent)} has nothing to work on here")
        if not all(experiment.rehearsed):
            complain(f"too few enrolment clips, so Erzin's experts are normalised on {experiment.normalisation}")
        results = measure_systems(experiment, rules)
        typer.echo(json.dumps([result.row for result in results], indent=1) if as_json else _as_text(results))
        if scores:
            write_scores(scores, experiment, results)
        if report:
            from kiosk.evaluation.report import PAGE, write_report

            networks = asdict(self._observer.networks) if self._observer.networks else {}
            files = {"list of clips": manifest, "noise": self._observer.noise, **networks}
            hashes = {f"{name.replace('_', ' ')}: {file.name}": sha256(file) for name, file in files.items() if file}
            write_report(
                report, manifest, experiment, results, hashes | {"one phrase at a time": "yes" if phrase else "no"}
            )
            typer.echo(f"Wrote {report / PAGE}.", err=True)

    def fit_background(self, population: Sequence[Path], labelled: Sequence[Path], out: Path) -> None:
        lists = {manifest: read_manifest(manifest) for manifest in (*population, *labelled)}
        corpora = {path: self._observe([replace(clip, split="") for clip in clips]) for path, clips in lists.items()}
        fitted = refit(self._fitted, [corpora[m] for m in population], [corpora[m] for m in labelled], self._seed)
        save_fitted(out, *fitted)
        typer.echo(f"Wrote background models and their calibration to {out}.")

    def fit_cascade(self, manifest: Path, phrase: bool, rule_text: str | None, out: Path) -> None:
        rule = parse_rule(rule_text or self._settings.rule)
        experiment = self._prepare(manifest, read_manifest(manifest), phrase, rehearse=False)
        if not rule.experts & experiment.answering:
            raise KioskError(f"{manifest}: no expert of {rule.name} has anything to work on")
        background, calibration = self._fitted
        members = {**calibration.members, **fit_members([Comparisons.of(experiment.scored, phrase)])}
        calibration = calibration.model_copy(update={"members": members})
        tuning, before, after = fit_tuning(rule, list(experiment.trials.values()), calibration)
        save_fitted(out, background, calibration.model_copy(update={"tuning": tuning}))
        typer.echo(tuning.model_dump_json())
        typer.echo(f"Mean EER on the clips that it was fitted to: {before:.1%} before, {after:.1%} after.", err=True)

    def _prepare(self, manifest: Path, clips: Sequence[Clip], phrase: bool, rehearse: bool) -> Experiment:
        tested = [clip for clip in clips if clip.split != "background"]
        if phrase and (unlabelled := [clip for clip in tested if not clip.phrase]):
            raise KioskError(
                f"{manifest}: --phrase needs a phrase for every clip, and {unlabelled[0].path.name} has none"
            )
        background, calibration = self._fitted
        policy = Policy(parse_rule(self._settings.rule), calibration, self._settings.false_accept_rate)
        corpus = self._observe(tested, self._conditions)
        try:
            return prepare(corpus, self._conditions, background, policy, phrase, self._seed, rehearse)
        except KioskError as error:
            raise KioskError(f"{manifest}: {error}") from error

    def _observe(self, clips: Sequence[Clip], conditions: Sequence[Condition] = ()) -> Corpus:
        corpus = self._observer.observe(clips, list(dict.fromkeys([CLEAN, *conditions])))
        for notice in corpus.notices():
            complain(notice)
        return corpus


def _as_text(results: Sequence[Result]) -> str:
    width = max(len(result.system) for result in results)
    lines = [f"{'system':<{width}}  condition     EER %  95 % interval   FAR %   FRR %  genuine  impostor  unacquired"]
    line = (
        "{system:<{width}}  {condition:<12}{eer:7.2f}  {eer_low:5.1f} to {eer_high:<5.1f}{far:7.2f}{frr:8.2f}"
        "{genuine:9}{impostor:10}{failed_to_acquire:12}"
    )
    return "\n".join(lines + [line.format(width=width, **result.row) for result in results])
