"""Why one attempt went as it did, in words and as files."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from kiosk.admin.json_line import json_line
from kiosk.decision.checks import CHECKS
from kiosk.domain.decision import Decision, Evidence, Outcome, Reason
from kiosk.files.private import write_private
from kiosk.files.sheets import Cell, write_csv
from kiosk.store.log import LoggedAttempt
from kiosk.text.wording import EXPLANATIONS, who

OUTCOME_WORDS = {Outcome.GRANTED: "Let in", Outcome.DENIED: "Refused", Outcome.INCONCLUSIVE: "Inconclusive"}
_ON_A_BAR = {
    Reason.FACE_DISAGREES: "Face",
    Reason.VOICE_DISAGREES: "Voice",
    Reason.CONTRADICTION: "Voice",
    Reason.UNVERIFIED: "Together",
}


@dataclass(frozen=True)
class CheckResult:
    name: str
    sentence: str
    passed: bool
    measure: str  # its evidence against its threshold, where it has them


def checks(decision: Decision) -> list[CheckResult]:
    """Those of `CHECKS` that were made, in their order."""
    results, figures = decision.checks or _results_of_release_0_2(decision), _figures(decision.evidence)
    measures = {name: _measure(*pair) for name, pair in figures.items()}
    measures["Speaker of digits"] = ", ".join(
        f"{name.lower()} {_measure(*pair)}" for name, pair in _figures(decision.digits_evidence).items()
    )
    return [
        CheckResult(check.name, check.sentence, results[check.name], measures.get(check.name, ""))
        for check in CHECKS
        if check.name in results
    ]


def sentence(attempt: LoggedAttempt, names: Mapping[int, str]) -> str:
    decision, words = attempt.decision, EXPLANATIONS[attempt.decision.reason]
    concerned = who(attempt.event.member or decision.face_of, names)
    whom = ""
    if concerned:
        whom = f" ({concerned})" if attempt.event.member else f" (the face of {concerned})"
    failed = [check for check in checks(decision) if check.name == _ON_A_BAR.get(decision.reason) and not check.passed]
    measure = f", with evidence of {failed[0].measure}" if failed and failed[0].measure else ""
    after = " after a second prompt" if decision.prompts > 1 else ""
    return f"{OUTCOME_WORDS[decision.outcome]}{whom}{after}: {words[0].lower()}{words[1:]}{measure}."


def as_json(attempt: LoggedAttempt, names: Mapping[int, str]) -> str:
    event = attempt.event
    about = {"id": event.id, "time": event.at.isoformat(), "door": event.door, "why": sentence(attempt, names)}
    return json_line(None, attempt.decision, names, **about, trace=asdict(attempt.trace), lost=attempt.detail.drops)


def write_json(file: Path, attempt: LoggedAttempt, names: Mapping[int, str]) -> None:
    write_private(file, json.dumps(json.loads(as_json(attempt, names)), indent=1).encode())


def write_traces(file: Path, attempt: LoggedAttempt) -> None:
    """CSV, with a row for each moment. Φ and Ψ have moments of their own."""
    trace, rows = attempt.trace, dict[float, list[Cell]]()
    for t_s, *signal in zip(trace.t_s, trace.face, trace.voice, trace.lips, strict=True):
        rows[t_s] = [*signal, None, None]
    for t_s, *weights in zip(trace.weight_t_s, trace.phi_audio, trace.psi_audio, strict=True):
        rows[t_s] = [*rows.get(t_s, [None] * 3)[:3], *weights]
    start_s, end_s = trace.speech_s or (0, -1)
    columns = ["seconds", "speech", "face", "voice", "lips", "phi_audio", "psi_audio", "face_weight", "voice_weight"]
    weights_at = {t_s: pair for t_s, *pair in zip(trace.t_s, trace.face_weight, trace.voice_weight, strict=False)}
    for t_s, row in rows.items():
        row += weights_at.get(t_s, [None, None])
    write_csv(file, columns, [[t_s, int(start_s <= t_s <= end_s), *rows[t_s]] for t_s in sorted(rows)])


def _figures(evidence: Evidence | None) -> dict[str, tuple[float, float]]:
    """The evidence and the threshold of each check that has them, by its name. Lip sync counts with the voice."""
    if evidence is None:
        return {}
    face, voice = evidence.face, evidence.voice
    measured = {
        "Face": (face, evidence.face_bar),
        "Voice": (None if voice is None else voice + (evidence.lip_sync or 0), evidence.voice_bar),
        "Together": (None if face is None or voice is None else face + voice, evidence.threshold),
    }
    return {name: (value, bar) for name, (value, bar) in measured.items() if value is not None and bar is not None}


def _measure(value: float, bar: float) -> str:
    return f"{value:.1f} against a bar of {bar:.1f}"


def _results_of_release_0_2(decision: Decision) -> dict[str, bool]:
    """Releases up to 0.2 logged no results of checks, but some follow from the figures that they did log."""
    results = {name: value >= bar for name, (value, bar) in _figures(decision.evidence).items()}
    if of_digits := _figures(decision.digits_evidence):
        results["Speaker of digits"] = all(value >= bar for value, bar in of_digits.values())
    others = {"Right digits": decision.challenge, "Lip motion": decision.lip_motion}
    return results | {name: passed for name, passed in others.items() if passed is not None}
