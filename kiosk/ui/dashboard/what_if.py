"""Trying another rule or security level on past attempts, before applying it."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QComboBox, QWidget

from kiosk.admin.explanation import OUTCOME_WORDS
from kiosk.admin.log_search import Search
from kiosk.admin.settings import with_changes
from kiosk.domain.decision import Decision
from kiosk.domain.errors import KioskError
from kiosk.text.messages import as_odds
from kiosk.text.wording import EXPLANATIONS, who
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import Table
from kiosk.ui.theme import Tone

LEVELS = [as_odds(10.0**-power) for power in range(3, 8)]
RULES = ["kiosk", "adaptive-cascade", "rws", "product", "N0"]


class WhatIfView(QWidget):
    def __init__(self, backend: Backend, search: Callable[[], Search]) -> None:
        super().__init__()
        self._backend, self._search = backend, search
        self._replayed: Mapping[str, str] | None = None
        self.level, self.rule = QComboBox(editable=True), QComboBox(editable=True)
        self.replay, self.apply = theme.button("Replay", primary=True, small=True), theme.button("Apply", small=True)
        fields = []
        for box, name, choices in ((self.level, "False accepts", LEVELS), (self.rule, "Rule", RULES)):
            box.addItems(choices)
            box.setAccessibleName(name)
            box.setMinimumContentsLength(15)
            box.currentTextChanged.connect(lambda: self.apply.setEnabled(self._proposal() == self._replayed))
            fields += [theme.label(name, wrap=False), box]
        self.summary, self.table = theme.label(), Table(["When", "Likeliest", "As it is", "As it would be"], wide=3)
        self.table.setAccessibleName("Decisions that would change")
        top = theme.row(*fields, self.replay, self.apply, None)
        self.setLayout(theme.page(theme.card(theme.column(top, self.summary, self.table))))
        self.replay.clicked.connect(self._replay)
        self.apply.clicked.connect(self._apply)

    def refresh(self) -> None:
        if self._replayed is None:
            self.level.setCurrentText(as_odds(self._backend.site.settings.false_accept_rate))
            self.rule.setCurrentText(self._backend.site.settings.rule)
        self._say("Past attempts are decided again from their stored scores. Nothing changes until you apply it.")

    def _proposal(self) -> dict[str, str]:
        return {"false_accept_rate": self.level.currentText(), "rule": self.rule.currentText()}

    def _replay(self) -> None:
        from kiosk.admin.what_if import Replay, replay

        site, search, proposal = self._backend.site, self._search(), self._proposal()

        def show(found: Replay) -> None:
            names = site.roster.names()
            self._say(found.summary, Tone.TEXT, proposal)
            self.table.fill(
                [
                    [
                        (f"{change.event.at.astimezone():%d %b %H:%M}", Tone.MUTED),
                        (who(change.then.candidate, names), Tone.TEXT),
                        (OUTCOME_WORDS[change.now.outcome], theme.OUTCOME_TONES[change.now.outcome]),
                        _why(change.then),
                    ]
                    for change in found.changed
                ]
            )

        self._say("Replaying…")
        self._backend.office.run(
            lambda: replay(site, search.of_attempts(site.store.directory()), with_changes(site.settings, proposal)),
            show,
            self._fail,
        )

    def _apply(self) -> None:
        proposal = self._proposal()
        self._backend.office.run(
            lambda: self._backend.change_settings(proposal),
            lambda _: self._say("Applied to this machine.", Tone.GOOD),
            self._fail,
        )

    def _fail(self, error: KioskError) -> None:
        self._say(theme.sentence(error), Tone.BAD)

    def _say(self, words: str, tone: Tone = Tone.MUTED, replayed: Mapping[str, str] | None = None) -> None:
        """Only what has just been replayed can be applied."""
        self._replayed = replayed
        self.summary.setText(words)
        theme.tint(self.summary, tone)
        self.table.fill([])
        self.apply.setEnabled(self._proposal() == replayed)


def _why(decision: Decision) -> tuple[str, Tone]:
    return f"{OUTCOME_WORDS[decision.outcome]}. {EXPLANATIONS[decision.reason]}", theme.OUTCOME_TONES[decision.outcome]
