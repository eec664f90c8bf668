"""Bars that glide, and the live panel that the door and the enrolment share."""

from collections import deque

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QFormLayout, QWidget

from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.video import VideoView

_QUIETEST_DBFS = -60
_HISTORY = 100  # ticks


class Bar(QWidget):
    def __init__(self, colour: str) -> None:
        super().__init__()
        self.value = 0.0
        self._colour = QColor(colour)
        self.setMinimumHeight(20)

    def glide_to(self, target: float) -> None:
        step = 0.35 * (min(max(target, 0), 1) - self.value)
        if abs(step) > 1e-4:
            self.value += step
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, share in ((QColor(theme.LINE), 1.0), (self._colour, self.value)):
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(0, self.height() / 2 - 5, self.width() * share, 10), 5, 5)


class ShareStrip(QWidget):
    """How a weight is shared between voice, from below, and lips, from above, scrolling with the speech."""

    def __init__(self) -> None:
        super().__init__()
        self.shares: deque[float] = deque(maxlen=_HISTORY)
        self.setMinimumHeight(38)

    def glide_to(self, target: float) -> None:
        self.shares.append(self.shares[-1] + 0.4 * (target - self.shares[-1]) if self.shares else target)
        self.update()

    def clear(self) -> None:
        self.shares.clear()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height = self.width(), self.height()
        ages = range(len(self.shares) - 1, -1, -1)
        edge = [
            QPointF(width * (1 - age / (_HISTORY - 1)), height * (1 - share))
            for age, share in zip(ages, self.shares, strict=True)
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.fillRect(self.rect(), QColor(theme.LINE))
            for colour, base in ((theme.VOICE, height), (theme.LIPS, 0)) if edge else ():
                painter.setBrush(QColor(colour))
                painter.drawPolygon(QPolygonF([*edge, QPointF(width, base), QPointF(edge[0].x(), base)]))


class LivePanel(QWidget):
    """Nothing here depends on who is enrolled."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.level = Bar(theme.MUTED)
        self.face, self.voice, self.lips = Bar(theme.FACE), Bar(theme.VOICE), Bar(theme.LIPS)
        self.phi, self.psi = ShareStrip(), ShareStrip()
        signal = _form({"Sound level": self.level, "Face": self.face, "Voice": self.voice, "Lips": self.lips})
        weights = _form({"Coverage Φ": self.phi, "Steadiness Ψ": self.psi})
        voice_key, lips_key = theme.label("■ voice", "caption"), theme.label("■ lips", "caption")
        theme.tint(voice_key, theme.VOICE)
        theme.tint(lips_key, theme.LIPS)
        captions = theme.label("Signal reliability", "caption"), theme.label("Weight in time", "caption")
        for caption in (*captions, voice_key, lips_key):
            caption.setWordWrap(False)
        halves = theme.row(
            theme.column(captions[0], signal, spacing=6),
            theme.column(theme.row(captions[1], None, voice_key, lips_key), weights, spacing=6),
            spacing=28,
        )
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        layout = theme.column(VideoView(backend), theme.card(halves), spacing=14)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        backend.tick.connect(self._follow)

    def clear(self) -> None:
        self.phi.clear()
        self.psi.clear()

    def _follow(self) -> None:
        terminal = self._backend.terminal
        if terminal is None or not self.isVisible():
            return
        gauges, station = terminal.gauges, terminal.station
        self.level.glide_to(0 if station.microphone_problem else 1 - station.level_dbfs / _QUIETEST_DBFS)
        self.face.glide_to(gauges.face if gauges else terminal.face_in_view)
        self.voice.glide_to(gauges.voice if gauges else 0)
        self.lips.glide_to(gauges.lips if gauges else 0)
        if gauges and gauges.weights:
            self.phi.glide_to(gauges.weights[0])
            self.psi.glide_to(gauges.weights[1])


def _form(meters: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setVerticalSpacing(5)
    form.setHorizontalSpacing(12)
    for name, meter in meters.items():
        meter.setAccessibleName(name)
        form.addRow(name, meter)
    return form
