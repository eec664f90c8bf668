"""Digits to be read out: as large as there is room for, and far enough apart to be said one by one."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from kiosk.domain.challenge import LENGTH
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.theme import Tone

_GAP, _TALLEST, _BAR = 0.12, 1.55, 0.22  # in widths of a digit's card


class DigitRow(QWidget):
    def __init__(self, backend: Backend | None = None) -> None:
        """With a `backend`, it shows the digits of the sample that is being captured."""
        super().__init__()
        self.digits = ""
        self._time_left: float | None = None
        self.setMinimumHeight(70)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        if backend:
            backend.tick.connect(lambda: self._follow(backend))

    @property
    def font_px(self) -> int:
        return round(min(1.1 * self._card_px, 0.66 * self.height()))

    @property
    def _card_px(self) -> float:
        return self.width() / (LENGTH + (LENGTH - 1) * _GAP)

    def show_digits(self, digits: str, time_left: float | None = None) -> None:
        """`time_left` is a share, from 1 down to 0."""
        if digits != self.digits:
            self.setAccessibleName(", ".join(digits))
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self.accessibleName()))
        if (digits, time_left) != (self.digits, self._time_left):
            self.digits, self._time_left = digits, time_left
            self.update()

    def _follow(self, backend: Backend) -> None:
        if self.isVisible() and (gauges := backend.runner and backend.runner.gauges):
            self.show_digits(gauges.digits, gauges.time_left)

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self._card_px
        height = min(_TALLEST * width, self.height() - _BAR * width)
        top = (self.height() - height - _BAR * width) / 2
        font = QFont(self.font())
        font.setPixelSize(self.font_px)
        font.setWeight(QFont.Weight.DemiBold)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)

            def block(place: QRectF, tone: Tone, radius: float) -> None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour(tone))
                painter.drawRoundedRect(place, radius, radius)

            for index in range(LENGTH):
                block(card := QRectF(index * (1 + _GAP) * width, top, width, height), Tone.GROUND, width / 8)
                painter.setPen(theme.colour(Tone.TEXT))
                painter.drawText(card, Qt.AlignmentFlag.AlignCenter, self.digits[index : index + 1])
            for share, tone in ((1, Tone.LINE), (self._time_left, Tone.VOICE)) if self._time_left else ():
                block(QRectF(0, top + height + 0.14 * width, max(share, 0) * self.width(), 0.08 * width), tone, 4)
