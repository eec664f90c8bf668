"""A result as a shape, for whoever cannot read the words or tell the colours."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from kiosk.domain.decision import Outcome
from kiosk.ui import theme
from kiosk.ui.theme import Tone

_STROKES = {
    Outcome.GRANTED: [[(-44, 2), (-14, 32), (44, -30)]],
    Outcome.DENIED: [[(-34, -34), (34, 34)], [(-34, 34), (34, -34)]],
    Outcome.INCONCLUSIVE: [[(0, -46), (0, 10)], [(0, 44), (0, 45)]],
}


class Badge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.outcome: Outcome | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.outcome is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self.width() / 2, self.height() / 2)
            scale = min(0.42 * self.width(), 0.85 * self.height()) / 200
            painter.scale(scale, scale)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(theme.OUTCOME_TONES[self.outcome]))
            painter.drawEllipse(QPointF(), 100, 100)
            pen = QPen(theme.colour(Tone.CARD), 20, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            for stroke in _STROKES[self.outcome]:
                painter.drawPolyline([QPointF(*point) for point in stroke])
