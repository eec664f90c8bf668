"""An experiment's results as tables, for the report and for CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import logit

from kiosk.evaluation.protocol.conditions import Condition
from kiosk.evaluation.protocol.metrics import interval
from kiosk.evaluation.studies.closed_set import closed_set
from kiosk.evaluation.studies.experiment import Experiment, Result, mean_eer
from kiosk.evaluation.studies.published import CHAUDHARI, ERZIN, ERZIN_SNRS_DB
from kiosk.files.sheets import Cell, write_csv
from kiosk.fusion.rule_parser import NAMED_RULES

_CLAIMS = {
    "adaptive-cascade": ("A", "L", "F", "AL", "ALms", "product", "max", "modified-max", "fixed-cascade"),
    "time-varying": ("gmm-a", "gmm-v", "gmm-av", "fixed-weights"),
}


@dataclass(frozen=True)
class ReportTable:
    name: str  # of its CSV file
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def write_scores(path: Path, experiment: Experiment, results: Sequence[Result]) -> None:
    def rows() -> Iterator[Sequence[Cell]]:
        for result in results:
            trials = experiment.trials[result.condition]
            for trial, score, candidate, accepted in zip(trials, *result.answers.by_default(), strict=True):
                answer = (trial.gallery[candidate], float(score)) if np.isfinite(score) else (None, None)
                speaker = (str(trial.clip.path), trial.clip.person, int(trial.position >= 0))
                yield (result.system, str(result.condition), trial.fold, *speaker, *answer, int(accepted))

    write_csv(
        path, ("system", "condition", "fold", "clip", "person", "member", "candidate", "score", "accepted"), rows()
    )


def all_results(results: Sequence[Result]) -> ReportTable:
    note = (
        "Rates are per cent. EER has its 95 % interval from resampling people; FAR and FRR are at the default "
        "threshold. A member accepted as another counts as refused. Each clip meets several galleries, so trials "
        "are not independent."
    )
    return ReportTable(
        "results",
        "Every system in every condition",
        note,
        list(results[0].row),
        [list(r.row.values()) for r in results],
    )


def findings(results: Sequence[Result]) -> ReportTable:
    systems = {result.system for result in results}
    passing = [r for r in results if r.condition.passing]
    comparisons = [(ours, rival, "all", results) for ours, rivals in _CLAIMS.items() for rival in rivals]
    rows: list[Sequence[Cell]] = []
    for ours, rival, scope, among in [
        *comparisons,
        ("time-varying", "fixed-weights", "faults that come and go", passing),
    ]:
        if among and {ours, rival} <= systems:
            (eer, draws), (rival_eer, rival_draws) = mean_eer(among, ours), mean_eer(among, rival)
            low, high = interval(draws - rival_draws)
            reading = "better" if high < 0 else "worse" if low > 0 else "no clear difference"
            rows.append([ours, rival, scope, *_percents(eer, rival_eer, eer - rival_eer, low, high), reading])
    header = ["system", "against", "conditions", "its EER", "their EER", "difference", "low", "high", "reading"]
    note = "EER in per cent, averaged over the conditions, with the 95 % interval of the paired difference."
    return ReportTable("findings", "The papers' findings on this corpus", note, header, rows)


def erzin_tables(results: Sequence[Result]) -> list[ReportTable]:
    conditions = list(dict.fromkeys(result.condition for result in results))
    measured = {(result.system, result.condition): result.measurement.paper_eer for result in results}
    published_at = {Condition(snr_db=snr_db): index for index, snr_db in enumerate(ERZIN_SNRS_DB)}
    conditions = [condition for condition in conditions if condition in published_at] or conditions
    note = (
        "EER in per cent by the paper's equation 22, which divides false accepts by all trials and so reads lower "
        "than the rates elsewhere on this page. The published figures are from another corpus, of 50 people."
    )
    tables = []
    for number, systems in ERZIN.items():
        rows: list[Sequence[Cell]] = []
        for system, published in systems.items():
            if (system, conditions[0]) in measured:
                rows.append(
                    [
                        f"{system}: {NAMED_RULES[system]}" if system in NAMED_RULES else system,
                        "measured",
                        *_percents(*(measured[system, c] for c in conditions)),
                    ]
                )
                rows.append(
                    ["", "published", *(published[published_at[c]] if c in published_at else None for c in conditions)]
                )
        header = ["system", "figures", *map(str, conditions)]
        tables.append(ReportTable(f"erzin-table-{number.lower()}", f"Erzin et al., Table {number}", note, header, rows))
    return tables


def chaudhari_tables(experiment: Experiment) -> list[ReportTable]:
    calibration = experiment.policy.calibration
    tau = calibration.tuning.threshold
    first: list[Sequence[Cell]] = []
    second: list[Sequence[Cell]] = []
    for condition, (stream, (error, *after)) in product(experiment.trials, CHAUDHARI.items()):
        members = calibration.members[stream]
        bar = members.mean + members.spread * (logit(tau) - 1)  # eq. 5 of Erzin et al., inverted
        if found := closed_set(experiment.scored, condition, stream, bar):
            label: list[Cell] = [stream, str(condition), found.trials]
            wrong, eer = _percents(found.identification_error, found.verification_eer)
            first.append([*label, wrong, error, found.claims, eer])
            second.append([*label, *_percents(found.correct, found.inconclusive, found.wrong), *after])
    lead = ["system", "condition", "trials"]
    outcomes = ["correct", "inconclusive", "error"]
    note = (
        "Per cent, with everyone enrolled. The published figures are for 100 people with two minutes of speech "
        "each, and no added noise."
    )
    return [
        ReportTable(
            "chaudhari-table-1",
            "Chaudhari et al., Table 1: identification, and verification of a claim",
            note,
            [*lead, "identification error", "published", "claims", "verification EER"],
            first,
        ),
        ReportTable(
            "chaudhari-table-2",
            "Chaudhari et al., Table 2: identification followed by verification",
            note,
            [*lead, *outcomes, *(f"published {outcome}" for outcome in outcomes)],
            second,
        ),
    ]


def _percents(*rates: float) -> list[Cell]:
    return [round(100 * rate, 1) + 0.0 for rate in rates]
