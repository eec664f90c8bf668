"""What the door says. Every refusal on identity reads the same, so there is nothing to climb."""

from collections.abc import Collection
from dataclasses import dataclass

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.settings import Challenge
from kiosk.text.wording import ADVICE, EXPLANATIONS
from kiosk.ui.language import later


@dataclass(frozen=True)
class Words:
    """In English, until they are shown."""

    headline: str
    hint: str = ""
    look: Outcome | None = None


INSTRUCTIONS = {
    Challenge.ON: Words(later("Say your phrase,\nthen these digits"), later("One digit at a time.")),
    Challenge.ONLY: Words(later("Read these digits"), later("One digit at a time.")),
    Challenge.OFF: Words(later("Say your phrase"), later("Keep looking at the camera.")),
}
MORE = Words(later("Five more digits, please"), later("One digit at a time."))
HELLO = Words(later("Hello"), later("Look at the camera, and press Start."))
STARTING = Words(later("Hello"), later("The camera is starting. You can use your PIN."))
WITHOUT_DEVICES = Words(later("Use your PIN"), later("The camera or the microphone is not working."))
WAIT = Words(later("Use your PIN"), later("Or wait {seconds} s to use your face and voice."))
OPEN = Words(later("Open"), later("Please come in."), Outcome.GRANTED)
SHUT = Words(later("This door is closed"), later("Nobody is let in just now. Ask the operator."), Outcome.DENIED)
READY = Words(later("One moment…"))
ASK_PIN = Words(later("Use your PIN"))
KEYPAD_PAUSED = Words(later("PINs are paused"), later("Too many were wrong. Wait {seconds} s."), Outcome.INCONCLUSIVE)
FAILED = Words(later("The door stays shut"), later("Tell the operator."), Outcome.DENIED)

_TRY_AGAIN, _ASK = later("Try again, or use your PIN."), later("Ask the operator if this is wrong.")
_NO_ACCESS = Words(later("No access"), _ASK, Outcome.DENIED)
_WRONG_PIN = Words(
    later("Not accepted"), later("Check the number and the PIN. After several tries, wait a while."), Outcome.DENIED
)
_BY_REASON = {
    Reason.PIN_NEEDED: Words(later("Now your PIN"), "", Outcome.INCONCLUSIVE),
    Reason.BIOMETRICS_NEEDED: Words(
        later("Now press Start"), later("This door asks for your face and voice too."), Outcome.INCONCLUSIVE
    ),
    Reason.PAUSED: Words(later("Use your PIN"), later("Face and voice are paused for a moment."), Outcome.INCONCLUSIVE),
    Reason.KEYPAD_PAUSED: KEYPAD_PAUSED,
    Reason.LOCK_FAILED: Words(later("The lock did not open"), later("Tell the operator."), Outcome.DENIED),
    **dict.fromkeys((Reason.DAMAGED_RECORD, Reason.WRONG_CLOCK), _NO_ACCESS),
    Reason.OUTSIDE_HOURS: Words(later("No access at this time"), _ASK, Outcome.DENIED),
    # Why would tell whoever holds a photo what to work on.
    Reason.STILL_LIPS: Words(ADVICE[Reason.STILL_LIPS], _TRY_AGAIN, Outcome.INCONCLUSIVE),
    **dict.fromkeys((Reason.SUSPENDED, Reason.NOT_YET, Reason.EXPIRED, Reason.NOT_THIS_DOOR), _NO_ACCESS),
    **dict.fromkeys((Reason.LOCKED_DOWN, Reason.DESK, Reason.REVOKED, Reason.CUT_OFF_TOO_LONG), SHUT),
    **dict.fromkeys((Reason.WRONG_PIN, Reason.PIN_PAUSED), _WRONG_PIN),
}


def public_words(decision: Decision, unfinished: Collection[int] = ()) -> Words:
    """`unfinished` are the members who have yet to enrol digits."""
    if decision.person is not None:
        hint = later("Please come in, and see the operator to finish enrolling.")
        return Words(later("Welcome, {name}"), hint if decision.person in unfinished else OPEN.hint, Outcome.GRANTED)
    if decision.reason is Reason.DAMAGED_RECORD and decision.candidate is None:
        return _WRONG_PIN  # any PIN gets this far, so other words would show that the member number exists
    if decision.reason in _BY_REASON:
        return _BY_REASON[decision.reason]
    if decision.reason in ADVICE:
        return Words(ADVICE[decision.reason], EXPLANATIONS[decision.reason], Outcome.INCONCLUSIVE)
    hint = later(
        "Try again, or use your PIN. If you have not enrolled digits yet, see the operator to finish enrolling."
    )
    return Words(later("Not recognised"), hint if unfinished else _TRY_AGAIN, Outcome.DENIED)
