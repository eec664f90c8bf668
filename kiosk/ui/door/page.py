"""The screen at the door: one instruction, at most one hint, and the way to the PIN."""

import logging
import math
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from kiosk.domain.decision import Outcome, Reason
from kiosk.domain.errors import KioskError
from kiosk.door.events import Credential, CredentialBegun, PersonLeft
from kiosk.door.rules import local_time
from kiosk.store.directory import MemberIndex
from kiosk.store.log import LoggedAttempt
from kiosk.ui import language, theme
from kiosk.ui.backend import Backend
from kiosk.ui.digits import DigitRow
from kiosk.ui.door import words
from kiosk.ui.door.badge import Badge
from kiosk.ui.door.pin_pad import PinPad
from kiosk.ui.door.words import Words
from kiosk.ui.language import LanguageButton, Translated, tr, worded
from kiosk.ui.meters import LivePanel
from kiosk.ui.theme import Tone

RESULT_MS = 6000
WAITING_MS = 30_000  # for a key, or for the start of someone who has chosen a language
_log = logging.getLogger(__name__)


class DoorPage(Translated):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._words: Words | None = None  # at rest they follow the door's state
        self._values: dict[str, object] = {}
        self._busy = False
        self.live = LivePanel(backend, calm=True)
        self.headline, self.hint = theme.label(role="instruction"), theme.label(role="hint")
        self.clock = theme.label(role="clock", tone=Tone.MUTED)
        for text in (self.headline, self.hint, self.clock):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.badge, self.digits, self.pin_pad, self._blank = Badge(), DigitRow(backend), PinPad(), QWidget()
        self._middle = QStackedWidget()
        self._middle.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for widget in (self.clock, self._blank, self.badge, self.digits, self.pin_pad):
            self._middle.addWidget(widget)
        self.start = worded(theme.button("", primary=True, large=True), "Start")
        self.use_pin, self.back = worded(theme.button("", large=True), "Use PIN"), worded(theme.button(""), "Back")
        self.more_time, self.language = worded(theme.button("", small=True), "Start with more time"), LanguageButton()
        self._main = theme.framed(theme.row(self.start, self.use_pin))
        self._extras = theme.framed(theme.row(self.more_time, None, self.language))
        side = theme.column(self.headline, self.hint, self._middle, self._main, self.back, self._extras, spacing=8)
        side.setStretch(2, 1)
        self.setLayout(theme.page(theme.Split(self.live, theme.card(side), 42, 55)))
        order = (
            self.start,
            self.use_pin,
            self.pin_pad.number,
            self.pin_pad.pin,
            self.back,
            self.more_time,
            self.language,
        )
        for earlier, following in pairwise(order):
            self.setTabOrder(earlier, following)
        self._timeout = QTimer(self, singleShot=True)
        self._connect()
        self.rest()

    def _connect(self) -> None:
        self._timeout.timeout.connect(self.rest)
        self.start.clicked.connect(lambda: self._attempt(unhurried=False))
        self.more_time.clicked.connect(lambda: self._attempt(unhurried=True))
        self.use_pin.clicked.connect(self._ask_pin)
        self.back.clicked.connect(self.rest)
        self.language.clicked.connect(lambda: self._timeout.start(WAITING_MS))
        self.pin_pad.entered.connect(self._check_pin)
        for field in (self.pin_pad.number, self.pin_pad.pin):
            field.textEdited.connect(self._key_pressed)
        self._backend.pressed.connect(self._button_pressed)
        self._backend.tick.connect(self._draw)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.rest()

    def hideEvent(self, event: QHideEvent) -> None:
        self.rest()
        self._timeout.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Typing a member number needs no button first."""
        if event.key() == Qt.Key.Key_Escape:
            self.rest()
        elif event.text().isdecimal() and not self._busy and not self.pin_pad.isVisible():
            self._ask_pin()
            self.pin_pad.number.insert(event.text())
        else:
            super().keyPressEvent(event)

    def rest(self) -> None:
        """Nothing of the last person stays."""
        self._backend.cancel()
        self.live.clear()
        self._backend.door.post(PersonLeft())
        language.switch(self._backend.site.settings.language)
        self._say(None, self.clock)
        self.start.setFocus()

    def _say(self, said: Words | None, middle: QWidget, busy: bool = False, **values: object) -> None:
        self._timeout.stop()
        self._words, self._values, self._busy = said, values, busy
        self._middle.setCurrentWidget(middle)
        self.pin_pad.clear()
        self.digits.show_digits("")
        for part in (self._main, self._extras):
            part.setVisible(middle is not self.pin_pad)
        self.back.setVisible(middle is self.pin_pad)
        self._draw()

    def _draw(self) -> None:
        backend, view = self._backend, self._backend.door.view
        said = self._words or self._at_rest()
        if said is words.READY and backend.runner and backend.runner.gauges:
            said = words.MORE if backend.runner.is_asking_more else words.INSTRUCTIONS[backend.runner.first_prompt]
        # Advice on where to stand takes the place of a hint that has no news.
        if (advice := self.live.advice(said is not words.HELLO)) and said in (
            words.HELLO,
            words.MORE,
            *words.INSTRUCTIONS.values(),
        ):
            said = replace(said, hint=advice)
        if said is words.ASK_PIN and view.keypad_paused_s:  # the keys stay, since a duress PIN still raises its alert
            said = words.KEYPAD_PAUSED
        paused_s = view.keypad_paused_s if said is words.KEYPAD_PAUSED else view.biometrics_paused_s
        values = {"seconds": max(math.ceil(paused_s), 1), **self._values}
        headline, hint = (tr(text).format_map(values) for text in (said.headline, said.hint))
        if headline != self.headline.text() and self.isVisible():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, f"{headline}. {hint}"))
        self.headline.setText(headline)
        self.hint.setText(hint)
        self.hint.setVisible(bool(hint))
        theme.tint(self.headline, theme.OUTCOME_TONES[said.look] if said.look else Tone.TEXT)
        theme.tint(self.hint, Tone.UNSURE if advice and said.hint == advice else Tone.MUTED)
        if said.look is not self.badge.outcome:
            self.badge.outcome = said.look
            self.badge.update()
        if self._words is None:
            self.clock.setText(f"{local_time(view.door, datetime.now(UTC)):%H:%M}")
            self._middle.setCurrentWidget(self.badge if said.look else self.clock)
        self._enable(backend.ready and not (self._busy or view.shut or view.biometrics_paused_s))

    def _enable(self, usable: bool) -> None:
        self.more_time.setVisible(self._backend.supervisor.site.members.any_with_more_time)
        self.more_time.setEnabled(usable)
        self.language.setEnabled(not self._busy)
        if usable != self.start.isEnabled():
            if self._busy:  # or the focus would pass to the PIN's button, and a second Enter end the attempt
                self.setFocus()
            self.start.setEnabled(usable)
            if usable and self.start.isVisible():
                self.start.setFocus()

    def _at_rest(self) -> Words:
        backend, view = self._backend, self._backend.door.view
        states = (
            (view.shut, words.SHUT),
            (view.stands_open, words.OPEN),
            (view.biometrics_paused_s, words.WAIT),
            (backend.problems, words.WITHOUT_DEVICES),
            (not backend.ready, words.STARTING),
        )
        return next((said for holds, said in states if holds), words.HELLO)

    def _button_pressed(self) -> None:
        """Whoever needs that button may well need more time."""
        if self.isVisible() and self.start.isEnabled():
            self._attempt(self._backend.supervisor.site.members.any_with_more_time)

    def _attempt(self, unhurried: bool) -> None:
        site, spoken = self._backend.site, language.current()
        self.live.clear()
        self._say(words.READY, self.digits if site.settings.asks_digits else self._blank, busy=True)
        self._backend.run(
            lambda runner, cancel: (
                runner.attempt(cancel, False, unhurried, spoken),
                site.store.directory().members,
            ),
            self._answer,
            self._fail,
        )

    def _ask_pin(self) -> None:
        self._backend.cancel()
        self.live.clear()
        self._say(words.ASK_PIN, self.pin_pad)
        self.pin_pad.number.setFocus()
        self._timeout.start(WAITING_MS)

    def _key_pressed(self) -> None:
        self._timeout.start(WAITING_MS)
        self._backend.door.post(CredentialBegun(Credential.PIN, Future()))

    def _check_pin(self, number: int, pin: str) -> None:
        door, site = self._backend.door, self._backend.site
        self._say(words.READY, self._blank, busy=True)
        self._backend.quick.run(
            lambda: (door.enter_pin(number, pin), site.store.directory().members), self._answer, self._fail
        )

    def _answer(self, answer: tuple[LoggedAttempt, MemberIndex]) -> None:
        (attempt, members), backend = answer, self._backend
        decision = attempt.decision
        said = words.public_words(decision, members.without_digits if backend.site.settings.asks_digits else ())
        if said.look is Outcome.GRANTED or backend.show_everything:
            self.live.explain(decision)
        person, wants_pin = members.by_key.get(str(decision.person)), decision.reason is Reason.PIN_NEEDED
        self._say(said, self.pin_pad if wants_pin else self.badge, name=person.name if person else "")
        if wants_pin:
            self.pin_pad.ask_of(decision.candidate)
        self._timeout.start(WAITING_MS if wants_pin or decision.reason is Reason.BIOMETRICS_NEEDED else RESULT_MS)
        backend.sound(said.look or Outcome.DENIED)
        backend.attempted.emit(attempt)

    def _fail(self, error: KioskError) -> None:
        _log.error("%s", error)  # and not on the screen, where it would show the public the site's paths
        self._say(words.FAILED, self.badge)
        self._backend.sound(Outcome.DENIED)
        self._timeout.start(WAITING_MS)
