"""The mirror: what the camera sees, with the lips marked."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from kiosk.ui import theme
from kiosk.ui.backend import Backend


class VideoView(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._painted: object = None
        self.setMinimumSize(240, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Camera picture")
        backend.tick.connect(self._repaint_if_new)

    def _repaint_if_new(self) -> None:
        terminal = self._backend.terminal
        state = (self._backend.problems, terminal and terminal.station.picture and terminal.station.picture[0].t_s)
        if state != self._painted:
            self._painted = state
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        terminal = self._backend.terminal
        picture = terminal.station.picture if terminal and not terminal.station.camera_problem else None
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(self.rect()), 12, 12)
            painter.setClipPath(outline)
            painter.fillRect(self.rect(), QColor(theme.CARD))
            if terminal is None or picture is None:
                painter.setPen(QColor(theme.MUTED))
                words = "No picture" if self._backend.problems else "Starting…"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, words)
                return
            frame, sight = picture
            height, width = frame.image.shape[:2]
            scale = (
                QSizeF(width, height).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatioByExpanding).width()
                / width
            )
            painter.translate(self.width() / 2, self.height() / 2)
            painter.scale(-scale, scale)
            painter.translate(-width / 2, -height / 2)
            painter.drawImage(0, 0, QImage(frame.image.data, width, height, 3 * width, QImage.Format.Format_BGR888))
            gauges = terminal.gauges
            for face in sight.faces:
                followed = gauges is None or gauges.speaker in (None, face.track)
                colour = QColor(theme.TEXT if followed else theme.LINE)
                painter.setPen(QPen(colour, 2 / scale))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolygon(QPolygonF([_point(corner) for corner in face.lip_corners]))
                painter.setBrush(QColor(theme.LIPS))
                painter.drawEllipse(_point(face.lip_centre), 4 / scale, 4 / scale)


def _point(z: complex) -> QPointF:
    return QPointF(z.real, z.imag)
