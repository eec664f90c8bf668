"""Why one attempt went as it did, in words and as files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from kiosk.domain.decision import Decision, Evidence, Outcome, Reason
from kiosk.domain.files import write_private
from kiosk.domain.sheets import Cell, write_csv
from kiosk.domain.wording import EXPLANATIONS, who
from kiosk.engine.report import json_line
from kiosk.store.log import LoggedAttempt

OUTCOME_WORDS = {Outcome.GRANTED: "Let in", Outcome.DENIED: "Refused", Outcome.INCONCLUSIVE: "Asked again"}
_ON_A_BAR = {
    Reason.FACE_DISAGREES: "Face",
    Reason.VOICE_DISAGREES: "Voice",
    Reason.CONTRADICTION: "Voice",
    Reason.UNVERIFIED: "Together",
}


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    measure: str = ""


def checks(decision: Decision) -> list[Check]:
    """Those that were made."""
    found = [*_bars(decision.evidence, ""), *_bars(decision.digits_evidence, " in the digits")]
    others = {"The right digits": decision.challenge, "Lip motion": decision.lip_motion, "Lip sync": decision.lip_sync}
    return found + [Check(name, passed) for name, passed in others.items() if passed is not None]


def sentence(attempt: LoggedAttempt, names: Mapping[int, str]) -> str:
    decision, words = attempt.decision, EXPLANATIONS[attempt.decision.reason]
    concerned = who(attempt.event.member or decision.face_of, names)
    whom = f" ({concerned})" if attempt.event.member else f" (the face of {concerned})" if concerned else ""
    failed = [check for check in checks(decision) if check.name == _ON_A_BAR.get(decision.reason) and not check.passed]
    measure = f", with evidence of {failed[0].measure}" if failed else ""
    return f"{OUTCOME_WORDS[decision.outcome]}{whom}: {words[0].lower()}{words[1:]}{measure}."


def as_json(attempt: LoggedAttempt, names: Mapping[int, str]) -> str:
    event = attempt.event
    about = {"id": event.id, "time": event.at.isoformat(), "door": event.door, "why": sentence(attempt, names)}
    return json_line(None, attempt.decision, names, **about, trace=asdict(attempt.trace), lost=attempt.detail.drops)


def write_json(file: Path, attempt: LoggedAttempt, names: Mapping[int, str]) -> None:
    write_private(file, json.dumps(json.loads(as_json(attempt, names)), indent=1).encode())


def write_traces(file: Path, attempt: LoggedAttempt) -> None:
    """CSV, with a row for each moment. The weights have moments of their own."""
    trace, rows = attempt.trace, dict[float, list[Cell]]()
    for t_s, *signal in zip(trace.t_s, trace.face, trace.voice, trace.lips, strict=True):
        rows[t_s] = [*signal, None, None]
    for t_s, *weights in zip(trace.weight_t_s, trace.phi_audio, trace.psi_audio, strict=True):
        rows[t_s] = [*rows.get(t_s, [None] * 3)[:3], *weights]
    start_s, end_s = trace.speech_s or (0, -1)
    columns = ["seconds", "speech", "face", "voice", "lips", "phi_audio", "psi_audio"]
    write_csv(file, columns, [[t_s, int(start_s <= t_s <= end_s), *rows[t_s]] for t_s in sorted(rows)])


def _bars(evidence: Evidence | None, where: str) -> Iterator[Check]:
    """Lip sync counts towards the voice's bar."""
    if evidence is None:
        return
    face, voice = evidence.face, evidence.voice
    measured = {
        "Face": (face, evidence.face_bar),
        "Voice": (voice and voice + (evidence.lip_sync or 0), evidence.voice_bar),
        "Together": (None if face is None or voice is None else face + voice, evidence.threshold),
    }
    for name, (value, bar) in measured.items():
        if value is not None and bar is not None:
            yield Check(name + where, value >= bar, f"{value:.1f} against a bar of {bar:.1f}")
