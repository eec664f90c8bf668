"""Creating the first operator, signing in, and recovering a password."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from kiosk.admin import operators
from kiosk.domain.access import Operator
from kiosk.domain.errors import KioskError
from kiosk.store.transaction import OPERATOR
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.passwords import confirmed, recovery_words
from kiosk.ui.public_line import PublicLine
from kiosk.ui.theme import Tone

_WIDTH_PX = 560
_CREATE, _SIGN_IN, _RECOVER, _NOTE_CODE = "Create", "Sign in", "Set password", "I have noted it"
_WORDS = {
    _CREATE: ("Create an operator", "An operator enrols people, reads the log and changes the rules."),
    _SIGN_IN: ("Operator", ""),
    _RECOVER: ("A new password", "Give the recovery code that came with the old one."),
}


class SignInPage(QWidget):
    signed_in = Signal(object)
    left = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._proved: Operator | None = None
        self.title, self.about, self.message = theme.label(role="headline"), theme.label(role="muted"), theme.label()
        self.about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        theme.tint(self.message, Tone.BAD)
        self.name, self.code, self.password, self.again = self._lines = [
            PublicLine("Name"),
            PublicLine("Recovery code"),
            PublicLine("Password", takes_paste=True),
            PublicLine("Password, once more", takes_paste=True),
        ]
        for line in self._lines:
            line.setAccessibleName(line.placeholderText())
            line.returnPressed.connect(self._submit)
        for line in (self.password, self.again):
            line.setEchoMode(QLineEdit.EchoMode.Password)
        self.go, self.forgot, self.back = (
            theme.button("", primary=True),
            theme.button("Forgotten?"),
            theme.button("Back"),
        )
        buttons = theme.row(self.go, self.forgot, self.back)
        card = theme.card(theme.column(self.title, self.about, *self._lines, self.message, buttons, spacing=10))
        card.setMaximumWidth(_WIDTH_PX)
        middle = theme.row(None, card, None)
        middle.setStretch(1, 100)
        self.setLayout(theme.column(None, middle, None))
        self.go.clicked.connect(self._submit)
        self.forgot.clicked.connect(lambda: self._ask(_RECOVER))
        self.back.clicked.connect(self.left)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.reset()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.reset()

    def reset(self) -> None:
        self._proved = None
        for line in self._lines:
            line.clear()
        site = self._backend.site.store.directory()
        if site.all(OPERATOR):
            self._ask(_SIGN_IN)
        elif site.is_damaged(OPERATOR):
            self._ask(_SIGN_IN, "No operator's record can be read. On this machine, run: kiosk operators add NAME")
        elif self._backend.may_set_up:
            self._ask(_CREATE)
        else:
            self._ask(_SIGN_IN, "This site has no operator yet. On this machine, run: kiosk operators add NAME")

    def _ask(self, step: str, about: str = "") -> None:
        title, usual = _WORDS.get(step, ("Your recovery code", ""))
        self.title.setText(title)
        self.about.setText(about or usual)
        self.about.setVisible(bool(about or usual))
        theme.tint(self.about, Tone.TEXT if about else Tone.MUTED)
        self.message.hide()
        self.go.setText(step)
        self.go.setEnabled(True)
        shown = (step != _NOTE_CODE, step == _RECOVER, step != _NOTE_CODE, step in (_CREATE, _RECOVER))
        for line, visible in zip(self._lines, shown, strict=True):
            line.setVisible(visible)
        self.forgot.setVisible(step == _SIGN_IN)
        self.back.setVisible(step != _NOTE_CODE and (step == _RECOVER or self._backend.has_public_page))
        (self.go if step == _NOTE_CODE else self.name).setFocus()

    def _submit(self) -> None:
        site, name, code, password = self._backend.site, self.name.text(), self.code.text(), self.password.text()
        typed = {"secret": password, "again": self.again.text()}
        jobs: dict[str, Callable[[], tuple[Operator, str | None]]] = {
            _CREATE: lambda: operators.add_operator(site.store, None, name, confirmed(typed)),
            _SIGN_IN: lambda: (operators.sign_in(site, name, password, self._backend.door.alert), None),
            _RECOVER: lambda: operators.recover(site, name, code, confirmed(typed), self._backend.door.alert),
        }
        if self._proved:
            self.signed_in.emit(self._proved)
        elif self.go.isEnabled():
            self.go.setEnabled(False)
            self._backend.quick.run(jobs[self.go.text()], self._accepted, self._refused)

    def _accepted(self, answer: tuple[Operator, str | None]) -> None:
        operator, code = answer
        if self.isVisible() and code:
            self._proved = operator
            self._ask(_NOTE_CODE, recovery_words(code))
        elif self.isVisible():
            self.signed_in.emit(operator)

    def _refused(self, error: KioskError) -> None:
        self.go.setEnabled(True)
        self.message.setText(theme.sentence(error))
        self.message.show()
        self.password.selectAll()
        self.password.setFocus()
