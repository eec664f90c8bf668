"""An enrolment's samples: each is checked at once, and any can be done again until they are saved."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from kiosk.domain.challenge import GUIDED_READINGS
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.feature_set import Observation
from kiosk.domain.person import GUIDED_TAKES
from kiosk.text.wording import ADVICE, EXPLANATIONS
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.digits import DigitRow
from kiosk.ui.language import tr, worded
from kiosk.ui.meters import LivePanel
from kiosk.ui.theme import Tone


class TakesStep(QWidget):
    def __init__(self, backend: Backend, live: LivePanel) -> None:
        super().__init__()
        self._backend, self._live = backend, live
        self.good: dict[int, Observation] = {}  # by their place in the script
        self.saving = self.override = self._listening = self._unhurried = False
        self._script: Sequence[str] = []  # the digits of each sample, of which a phrase has none
        self._phrase, self._current = "", 0
        self.progress, self.prompt = theme.label(role="muted"), theme.label(role="headline")
        self.feedback, self.advice, self.digits = theme.label(role="heading"), theme.label(tone=Tone.UNSURE), DigitRow()
        self.chips = [theme.button("") for _ in range(GUIDED_TAKES + GUIDED_READINGS)]
        for place, chip in enumerate(self.chips):
            chip.setProperty("role", "chip")
            chip.setCheckable(True)
            chip.clicked.connect(partial(self._choose, place))
        self.record, self.save = theme.button("", primary=True), theme.button("", primary=True)
        self.abandon = worded(theme.button(""), "Cancel")
        self.record.clicked.connect(self._record)
        parts = self.progress, theme.row(*self.chips, spacing=4), self.prompt, self.digits, self.feedback, self.advice
        layout = theme.column(*parts, None, theme.row(self.save, self.record, self.abandon))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(3, 100)
        self.setLayout(layout)
        backend.tick.connect(self._enable)

    def hideEvent(self, event: QHideEvent) -> None:
        """Good samples are kept; the one in progress is not."""
        if self._listening:
            self._stop()
            self._show("")

    def begin(self, script: Sequence[str], phrase: str, unhurried: bool = False) -> None:
        self._stop()
        self._script, self._phrase, self._unhurried = script, phrase, unhurried
        self.good, self._current, self.saving, self.override = {}, 0, False, False
        self._show(tr("Press Record, then say it as you would at the door."))

    def hand_over(self) -> list[tuple[str, Observation]]:
        self.saving = True
        self._show(tr("Saving…"))
        return [(digits, self.good[place]) for place, digits in enumerate(self._script)]

    def ask_again(self, place: int) -> None:
        del self.good[place]
        self._current, self.saving = place, False
        self._show(tr("These did not sound like the rest. Once more, one at a time."), Tone.UNSURE)

    def refuse(self, error: KioskError, may_override: bool = False) -> None:
        self.saving, self._listening, self.override = False, False, may_override
        self._show(theme.sentence(error), Tone.BAD)

    def _stop(self) -> None:
        if self._listening:
            self._backend.cancel()
        self._listening = False

    def _choose(self, place: int) -> None:
        if not (self._listening or self.saving):
            self._current = place
        self._show(self.feedback.text() if self._listening or self.saving else "")

    def _record(self) -> None:
        self._listening, self.override = True, False
        self._live.clear()
        self._show(tr("Listening…"), Tone.VOICE)
        digits, unhurried = self._script[self._current], self._unhurried
        others = [(f"take {place + 1}", take) for place, take in self.good.items() if place != self._current]
        self._backend.run(
            lambda runner, cancel: runner.enrolment_sample(digits, others, cancel, unhurried),
            self._taken,
            self.refuse,
        )

    def _taken(self, take: Observation | Reason) -> None:
        self._listening = False
        if isinstance(take, Reason):
            self._show(f"{tr(EXPLANATIONS[take])}. {tr(ADVICE.get(take, ADVICE[Reason.TIMEOUT]))}.", Tone.UNSURE)
            return
        self.good[self._current], was_digits = take, bool(self._script[self._current])
        self._current = next((p for p in range(len(self._script)) if p not in self.good), len(self._script))
        if self._current == len(self._script):
            words = tr("All are good. Save them, or choose one to do again.")
        elif self._script[self._current] and not was_digits:
            words = tr("Good. Now digits: one at a time, in the language you will use at the door.")
        else:
            words = tr("Good. Now these.") if was_digits else tr("Good. Once more.")
        self._show(f"✓ {words}", Tone.GOOD)

    def _show(self, feedback: str, tone: Tone = Tone.MUTED) -> None:
        count, chosen = len(self._script), self._current < len(self._script)
        digits = self._script[self._current] if chosen else ""
        self.progress.setText(tr("{done} of {count} takes are done").format(done=len(self.good), count=count))
        for place, chip in enumerate(self.chips):
            chip.setVisible(place < count)
            chip.setText("✓" if place in self.good else str(place + 1))
            chip.setAccessibleName(tr("Take {number}").format(number=place + 1))
            chip.setChecked(place == self._current)
            chip.setProperty("done", place in self.good)
            chip.style().polish(chip)
        self.prompt.setText(tr("Read these digits") if digits else self._phrase if chosen else "")
        self.digits.show_digits(digits)
        self.digits.setVisible(bool(digits))
        self.feedback.setText(feedback)
        theme.tint(self.feedback, tone)
        self.record.setText(tr("Record again") if self._current in self.good else tr("Record"))
        self.record.setVisible(chosen)
        self.save.setText("Enrol anyway" if self.override else tr("Save"))
        self.save.setVisible(len(self.good) == count)
        self._enable()

    def _enable(self) -> None:
        idle = not (self._listening or self.saving)
        self.advice.setText(tr(self._live.advice(expected=True)) if self.record.isVisible() else "")
        self.abandon.setEnabled(not self.saving)
        for action, free in (
            (self.save, idle and self._backend.runner is not None),
            (self.record, idle and self._backend.ready),
        ):
            if action.isEnabled() != free:
                if not idle and self.isVisible():  # or the focus would pass to Cancel, and a second Enter press it
                    self.setFocus()
                action.setEnabled(free)
                if free and action.isVisible():
                    action.setFocus()
