"""The screen on which a person enrols: details, guided takes, then a trial login."""

import random
from collections.abc import Mapping
from datetime import UTC, datetime

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QStackedWidget, QWidget

from kiosk.domain.challenge import enrolment_prompts
from kiosk.domain.decision import Reason
from kiosk.domain.errors import DoubtfulFaceError, KioskError, MisreadError
from kiosk.domain.person import CONSENT_TEXT, EVERYONE, GUIDED_TAKES, LONGEST_NAME, Person, clean_name
from kiosk.domain.settings import Challenge
from kiosk.domain.utterance import Observation
from kiosk.domain.wording import ADVICE, EXPLANATIONS
from kiosk.engine.office.people import Details
from kiosk.store.log import Attempt
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadeTable, who
from kiosk.ui.digits import DigitRow
from kiosk.ui.meters import LivePanel


class EnrolmentPage(QWidget):
    """Nothing is stored until the last take has passed."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._busy = False
        self._saving = False
        self.takes: list[tuple[str, Observation]] = []  # each after its digits, of which a phrase has none
        self.person: Person | None = None
        self._member: Person | None = None  # who is enrolling again
        self._script: list[str] = []  # the digits of the takes that are still to come
        self._phrase, self._details, self._override = "", Details(), False
        self.live = LivePanel(backend)
        self._steps = QStackedWidget()
        for step in (self._details_step(), self._takes_step(), self._trial_step()):
            self._steps.addWidget(step)
        self.setLayout(theme.page(self.live, theme.side_card(theme.column(self._steps))))
        backend.tick.connect(self._enable)
        backend.tick.connect(lambda: self.trial_digits.follow(backend))
        self.reset()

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
        self.again = QCheckBox("Already a member")
        self.groups = QLineEdit(placeholderText=f"Groups: {EVERYONE}")
        self.groups.setAccessibleName("Groups")
        self.again.toggled.connect(self.groups.setDisabled)
        self.again.toggled.connect(
            lambda on: self.name.setPlaceholderText("Name or member number" if on else "Full name")
        )
        return theme.framed(
            theme.column(
                theme.label("Enrol", "headline"),
                self.name,
                self.again,
                self.groups,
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
        self.feedback, self.digits = theme.label(role="heading"), DigitRow()
        self.record, self.abandon = theme.button("Record", primary=True), theme.button("Cancel")
        self.record.clicked.connect(self._record)
        self.abandon.clicked.connect(self.reset)
        return theme.framed(
            theme.column(
                self.progress,
                self.prompt,
                self.digits,
                self.feedback,
                None,
                theme.row(self.record, self.abandon),
                spacing=18,
            )
        )

    def _trial_step(self) -> QWidget:
        self.welcome, self.credentials = theme.label(role="headline"), theme.label(role="heading")
        self.result, self.trial_digits = theme.label(), DigitRow()
        self.cascade = CascadeTable(brief=True)
        self.trial, self.finish = theme.button("Trial login", primary=True), theme.button("Finish")
        self.trial.clicked.connect(self._try)
        self.finish.clicked.connect(self.reset)
        self._note = theme.label("Note them now: they are your way in without the camera.", "caption")
        layout = theme.column(
            self.welcome,
            self.credentials,
            self._note,
            self.result,
            self.trial_digits,
            self.cascade,
            None,
            theme.row(self.trial, self.finish),
        )
        layout.setStretch(5, 100)
        return theme.framed(layout)

    def hideEvent(self, event: QHideEvent) -> None:
        """Good takes are kept; the one in progress is not."""
        if self._busy and not self._saving:
            self._backend.cancel()
            self._busy = False
            self._show_result("")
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

    def reset(self) -> None:
        self._backend.cancel()
        self.takes, self.person, self._member, self._busy = [], None, None, False
        self.again.setChecked(False)
        self._override = False
        self.trial_digits.hide()
        for text in (self.name, self.groups, self.phrase, self.details_error, self.credentials, self.result):
            text.clear()
        self.consent.setChecked(False)
        self.cascade.hide()
        self.live.clear()
        self._steps.setCurrentIndex(0)
        self._enable()

    def _look_up(self) -> None:
        """Who is meant: a member, if the operator has said so, or else a newcomer."""
        site, terminal, typed = self._backend.site, self._backend.terminal, self.name.text()
        self._member = site.roster.find(typed) if self.again.isChecked() else None
        if self._member and self._member.with_networks and not (terminal and terminal.recogniser.networks):
            raise KioskError(f"{self._member.name} was enrolled with the networks, which are not loaded")
        self._details = Details(self._member.name if self._member else clean_name(typed), self.groups.text())
        self._details.applied(Person(0, "", datetime.now(UTC)), site.store.directory())

    def _begin(self) -> None:
        try:
            self._look_up()
        except KioskError as error:
            self.details_error.setText(theme.sentence(error))
            return
        self._phrase = f"“{self.phrase.text().strip() or f'Hello, my name is {self._details.name}'}”"
        with_digits = self._backend.site.settings.asks_digits or bool(self._member and self._member.with_digits)
        self._script = [""] * GUIDED_TAKES + (enrolment_prompts(random.Random()) if with_digits else [])
        self._steps.setCurrentIndex(1)
        self._show_progress("Press Record, then say it as you would at the door.")
        self.record.setFocus()

    def _show_progress(self, feedback: str, colour: str = theme.MUTED, action: str = "Record") -> None:
        done, left = len(self.takes), len(self._script)
        self.progress.setText(f"Take {min(done + 1, done + left)} of {done + left}   {'●' * done}{'○' * left}")
        digits = self._script[0] if left else ""
        self.prompt.setText("Read these digits" if digits else self._phrase if left else "")
        self.digits.show_digits(digits)
        self.digits.setVisible(bool(digits))
        self.feedback.setText(feedback)
        theme.tint(self.feedback, colour)
        self.record.setText(action if left else "Enrol anyway" if self._override else "Save")
        self._enable()

    def _record(self) -> None:
        if not self._script:
            self._save()
            return
        self._busy = True
        self.live.clear()
        self._show_progress("Listening…", theme.VOICE)
        digits, earlier = self._script[0], [take for _, take in self.takes]
        self._backend.run(
            lambda terminal, cancel: terminal.enrolment_take(digits, earlier, cancel), self._taken, self._fail
        )

    def _taken(self, take: Observation | Reason) -> None:
        self._busy = False
        if isinstance(take, Reason):
            self._show_progress(f"{EXPLANATIONS[take]}. {ADVICE.get(take, 'Try again')}.", theme.UNSURE, "Retake")
            return
        digits = self._script.pop(0)
        self.takes.append((digits, take))
        if not self._script:
            self._save()
        elif self._script[0] and not digits:
            self._show_progress(
                "✓ Good. Now digits: one at a time, in the language you will use at the door.", theme.GOOD
            )
        else:
            self._show_progress("✓ Good. Now these." if digits else "✓ Good. Once more.", theme.GOOD)

    def _save(self) -> None:
        self._busy = self._saving = True
        self._show_progress("Saving…")
        who, takes, actor, override = self._member or self._details, self.takes, self._backend.actor, self._override
        self._backend.complete(lambda terminal: terminal.enrol(who, takes, actor, override), self._saved, self._fail)

    def _saved(self, enrolled: tuple[Person, str | None]) -> None:
        if not self.takes:  # the operator was signed out meanwhile, so the PIN must not be shown
            self._saving = False
            return
        self.person, pin = enrolled
        self.takes, self._busy, self._saving = [], False, False
        self.welcome.setText(f"{self.person.name} is enrolled")
        self.credentials.setText(f"Member number {self.person.number}  ·  PIN {pin or 'as before'}")
        self._note.setVisible(pin is not None)
        self._show_result("Now try it, as you would at the door.")
        self._steps.setCurrentIndex(2)
        self._enable()

    def _try(self) -> None:
        self._busy = True
        self.live.clear()
        self.cascade.hide()
        challenge = self._backend.site.settings.challenge
        words = {Challenge.ON: f"Say {self._phrase}, then these digits.", Challenge.ONLY: "Read these digits."}
        self._show_result(words.get(challenge, f"Say {self._phrase}"), theme.VOICE)
        self.trial_digits.setVisible(challenge in words)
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
        self.trial_digits.show_digits("")
        self.trial_digits.hide()
        self._enable()

    def _fail(self, error: KioskError) -> None:
        self._busy = self._saving = False
        self._override = isinstance(error, DoubtfulFaceError)
        if isinstance(error, MisreadError) and self.takes:
            digits, _ = self.takes.pop(GUIDED_TAKES + error.position)
            self._script.append(digits)
            self._show_progress("These did not sound like the rest. Once more, one at a time.", theme.UNSURE, "Retake")
            return
        self._show_result(theme.sentence(error), theme.BAD)
        self._show_progress(theme.sentence(error), theme.BAD, "Retake")
