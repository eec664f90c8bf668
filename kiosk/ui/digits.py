"""Digits to be read out: large, and far enough apart to be said one by one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from kiosk.domain.challenge import LENGTH
from kiosk.ui import theme
from kiosk.ui.backend import Backend

_STEPS = 1000


class DigitRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._cards = [theme.label(role="digit") for _ in range(LENGTH)]
        for card in self._cards:
            card.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._time = QProgressBar(maximum=_STEPS, textVisible=False)
        self._time.setAccessibleName("Time left")
        layout = theme.column(theme.row(*self._cards, spacing=16), self._time, None, spacing=14)
        layout.setContentsMargins(0, 10, 0, 0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.show_digits("")

    @property
    def digits(self) -> str:
        return "".join(card.text() for card in self._cards)

    def follow(self, backend: Backend) -> None:
        """Show those of the take in progress."""
        if self.isVisible() and (gauges := backend.terminal and backend.terminal.gauges):
            self.show_digits(gauges.digits, gauges.time_left)

    def show_digits(self, digits: str, time_left: float | None = None) -> None:
        """`time_left` is a share, from 1 down to 0."""
        for index, card in enumerate(self._cards):
            card.setText(digits[index : index + 1])
        self.setAccessibleName(f"Digits to read: {', '.join(digits)}")
        self._time.setVisible(time_left is not None)
        self._time.setValue(round(_STEPS * max(time_left or 0, 0)))
