"""A member number and a PIN, by touch or by keyboard."""

from functools import partial

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from kiosk.domain.person import LONGEST_NUMBER
from kiosk.door.pins import PIN_DIGITS
from kiosk.ui import theme
from kiosk.ui.language import later, worded
from kiosk.ui.public_line import PublicLine


class PinPad(QWidget):
    entered = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self.number = _digits(later("Member number"), LONGEST_NUMBER)
        self.pin = _digits(later("PIN"), PIN_DIGITS)
        self.pin.setEchoMode(QLineEdit.EchoMode.Password)
        self.number.returnPressed.connect(self.pin.setFocus)
        self.pin.returnPressed.connect(self._submit)
        self.keys = {text: theme.button(text, primary=text == "OK") for text in (*"123456789", "⌫", "0", "OK")}
        self.keys["⌫"].setAccessibleName("Backspace")
        grid = QGridLayout()
        for index, (text, key) in enumerate(self.keys.items()):
            key.setProperty("role", "key")
            key.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            key.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            key.clicked.connect(partial(self._press, text))
            grid.addWidget(key, *divmod(index, 3))
        layout = theme.column(theme.row(self.number, self.pin), grid)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def clear(self) -> None:
        self.number.clear()
        self.pin.clear()
        self.number.show()

    def ask_of(self, number: int | None) -> None:
        """Ask for the PIN alone, of a member whom the door has already recognised."""
        self.number.setText(str(number))
        self.number.hide()
        self.pin.setFocus()

    def _press(self, text: str) -> None:
        field = self.pin if self.focusWidget() is self.pin else self.number
        if text == "OK":
            field.returnPressed.emit()
        elif text == "⌫":
            field.backspace()
        else:
            field.insert(text)

    def _submit(self) -> None:
        if not self.number.text():
            self.number.setFocus()
        elif self.pin.text():
            number, pin = int(self.number.text()), self.pin.text()
            self.clear()
            self.entered.emit(number, pin)


def _digits(name: str, most: int) -> PublicLine:
    field = worded(PublicLine(), name)
    field.setProperty("role", "large")
    field.setValidator(QRegularExpressionValidator(QRegularExpression(f"[0-9]{{0,{most}}}"), field))
    return field
