"""One self-contained HTML page, with each of its tables as CSV beside it."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path

import numpy as np

from kiosk.domain.errors import KioskError
from kiosk.evaluation.protocol.kappa import KAPPAS, kappa_sweep
from kiosk.evaluation.protocol.workers import run_jobs
from kiosk.evaluation.report import figures, tables
from kiosk.evaluation.report.tables import ReportTable
from kiosk.evaluation.studies.experiment import Experiment, Result
from kiosk.evaluation.studies.reliability import CLASSIFIERS, study_reliability
from kiosk.experts.classifiers import parse_rule
from kiosk.files.sheets import Cell, write_csv

PAGE = "index.html"
_LIBRARIES = ("kiosk", "numpy", "scipy", "scikit-learn", "hmmlearn", "mediapipe", "openvino", "av")
_FOLDED_ABOVE = 30  # rows
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b212c; background: white }
body { max-width: 1160px; margin: 2em auto; padding: 0 1em }
h2 { margin: 2em 0 0.2em; font-size: 1.25em }
p { color: #4d5668; margin: 0.3em 0 0.8em; max-width: 60em }
div { overflow-x: auto }
details, svg { margin-top: 0.8em }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.2em 0.7em; text-align: left; white-space: nowrap }
th { border-bottom: 2px solid #1b212c }
tr:nth-child(odd) td { background: #f1f4f8 }
.number { text-align: right }
"""


def write_report(
    folder: Path, manifest: Path, experiment: Experiment, results: Sequence[Result], provenance: Mapping[str, str]
) -> None:
    corpus = experiment.corpus
    people = len({clip.person for clip in corpus.clips})
    sittings = len({(clip.person, clip.session) for clip in corpus.clips})
    caveat = " Everyone was recorded in one sitting, so these rates are optimistic." if sittings == people else ""
    body = [f"<h1>Kiosk evaluation</h1><p>{len(corpus.clips)} clips of {people} people.{caveat}</p>"]
    for part in _parts(experiment, results, provenance):
        if isinstance(part, str):
            body.append(part)
            continue
        file = folder / f"{part.name}.csv"
        if file.exists() and file.samefile(manifest):
            raise KioskError(f"{file}: the report would overwrite the list of clips")
        file.unlink(missing_ok=True)
        if part.rows:
            write_csv(file, part.header, part.rows)
            body.append(_table(part))
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>Kiosk evaluation</title>'
        f"<style>{_STYLE}</style></head><body>{''.join(body)}</body></html>"
    )
    (folder / PAGE).write_text(page, "utf-8", errors="backslashreplace")


def _parts(
    experiment: Experiment, results: Sequence[Result], provenance: Mapping[str, str]
) -> Iterator[ReportTable | str]:
    conditions = list(experiment.trials)
    yield tables.findings(results)
    yield from tables.erzin_tables(results)
    yield from tables.chaudhari_tables(experiment)
    for condition in dict.fromkeys([conditions[0], conditions[-1]]):
        plot = figures.det_curves([result for result in results if result.condition == condition])
        yield _section(f"DET curves: {condition}", "Each label has the EER. A rate of zero is drawn at the edge.", plot)
    ladder = [c for c in conditions if c.video == conditions[0].video and not (c.bursts or c.narrowband or c.sound)]
    if len(ladder) > 1:
        plot = figures.eer_against_snr([result for result in results if result.condition in ladder])
        yield _section("EER against SNR", f"With {conditions[0].video} video. The shading is a 95 % interval.", plot)
    if experiment.answering >= set(CLASSIFIERS):
        yield from _reliability(experiment)
    yield tables.all_results(results)
    notices = [[notice] for notice in experiment.corpus.notices()]
    yield ReportTable("failures", "Clips that could not be used in full", "Each with its cause.", ["clip"], notices)
    facts = {
        **provenance,
        "Erzin's experts normalised on": experiment.normalisation,
        "seed": str(experiment.seed),
        "background models": experiment.policy.calibration.background,
        "tuning": experiment.policy.calibration.tuning.model_dump_json(),
        "door's rule": experiment.policy.rule.name,
        "door's false-accept rate": f"{experiment.policy.false_accept_rate:g}",
        **{library: version(library) for library in _LIBRARIES},
    }
    yield ReportTable(
        "provenance",
        "Seed, versions and hashes",
        "What it takes to repeat this run.",
        ["what", "value"],
        list(facts.items()),
    )


def _reliability(experiment: Experiment) -> Iterator[ReportTable | str]:
    calibration = experiment.policy.calibration
    swept = {"A ⊕ F ⊕ ALms": "rws_kappa", "adaptive-cascade": "kappa"}
    jobs = [
        (parse_rule(rule), field, t, calibration) for rule, field in swept.items() for t in experiment.trials.values()
    ]
    sweeps = np.reshape(run_jobs("κ sweep", kappa_sweep, jobs), (len(swept), -1, len(KAPPAS))).mean(axis=1)
    rows = [[kappa, *np.round(100 * rates, 2).tolist()] for kappa, rates in zip(KAPPAS, sweeps.T, strict=True)]
    note = "EER in per cent, averaged over the conditions. The paper found 0.65 for the sum and 1.25 for the cascade."
    yield ReportTable("kappa", "The κ sweep", note, ["κ", *swept], rows)
    yield figures.kappa_curves(dict(zip(swept, sweeps, strict=True)))

    studies = {
        str(condition): study_reliability(trials, calibration) for condition, trials in experiment.trials.items()
    }
    pooled = study_reliability([t for trials in experiment.trials.values() for t in trials], calibration)
    note = "Over all conditions. A good measure is lower for false decisions than for true ones."
    yield _section("Reliability of true and false decisions", note, figures.reliability_histograms(pooled))
    shares: list[Sequence[Cell]] = [
        [name, pairs, *(round(study.wins(measure) / pairs, 3) for measure in (study.reliability, study.confidence))]
        for name, study in ({"all": pooled} | studies).items()
        if (pairs := int(study.pairs.sum()))
    ]
    note = (
        "Among A, F and ALms, where one is right and another wrong: how often the right one has the higher "
        "reliability, and how often the higher confidence. The cascade is worth having if the first is greater."
    )
    yield ReportTable(
        "reliability",
        "Reliability against confidence",
        note,
        ["condition", "pairs", "P(R_T > R_F)", "P(C_T > C_F)"],
        shares,
    )


def _section(title: str, note: str, content: str) -> str:
    return f"<h2>{escape(title)}</h2><p>{escape(note)}</p>{content}"


def _table(table: ReportTable) -> str:
    numeric = [not isinstance(cell, str) for cell in table.rows[0]]

    def row(tag: str, cells: Sequence[Cell]) -> str:
        opened = [f'<{tag} class="number">' if number else f"<{tag}>" for number in numeric]
        texts = ["" if cell is None else escape(str(cell)) for cell in cells]
        return "<tr>" + "".join(f"{start}{text}</{tag}>" for start, text in zip(opened, texts, strict=True)) + "</tr>"

    def grid(rows: Sequence[Sequence[Cell]]) -> str:
        return f"<div><table>{row('th', table.header)}{''.join(row('td', cells) for cells in rows)}</table></div>"

    content = grid(table.rows)
    if len(table.rows) > _FOLDED_ABOVE:
        content = f"{grid(table.rows[:8])}<details><summary>All {len(table.rows)} rows</summary>{content}</details>"
    return _section(table.title, f"{table.note} Also in {table.name}.csv.", content)
