"""The mirror: what the camera sees, under a guide to where the face belongs."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from kiosk.domain.quality import Placement
from kiosk.domain.signals import Frame
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.language import worded
from kiosk.ui.theme import Tone

_LINGERS_S = 2


class VideoView(QWidget):
    def __init__(self, backend: Backend, calm: bool = False) -> None:
        """A `calm` one shows only the guide while nobody is there."""
        super().__init__()
        self._backend, self._calm = backend, calm
        self.frame: Frame | None = None
        self._lips: list[complex] = []
        self._placed, self._face_s = False, float("-inf")
        self.setMinimumSize(160, 100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        worded(self, "Camera picture")
        backend.tick.connect(self._follow)

    def _follow(self) -> None:
        runner, frame = self._backend.runner, None
        if self.isVisible() and runner and (picture := runner.pipeline.live_picture):
            (frame, sight), gauges = picture, runner.gauges
            self._face_s = frame.t_s if sight.faces or gauges else self._face_s
            self._lips = [face.lip_centre for face in sight.faces if gauges and gauges.speaker == face.track]
            self._placed = runner.placement is Placement.GOOD
            frame = None if self._calm and frame.t_s - self._face_s > _LINGERS_S else frame
        if frame is not self.frame:
            self.frame = frame
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = QRectF(self.rect())
        outline, oval = QPainterPath(), QPainterPath()
        outline.addRoundedRect(whole, 12, 12)
        radius = min(0.42 * whole.height(), 0.54 * whole.width())
        oval.addEllipse(whole.center(), 0.78 * radius, radius)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillPath(outline, theme.colour(Tone.CARD))
            if self.frame:
                veil = theme.veil()
                painter.save()
                painter.setClipPath(oval if veil.alphaF() == 1 else outline)
                self._draw(painter, self.frame)
                painter.restore()
                painter.fillPath(outline.subtracted(oval), veil)
            else:
                painter.fillPath(oval, theme.colour(Tone.GROUND))
            placed = self.frame is not None and self._placed
            style = Qt.PenStyle.SolidLine if placed else Qt.PenStyle.DashLine
            painter.strokePath(
                oval, QPen(theme.colour(Tone.VOICE if placed else Tone.MUTED), max(radius / 55, 2), style)
            )

    def _draw(self, painter: QPainter, frame: Frame) -> None:
        height, width = frame.image.shape[:2]
        scale = max(self.width() / width, self.height() / height)
        painter.translate(self.width() / 2, self.height() / 2)
        painter.scale(-scale, scale)
        painter.translate(-width / 2, -height / 2)
        painter.drawImage(0, 0, QImage(frame.image.data, width, height, 3 * width, QImage.Format.Format_BGR888))
        painter.setPen(QPen(Qt.GlobalColor.white, 2 / scale))
        painter.setBrush(theme.colour(Tone.LIPS))
        for lips in self._lips:
            painter.drawEllipse(QPointF(lips.real, lips.imag), 4 / scale, 4 / scale)
