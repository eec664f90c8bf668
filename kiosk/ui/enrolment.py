"""The screen on which a person enrols: details, consent, guided samples, then a trial login."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QRadioButton, QStackedWidget, QWidget

from kiosk.admin.details import check_newcomer
from kiosk.domain.challenge import enrolment_prompts
from kiosk.domain.changes import Details
from kiosk.domain.errors import DoubtfulFaceError, KioskError, MisreadError
from kiosk.domain.person import EVERYONE, GUIDED_TAKES, LONGEST_NAME, SECOND_LOOK_TAKES, Person
from kiosk.store.log import LoggedAttempt
from kiosk.text.changes import parse_details
from kiosk.text.consent import CONSENT_TEXT, LEARNING_CONSENT_TEXT
from kiosk.text.names import clean_name
from kiosk.text.wording import EXPLANATIONS, who
from kiosk.ui import language, theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadePath
from kiosk.ui.digits import DigitRow
from kiosk.ui.door.words import INSTRUCTIONS
from kiosk.ui.language import LanguageButton, Translated, tr, worded
from kiosk.ui.meters import LivePanel
from kiosk.ui.takes import TakesStep
from kiosk.ui.theme import Tone

if TYPE_CHECKING:
    from kiosk.runtime.runner import AttemptRunner

_DETAILS, _CONSENT, _TAKES, _TRIAL = range(4)


class EnrolmentPage(Translated):
    """The page that guides a person through enrolment. Nothing is stored until it is saved."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._trying = False
        self.person: Person | None = None
        self._member: Person | None = None  # who is enrolling again
        self._details, self._agreed_to = Details(), ("", "")
        self.live = LivePanel(backend)
        self.takes = TakesStep(backend, self.live)
        self._steps = QStackedWidget()
        for step in (self._details_step(), self._consent_step(), self.takes, self._trial_step()):
            self._steps.addWidget(step)
        self.setLayout(theme.page(theme.Split(self.live, theme.card(theme.column(self._steps)), 45, 55)))
        self.takes.save.clicked.connect(self._save)
        self.takes.abandon.clicked.connect(self.reset)
        backend.tick.connect(self._enable)
        self.reset()

    def _details_step(self) -> QWidget:
        self.newcomer, self.again = QRadioButton("A newcomer"), QRadioButton("A member, afresh")
        self.second_look = QRadioButton("A member's second look, as with glasses on or off")
        self.name = QLineEdit(maxLength=LONGEST_NAME)
        self.groups = QLineEdit(placeholderText=f"Groups: {EVERYONE}")
        self.phrase = QLineEdit(
            placeholderText="Their phrase, if not “Hello, my name is …”", maxLength=2 * LONGEST_NAME
        )
        self.more_time = QCheckBox("They need more time to answer")
        for line, name in ((self.name, "Name"), (self.groups, "Groups"), (self.phrase, "Phrase")):
            line.setAccessibleName(name)
            line.returnPressed.connect(self._look_up)
        self.details_error = theme.label(tone=Tone.BAD)
        self.next = theme.button("Next", primary=True)
        self.next.clicked.connect(self._look_up)
        for only_new in (self.groups, self.more_time):
            self.newcomer.toggled.connect(only_new.setVisible)
        self.newcomer.toggled.connect(
            lambda new: self.name.setPlaceholderText("Full name" if new else "Name or member number")
        )
        choices = theme.column(self.newcomer, self.again, self.second_look, spacing=0)
        form = theme.column(
            theme.label("Enrol", "headline"), choices, self.name, self.groups, self.phrase, self.more_time, None
        )
        return theme.framed(theme.column(theme.scrolled(theme.framed(form)), self.details_error, self.next))

    def _consent_step(self) -> QWidget:
        self.consent_text, self.consent = (
            worded(theme.label(role="hint", tone=Tone.TEXT), CONSENT_TEXT),
            worded(QCheckBox(), "I agree"),
        )
        self.learning_text, self.learning_consent = (
            worded(theme.label(role="hint", tone=Tone.TEXT), LEARNING_CONSENT_TEXT),
            worded(QCheckBox(), "I agree to this too (optional)"),
        )
        self.begin, self.decline = worded(theme.button("", primary=True), "Begin"), worded(theme.button(""), "Cancel")
        self.language = LanguageButton()
        self.language.clicked.connect(self._clear_consent)  # it is given to the words on the screen
        self.begin.clicked.connect(self._begin)
        self.decline.clicked.connect(self.reset)
        headline = worded(theme.label(role="headline"), "Your consent")
        text = theme.column(headline, self.consent_text, self.consent, self.learning_text, self.learning_consent, None)
        below = theme.row(None, self.language), theme.row(self.begin, self.decline)
        return theme.framed(theme.column(theme.scrolled(theme.framed(text)), *below))

    def _clear_consent(self) -> None:
        for box in (self.consent, self.learning_consent):
            box.setChecked(False)

    def _trial_step(self) -> QWidget:
        self.welcome, self.credentials = theme.label(role="headline"), theme.label(role="heading")
        self.result, self.trial_digits, self.cascade = (
            theme.label(role="heading"),
            DigitRow(self._backend),
            CascadePath(),
        )
        self.trial, self.finish = (
            worded(theme.button("", primary=True), "Trial login"),
            worded(theme.button(""), "Finish"),
        )
        self.trial.clicked.connect(self._try)
        self.finish.clicked.connect(self.reset)
        self._note = worded(theme.label(role="caption"), "Note them now: they are your way in without the camera.")
        parts = self.welcome, self.credentials, self._note, self.result, self.trial_digits, self.cascade
        layout = theme.column(*parts, None, theme.row(self.trial, self.finish))
        layout.setStretch(4, 100)
        layout.setStretch(6, 1)
        return theme.framed(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self._backend.prepare_to_enrol()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._trying:
            self._backend.cancel()
            self._show_result("")

    def reset(self) -> None:
        if self._trying:
            self._backend.cancel()
        self.person = self._member = None
        self.takes.begin([], "")
        self.newcomer.setChecked(True)
        for text in (self.name, self.groups, self.phrase, self.details_error, self.welcome, self.credentials):
            text.setText("")  # after `clear`, Ctrl+Z would bring back the last person's details
        self._clear_consent()
        self.more_time.setChecked(False)
        self._show_result("")
        self.live.clear()
        language.switch(self._backend.site.settings.language)
        self._steps.setCurrentIndex(_DETAILS)

    def _enable(self) -> None:
        self.next.setEnabled(bool(self.name.text().strip()))
        self.begin.setEnabled(self.consent.isChecked())
        self.trial.setEnabled(self._backend.ready and not self._trying)

    def _look_up(self) -> None:
        """Who is meant: a member, if the operator has said so, or else a newcomer."""
        site, runner, typed = self._backend.site, self._backend.runner, self.name.text()
        try:
            member = self._member = None if self.newcomer.isChecked() else site.roster.find(typed)
            if member and member.with_networks and not (runner and runner.recogniser.networks):
                raise KioskError(f"{member.name} was enrolled with the networks, which are not loaded")
            if member and runner and self.second_look.isChecked():
                from kiosk.admin.enrolment import check_may_add_look

                check_may_add_look(runner.recogniser, member)
            name, groups = (member.name, None) if member else (clean_name(typed), self.groups.text())
            self._details = replace(parse_details(name, groups), more_time=self.more_time.isChecked())
            check_newcomer(site.store, self._details)
        except KioskError as error:
            self.details_error.setText(theme.sentence(error))
            return
        self._steps.setCurrentIndex(_CONSENT)
        self.consent.setFocus()

    def _begin(self) -> None:
        to_learning = self.learning_text.text() if self.learning_consent.isChecked() else ""
        self._agreed_to, member = (self.consent_text.text(), to_learning), self._member
        phrase = self.phrase.text().strip() or tr("Hello, my name is {name}").format(name=self._details.name)
        with_digits = self._backend.site.settings.asks_digits or bool(member and member.with_digits)
        script = [""] * GUIDED_TAKES + (enrolment_prompts(random.Random()) if with_digits else [])
        if self.second_look.isChecked():
            script, phrase = [""] * SECOND_LOOK_TAKES, self.phrase.text().strip()
        unhurried = member.more_time if member else self.more_time.isChecked()
        self.takes.begin(script, f"“{phrase}”" if phrase else tr("Say your phrase"), unhurried)
        self._steps.setCurrentIndex(_TAKES)
        self.takes.record.setFocus()

    def _save(self) -> None:
        member, details, adds_look = self._member, self._details, self.second_look.isChecked()
        taken, how = self.takes.hand_over(), (self._backend.actor, self.takes.override, *self._agreed_to)

        def save(runner: "AttemptRunner") -> tuple[Person, str | None]:
            from kiosk.admin.enrolment import add_look, enrol
            from kiosk.recognition.enrolment import EnrolmentSamples

            if member and adds_look:
                return add_look(runner.recogniser, member, EnrolmentSamples.live(taken), *how), None
            return enrol(runner.recogniser, member or details, EnrolmentSamples.live(taken), *how)

        self._backend.complete(save, self._saved, self._refused)

    def _saved(self, enrolled: tuple[Person, str | None]) -> None:
        if not self.takes.saving:  # the operator was signed out meanwhile, so the PIN must not be shown
            return
        self.person, pin = enrolled
        self.takes.begin([], "")
        self.welcome.setText(tr("{name} is enrolled").format(name=self.person.name))
        number = tr("Member number")
        self.credentials.setText(f"{number} {self.person.number}" + (f"  ·  PIN {pin}" if pin else ""))
        self._note.setVisible(pin is not None)
        self._show_result(tr("Now try it, as you would at the door."), Tone.MUTED)
        self._steps.setCurrentIndex(_TRIAL)

    def _refused(self, error: KioskError) -> None:
        if self.takes.saving and isinstance(error, MisreadError):
            self.takes.ask_again(GUIDED_TAKES + error.position)
        elif self.takes.saving:
            self.takes.refuse(error, may_override=isinstance(error, DoubtfulFaceError))

    def _try(self) -> None:
        site, unhurried, spoken = self._backend.site, bool(self.person and self.person.more_time), language.current()
        if (runner := self._backend.runner) is None:
            return
        self.live.clear()
        self._show_result(tr(INSTRUCTIONS[runner.first_prompt].headline), Tone.VOICE, trying=True)
        self._backend.run(
            lambda runner, cancel: (runner.attempt(cancel, True, unhurried, spoken), site.roster.names()),
            self._tried,
            lambda error: self._show_result(theme.sentence(error), Tone.BAD),
        )

    def _tried(self, answer: tuple[LoggedAttempt, Mapping[int, str]]) -> None:
        attempt, names = answer
        decision, words = attempt.decision, tr(EXPLANATIONS[attempt.decision.reason])
        if decision.person is not None:
            words = tr("Recognised as {name}").format(name=who(decision.person, names))
        self._show_result(f"{theme.OUTCOME_MARKS[decision.outcome]} {words}.", theme.OUTCOME_TONES[decision.outcome])
        self.cascade.show_decision(decision, names)
        self._backend.attempted.emit(attempt)

    def _show_result(self, words: str, tone: Tone = Tone.TEXT, trying: bool = False) -> None:
        self._trying = trying
        self.result.setText(words)
        theme.tint(self.result, tone)
        self.cascade.hide()
        self.trial_digits.show_digits("")
        self.trial_digits.setVisible(trying and self._backend.site.settings.asks_digits)
        self._enable()
