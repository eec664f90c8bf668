"""What `kiosk evaluate` does."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import typer

from kiosk.admin.settings import load_settings
from kiosk.cli.output import complain, naming
from kiosk.decision.policy import Policy
from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.conditions import CLEAN, Condition, parse_conditions, parse_named
from kiosk.evaluation.protocol.folds import set_background_apart
from kiosk.evaluation.protocol.manifest import Clip, read_manifest
from kiosk.evaluation.protocol.observations import Corpus, Observer, delete_clear_features
from kiosk.evaluation.report.tables import write_scores
from kiosk.evaluation.studies.ablation import SIX_CONDITIONS
from kiosk.evaluation.studies.experiment import Experiment, Result, measure_systems, prepare
from kiosk.evaluation.studies.published import ERZIN_SNRS_DB
from kiosk.experts.classifiers import parse_rule
from kiosk.models.network_files import find_networks, sha256
from kiosk.recognition.fitted import site_fitted
from kiosk.training.fitting import refit

_USUAL_CONDITIONS = {"--ablation": SIX_CONDITIONS, "--attacks": "clean"}


class Study:
    """The site's models and settings, and the conditions to try them in."""

    def __init__(
        self,
        seed: int,
        noise: Path | None = None,
        snr: str | None = None,
        video: str = "clean",
        conditions: str | None = None,
        study: str = "",
    ) -> None:
        crossed = snr or video != "clean"
        if conditions and crossed:
            raise KioskError("--conditions takes the place of --snr and --video")
        if named := conditions or (not crossed and _USUAL_CONDITIONS.get(study)):
            self.conditions = parse_named(named)
        else:
            ladder = ",".join(str(level or "clean") for level in ERZIN_SNRS_DB)
            self.conditions = parse_conditions(snr or (ladder if noise else "clean"), video)
        if noise is None and any(condition.snr_db is not None for condition in self.conditions):
            option = "--snr" if snr else "--conditions" if conditions else study
            raise KioskError(f"{option} needs --noise: the recording to add")
        self.seed = seed
        self.settings = settings = load_settings()
        self.fitted = site_fitted(settings)
        self.observer = Observer(settings.home / "cache", find_networks(settings.networks_folder), noise, seed)
        delete_clear_features(self.observer.cache)

    @property
    def policy(self) -> Policy:
        return Policy(parse_rule(self.settings.rule), self.fitted[1], self.settings.false_accept_rate)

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
        for rule in (self.settings.rule, *rules):
            self.fitted[1].require(parse_rule(rule).experts, self.fitted[0])
        clips = read_manifest(manifest)
        if scores and scores.exists() and scores.samefile(manifest):
            raise KioskError(f"{scores}: the scores would overwrite the list of clips")
        for folder in filter(None, (report, scores and scores.parent)):
            folder.mkdir(parents=True, exist_ok=True)  # before the work, so that a bad path loses none
        if fit_background:
            clips = set_background_apart(clips, self.seed)
            apart = [replace(clip, split="") for clip in clips if clip.split == "background"]
            population = self.observe(apart, self.conditions)
            self.fitted = refit(self.fitted, [population], [population], self.seed)
        experiment = self.prepare(manifest, clips, phrase, rehearse=True)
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
            from kiosk.evaluation.report.page import PAGE, write_report

            networks = asdict(self.observer.networks) if self.observer.networks else {}
            files = {"list of clips": manifest, "noise": self.observer.noise, **networks}
            hashes = {f"{name.replace('_', ' ')}: {file.name}": sha256(file) for name, file in files.items() if file}
            write_report(
                report, manifest, experiment, results, hashes | {"one phrase at a time": "yes" if phrase else "no"}
            )
            typer.echo(f"Wrote {report / PAGE}.", err=True)

    def tested(self, manifest: Path, clips: Sequence[Clip], phrase: bool) -> list[Clip]:
        tested = [clip for clip in clips if clip.split != "background"]
        if phrase and (unlabelled := [clip for clip in tested if not clip.phrase]):
            raise KioskError(
                f"{manifest}: --phrase needs a phrase for every clip, and {unlabelled[0].path.name} has none"
            )
        return tested

    def prepare(self, manifest: Path, clips: Sequence[Clip], phrase: bool, rehearse: bool) -> Experiment:
        corpus = self.observe(self.tested(manifest, clips, phrase), self.conditions)
        with naming(manifest):
            return prepare(corpus, self.conditions, self.fitted[0], self.policy, phrase, self.seed, rehearse)

    def observe(self, clips: Sequence[Clip], conditions: Sequence[Condition] = ()) -> Corpus:
        corpus = self.observer.observe(clips, list(dict.fromkeys([CLEAN, *conditions])))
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
