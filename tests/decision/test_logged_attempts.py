"""Two attempts as release 0.2 logged them: the demo's Ada with the right digits, and then with the wrong ones."""

import zlib
from pathlib import Path

import pytest

from kiosk.admin.explanation import checks
from kiosk.decision.decide import decide
from kiosk.decision.findings import Findings
from kiosk.decision.policy import Policy
from kiosk.domain.decision import Reason
from kiosk.domain.events import Event, Kind
from kiosk.experts.classifiers import parse_rule
from kiosk.store.log import LoggedAttempt

DETAILS = (Path(__file__).parents[1] / "store" / "releases" / "0003-attempts.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize(
    ("line", "reason", "failed"), [(0, Reason.MATCH, []), (1, Reason.WRONG_DIGITS, ["Right digits"])]
)
def test_an_attempt_of_an_earlier_release_loads_shows_its_checks_and_replays(calibration, line, reason, failed):
    logged = LoggedAttempt.of(Event(Kind.ATTEMPT, reason.value, 1, detail=zlib.compress(DETAILS[line])))
    shown = checks(logged.decision)
    assert [check.name for check in shown] == [
        "Face",
        "Voice",
        "Together",
        "Speaker of digits",
        "Right digits",
        "Lip motion",
    ]
    assert [check.name for check in shown if not check.passed] == failed
    replayed = decide(Findings.from_json(logged.detail.findings), Policy(parse_rule("kiosk"), calibration, 1e-4))
    assert (replayed.reason, logged.decision.reason) == (reason, reason)
