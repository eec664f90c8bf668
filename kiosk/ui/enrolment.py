"""The screen on which a person enrols: details, guided takes, then a trial login."""

from collections.abc import Mapping

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QStackedWidget, QWidget

from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.person import CONSENT_TEXT, GUIDED_TAKES, LONGEST_NAME, Person, clean_name
from kiosk.domain.utterance import Observation
from kiosk.domain.wording import ADVICE, EXPLANATIONS
from kiosk.store.log import Attempt
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadeTable, who
from kiosk.ui.meters import LivePanel


class EnrolmentPage(QWidget):
    """Nothing is stored until the last take has passed."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._busy = False
        self._saving = False
        self.takes: list[Observation] = []
        self.person: Person | None = None
        self.live = LivePanel(backend)
        self._steps = QStackedWidget()
        for step in (self._details_step(), self._takes_step(), self._trial_step()):
            self._steps.addWidget(step)
        self.setLayout(theme.page(self.live, theme.side_card(theme.column(self._steps))))
        backend.tick.connect(self._enable)
        self._reset()

    def _details_step(self) -> QWidget:
        self.name = QLineEdit(placeholderText="Full name", maxLength=LONGEST_NAME)
        self.phrase = QLineEdit(placeholderText="Hello, my name is …", maxLength=2 * LONGEST_NAME)
        self.name.setAccessibleName("Name")
        self.phrase.setAccessibleName("Phrase")
        self.consent = QCheckBox("I agree")
        self.details_error = theme.label()
        theme.tint(self.details_error, theme.BAD)
        self.begin = theme.button("Begin", primary=True)
        self.begin.clicked.connect(self._begin)
        return theme.framed(
            theme.column(
                theme.label("Enrol", "headline"),
                self.name,
                theme.label("The phrase that you will say at the door. It is no secret.", "caption"),
                self.phrase,
                theme.label(CONSENT_TEXT, "muted"),
                self.consent,
                self.details_error,
                None,
                self.begin,
            )
        )

    def _takes_step(self) -> QWidget:
        self.progress, self.prompt = theme.label(role="heading"), theme.label(role="headline")
        self.feedback = theme.label(role="heading")
        self.record, self.abandon = theme.button("Record", primary=True), theme.button("Cancel")
        self.record.clicked.connect(self._record)
        self.abandon.clicked.connect(self._reset)
        return theme.framed(
            theme.column(
                self.progress, self.prompt, self.feedback, None, theme.row(self.record, self.abandon), spacing=18
            )
        )

    def _trial_step(self) -> QWidget:
        self.welcome, self.credentials = theme.label(role="headline"), theme.label(role="heading")
        self.result = theme.label()
        self.cascade = CascadeTable(brief=True)
        self.trial, self.finish = theme.button("Trial login", primary=True), theme.button("Finish")
        self.trial.clicked.connect(self._try)
        self.finish.clicked.connect(self._reset)
        note = theme.label("Note them now: they are your way in without the camera.", "caption")
        layout = theme.column(
            self.welcome, self.credentials, note, self.result, self.cascade, None, theme.row(self.trial, self.finish)
        )
        layout.setStretch(4, 100)
        return theme.framed(layout)

    def hideEvent(self, event: QHideEvent) -> None:
        """Good takes are kept; the one in progress is not."""
        if self._busy and not self._saving:
            self._backend.cancel()
            self._busy = False
            self.result.clear()
            self._show_progress("")

    def _enable(self) -> None:
        free = self._backend.ready and not self._busy
        self.begin.setEnabled(bool(self.name.text().strip()) and self.consent.isChecked())
        self.abandon.setEnabled(not self._saving)
        for action in (self.record, self.trial):
            if action.isEnabled() != free:
                action.setEnabled(free)
                if free and action.isVisible():
                    action.setFocus()

    def _reset(self) -> None:
        self._backend.cancel()
        self.takes, self.person, self._busy = [], None, False
        for text in (self.name, self.phrase, self.details_error, self.credentials, self.result):
            text.clear()
        self.consent.setChecked(False)
        self.cascade.hide()
        self.live.clear()
        self._steps.setCurrentIndex(0)
        self._enable()

    def _begin(self) -> None:
        try:
            name = clean_name(self.name.text())
        except KioskError as error:
            self.details_error.setText(f"{str(error).capitalize()}.")
            return
        self.prompt.setText(f"“{self.phrase.text().strip() or f'Hello, my name is {name}'}”")
        self._steps.setCurrentIndex(1)
        self._show_progress("Press Record, then say it as you would at the door.")
        self.record.setFocus()

    def _show_progress(self, feedback: str, colour: str = theme.MUTED, action: str = "Record") -> None:
        done = len(self.takes)
        dots = " ".join("●" if index < done else "○" for index in range(GUIDED_TAKES))
        self.progress.setText(f"Take {min(done + 1, GUIDED_TAKES)} of {GUIDED_TAKES}   {dots}")
        self.feedback.setText(feedback)
        theme.tint(self.feedback, colour)
        self.record.setText("Save" if done == GUIDED_TAKES else action)
        self._enable()

    def _record(self) -> None:
        if len(self.takes) == GUIDED_TAKES:
            self._save()
            return
        self._busy = True
        self.live.clear()
        self._show_progress("Listening…", theme.VOICE)
        takes = self.takes
        self._backend.run(
            lambda terminal, cancel: terminal.enrolment_take(takes, cancel),
            self._taken,
            self._fail,
        )

    def _taken(self, take: Observation | Reason) -> None:
        self._busy = False
        if isinstance(take, Reason):
            self._show_progress(f"{EXPLANATIONS[take]}. {ADVICE[take]}.", theme.UNSURE, "Retake")
            return
        self.takes.append(take)
        if len(self.takes) < GUIDED_TAKES:
            self._show_progress("✓ Good. Once more.", theme.GOOD)
        else:
            self._save()

    def _save(self) -> None:
        self._busy = self._saving = True
        self._show_progress("Saving…")
        name, takes = self.name.text(), self.takes
        self._backend.complete(lambda terminal: terminal.enrol(name, takes), self._saved, self._fail)

    def _saved(self, enrolled: tuple[Person, str]) -> None:
        self.person, pin = enrolled
        self.takes, self._busy, self._saving = [], False, False
        self.welcome.setText(f"{self.person.name} is enrolled")
        self.credentials.setText(f"Member number {self.person.number}  ·  PIN {pin}")
        self._show_result("Now try it, as you would at the door.")
        self._steps.setCurrentIndex(2)
        self._enable()

    def _try(self) -> None:
        self._busy = True
        self.live.clear()
        self.cascade.hide()
        self._show_result(f"Say {self.prompt.text()}", theme.VOICE)
        roster = self._backend.site.roster
        self._backend.run(
            lambda terminal, cancel: (terminal.attempt(cancel, trial=True), roster.names()), self._tried, self._fail
        )

    def _tried(self, answer: tuple[Attempt, Mapping[int, str]]) -> None:
        attempt, names = answer
        decision = attempt.decision
        words = (
            EXPLANATIONS[decision.reason] if decision.person is None else f"Recognised as {who(decision.person, names)}"
        )
        self._busy = False
        self._show_result(f"{theme.OUTCOME_MARKS[decision.outcome]} {words}.", theme.OUTCOME_COLOURS[decision.outcome])
        self.cascade.show_decision(decision, names)
        self.cascade.setVisible(bool(decision.lineup))
        self._backend.attempted.emit(attempt)

    def _show_result(self, words: str, colour: str = theme.TEXT) -> None:
        self.result.setText(words)
        theme.tint(self.result, colour)
        self._enable()

    def _fail(self, message: str) -> None:
        self._busy = self._saving = False
        self._show_result(message, theme.BAD)
        self._show_progress(message, theme.BAD, "Retake")
