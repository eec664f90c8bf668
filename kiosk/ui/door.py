"""The screen at the door."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.person import Person
from kiosk.domain.settings import Challenge
from kiosk.domain.wording import ADVICE, EXPLANATIONS
from kiosk.store.log import Attempt
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadeTable, who
from kiosk.ui.digits import DigitRow
from kiosk.ui.meters import LivePanel
from kiosk.ui.pin_pad import PinPad

_INSTRUCTIONS = {
    Challenge.ON: ("Say your phrase, then these digits", "say your phrase, then read the digits that appear"),
    Challenge.ONLY: ("Read these digits", "read the digits that appear"),
    Challenge.OFF: ("Say your phrase", "say your phrase"),
}
_WITHOUT_DEVICES = "Use your PIN: the camera or the microphone is not working."
_SHUT = "This door is closed", "Nobody is let in just now. Ask the operator."
_NO_ACCESS = "No access", "Ask the operator if this is wrong."
_RULED = {
    Reason.PIN_NEEDED: (Outcome.INCONCLUSIVE, "Now your PIN", "This door asks for that too."),
    Reason.BIOMETRICS_NEEDED: (Outcome.INCONCLUSIVE, "Now press Start", "This door asks for your face and voice too."),
    Reason.PAUSED: (Outcome.INCONCLUSIVE, "Use your PIN", "Face and voice are paused for a moment."),
    Reason.OUTSIDE_HOURS: (Outcome.DENIED, "No access at this time", _NO_ACCESS[1]),
    **dict.fromkeys(
        (Reason.SUSPENDED, Reason.NOT_YET, Reason.EXPIRED, Reason.NOT_THIS_DOOR), (Outcome.DENIED, *_NO_ACCESS)
    ),
    **dict.fromkeys(
        (Reason.LOCKED_DOWN, Reason.DESK, Reason.REVOKED, Reason.CUT_OFF_TOO_LONG), (Outcome.DENIED, *_SHUT)
    ),
}
_RESULT_MS = 6000
_PIN_PAD_MS = 30_000
_log = logging.getLogger(__name__)


def public_words(
    decision: Decision, names: Mapping[int, str], unfinished: Collection[int] = ()
) -> tuple[Outcome, str, str]:
    """The look, headline and hint. Every refusal on identity reads the same, so there is nothing to climb.

    `unfinished` are the members who have yet to enrol digits.
    """
    if decision.person is not None:
        hint = (
            "Please come in, and see the operator to finish enrolling."
            if decision.person in unfinished
            else "Please come in."
        )
        return Outcome.GRANTED, f"Welcome, {who(decision.person, names)}", hint
    if decision.reason in _RULED:
        return _RULED[decision.reason]
    if decision.reason in (Reason.WRONG_PIN, Reason.PIN_PAUSED):
        return Outcome.DENIED, "Not accepted", "Check the number and the PIN. After several tries, wait a while."
    if decision.reason is Reason.STILL_LIPS:  # why would tell whoever holds a photo what to work on
        return Outcome.INCONCLUSIVE, ADVICE[decision.reason], "Try again, or use your PIN."
    if decision.reason in ADVICE:
        return Outcome.INCONCLUSIVE, ADVICE[decision.reason], f"{EXPLANATIONS[decision.reason]}."
    more = " If you have not enrolled digits yet, see the operator to finish enrolling." if unfinished else ""
    return Outcome.DENIED, "Not recognised", f"Try again, or use your PIN.{more}"


class DoorPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._busy = self._resting = False
        self.live = LivePanel(backend)
        self.headline, self.hint = theme.label(role="headline"), theme.label(role="muted")
        self.cascade, self.pin_pad, self._blank = CascadeTable(brief=True), PinPad(), QWidget()
        self.digits = DigitRow()
        self.start, self.use_pin = theme.button("Start", primary=True), theme.button("Use PIN")
        self._middle = QStackedWidget()
        for widget in (self._blank, self.digits, self.cascade, self.pin_pad):
            self._middle.addWidget(widget)
        side = theme.column(self.headline, self.hint, self._middle, theme.row(self.start, self.use_pin))
        side.setStretch(2, 1)
        self.setLayout(theme.page(self.live, theme.side_card(side)))
        self._timeout = QTimer(self, singleShot=True)
        self._timeout.timeout.connect(self._rest)
        self.start.clicked.connect(self._attempt)
        self.use_pin.clicked.connect(self._ask_pin)
        self.pin_pad.entered.connect(self._check_pin)
        for field in (self.pin_pad.number, self.pin_pad.pin):
            field.textEdited.connect(lambda: self._timeout.start(_PIN_PAD_MS))
        backend.tick.connect(self._enable)
        backend.tick.connect(lambda: self.digits.follow(backend))
        self._rest()

    def showEvent(self, event: QShowEvent) -> None:
        self.start.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self._backend.cancel()
        self._rest()

    def _enable(self) -> None:
        watch = self._backend.watch
        usable = self._backend.ready and not (self._busy or watch.shut or watch.paused_s)
        if self._resting:
            for label, words in zip((self.headline, self.hint), self._at_rest(), strict=True):
                label.setText(words)
        if usable != self.start.isEnabled():
            self.start.setEnabled(usable)
            if usable and self.isVisible() and self._middle.currentWidget() is not self.pin_pad:
                self.start.setFocus()

    def _at_rest(self) -> tuple[str, str]:
        watch = self._backend.watch
        if watch.shut:
            return _SHUT
        if watch.stands_open:
            return "Open", "The door is unlocked. Please come in."
        if watch.paused_s:
            return "Hello", f"Use your PIN, or wait {math.ceil(watch.paused_s)} s to use your face and voice."
        invitation = f"Press Start, look at the camera, and {_INSTRUCTIONS[self._backend.site.settings.challenge][1]}."
        return "Hello", _WITHOUT_DEVICES if self._backend.problems else invitation

    def _say(self, headline: str, hint: str, middle: QWidget, colour: str = theme.TEXT, busy: bool = False) -> None:
        self._timeout.stop()
        self._busy, self._resting = busy, False
        self.headline.setText(headline)
        theme.tint(self.headline, colour)
        self.hint.setText(hint)
        self._middle.setCurrentWidget(middle)
        self.pin_pad.clear()
        self.digits.show_digits("")
        self._enable()

    def _rest(self) -> None:
        self.live.clear()
        self._backend.site.doorway.forget_first_factor()
        self._say("Hello", "", self._blank)
        self._resting = True
        self._enable()

    def _attempt(self) -> None:
        self.live.clear()
        asks = self._backend.site.settings.asks_digits
        hint = "One digit at a time. Keep your face in the picture." if asks else "Keep looking at the camera."
        self._say(
            _INSTRUCTIONS[self._backend.site.settings.challenge][0],
            hint,
            self.digits if asks else self._blank,
            theme.VOICE,
            busy=True,
        )
        roster = self._backend.site.roster
        self._backend.run(
            lambda terminal, cancel: (terminal.attempt(cancel), roster.everyone()), self._answer, self._fail
        )

    def _ask_pin(self) -> None:
        self._backend.cancel()
        self._say("Use your PIN", "Your member number, then your PIN.", self.pin_pad)
        self.pin_pad.number.setFocus()
        self._timeout.start(_PIN_PAD_MS)

    def _check_pin(self, number: int, pin: str) -> None:
        site = self._backend.site
        self._say("Checking…", "", self._blank, busy=True)
        self._backend.clerk.run(
            lambda: (site.doorway.try_pin(number, pin), site.roster.everyone()), self._answer, self._fail
        )

    def _answer(self, answer: tuple[Attempt, Sequence[Person]]) -> None:
        attempt, people = answer
        names, asks = {person.number: person.name for person in people}, self._backend.site.settings.asks_digits
        decision = attempt.decision
        look, headline, hint = public_words(decision, names, {p.number for p in people if p.lacks("", asks)})
        explained = bool(decision.lineup) and (look is Outcome.GRANTED or self._backend.show_everything)
        if explained:
            self.cascade.show_decision(decision, names)
        middle = self.cascade if explained else self._blank
        self._say(f"{theme.OUTCOME_MARKS[look]} {headline}", hint, middle, theme.OUTCOME_COLOURS[look])
        half_way = decision.reason in (Reason.PIN_NEEDED, Reason.BIOMETRICS_NEEDED)
        if decision.reason is Reason.PIN_NEEDED:
            self._middle.setCurrentWidget(self.pin_pad)
            self.pin_pad.ask_of(decision.candidate)
        self._timeout.start(_PIN_PAD_MS if half_way else _RESULT_MS)
        self._backend.attempted.emit(attempt)

    def _fail(self, error: KioskError) -> None:
        _log.error("%s", error)
        self._say("The door stays shut", f"Tell the operator: {error}", self._blank, theme.BAD)
        self._timeout.start(_PIN_PAD_MS)
