"""Bars that glide, and the live panel that the door and the enrolment share."""

import time
from collections import deque
from collections.abc import Mapping
from functools import reduce
from operator import or_

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QLabel, QStackedWidget, QWidget

from kiosk.domain.decision import Decision, Outcome, Reason
from kiosk.domain.quality import Placement
from kiosk.experts.catalogue import CATALOGUE
from kiosk.experts.classifiers import FACE_AND_VOICE, parse_rule
from kiosk.experts.entry import Modality
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.language import later, worded
from kiosk.ui.theme import Tone
from kiosk.ui.video import VideoView

_QUIETEST_DBFS = -60
_HISTORY = 100  # ticks
_SIDE_BY_SIDE_FROM = 36  # lines' heights of width
_SETTLED_AFTER_S = 0.5
_ADVICE = {
    Placement.NOBODY: later("Look at the camera"),
    Placement.DARK: later("Step into the light"),
    Placement.FAR: later("Come closer"),
    Placement.CLOSE: later("Step back a little"),
    Placement.ASIDE: later("Move into the oval"),
}
_SENSES = {
    Modality.FACE: later("Face"),
    Modality.VOICE: later("Voice"),
    Modality.LIPS: later("Lips"),
    Modality.FACE | Modality.VOICE: later("Face and voice"),
    Modality.FACE | Modality.LIPS: later("Face and lips"),
    Modality.VOICE | Modality.LIPS: later("Voice and lips"),
    Modality.FACE | Modality.VOICE | Modality.LIPS: later("All three"),
}


class Bar(QWidget):
    def __init__(self, tone: Tone) -> None:
        super().__init__()
        self.value = 0.0
        self._tone = tone
        self.setObjectName("bar")

    def show_value(self, value: float) -> None:
        self.value = value
        self.update()

    def glide_to(self, target: float) -> None:
        step = 0.35 * (min(max(target, 0), 1) - self.value)
        if abs(step) > 1e-3:
            self.value += step
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for tone, share in ((Tone.LINE, 1.0), (self._tone, self.value)):
                painter.setBrush(theme.fill(tone))
                thick = 0.55 * self.fontMetrics().height()
                painter.drawRoundedRect(QRectF(0, (self.height() - thick) / 2, self.width() * share, thick), 5, 5)


class WeightStrip(QWidget):
    """A weight in time, scrolling with the speech. It is full while all is well, and a fault cuts a notch in it."""

    def __init__(self, tone: Tone) -> None:
        super().__init__()
        self._tone = tone
        self.weights: deque[float] = deque(maxlen=_HISTORY)
        self.setObjectName("strip")

    def glide_to(self, target: float) -> None:
        self.weights.append(self.weights[-1] + 0.4 * (target - self.weights[-1]) if self.weights else target)
        self.update()

    def clear(self) -> None:
        self.weights.clear()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height = self.width(), self.height()
        ages = range(len(self.weights) - 1, -1, -1)
        edge = [
            QPointF(width * (1 - age / (_HISTORY - 1)), height * (1 - weight))
            for age, weight in zip(ages, self.weights, strict=True)
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.fillRect(self.rect(), theme.colour(Tone.LINE))
            if edge:
                painter.setBrush(theme.fill(self._tone))
                painter.drawPolygon(QPolygonF([*edge, QPointF(width, height), QPointF(edge[0].x(), height)]))


class LivePanel(QWidget):
    """Until it is told to `explain`, nothing here depends on who is enrolled."""

    def __init__(self, backend: Backend, calm: bool = False) -> None:
        super().__init__()
        self._backend = backend
        self._seen = self._placement = Placement.NOBODY
        self._seen_s = 0.0
        self.video = VideoView(backend, calm)
        self.level, self.face, self.voice, self.lips = map(Bar, (Tone.MUTED, Tone.FACE, Tone.VOICE, Tone.LIPS))
        self.face_weight, self.voice_weight = WeightStrip(Tone.FACE), WeightStrip(Tone.VOICE)
        bars = {later("Face"): self.face, later("Voice"): self.voice, later("Lips"): self.lips}
        signal = _titled(later("How clearly you come through"), bars if calm else {later("Sound"): self.level, **bars})
        weights = _titled(
            later("How much each moment counts"), {later("Face"): self.face_weight, later("Voice"): self.voice_weight}
        )
        self._halves = theme.row(signal, weights, spacing=12)
        self.reasons = [(theme.label(wrap=False), Bar(Tone.GOOD)) for _ in range(3)]
        self.explanation = _titled(later("What counted most"), {})
        for index, (name, bar) in enumerate(self.reasons, 1):
            _add_row(self.explanation, index, name, bar)
        self._lower = QStackedWidget()
        for part in (theme.framed(self._halves), self.explanation):
            self._lower.addWidget(part)
        layout = theme.column(self.video, theme.card(theme.column(self._lower)), spacing=12)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        backend.tick.connect(self._follow)

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() >= _SIDE_BY_SIDE_FROM * self.fontMetrics().height()
        self._halves.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
        self._halves.setSpacing(24 if wide else self.height() // 70)
        for index in (0, 1):
            self._halves.setStretch(index, wide)

    def advice(self, expected: bool) -> str:
        """On where to stand, if any is needed. Unless someone is `expected`, an empty picture needs none."""
        return _ADVICE.get(self._placement, "") if expected or self._placement is not Placement.NOBODY else ""

    def explain(self, decision: Decision) -> None:
        """The most reliable of the cascade's classifiers, by what they go on."""
        shares: dict[str, float] = {}
        for name in decision.lineup:
            shares.setdefault(_senses(name), decision.votes[name].reliability)
        shown = list(shares.items())
        for index, (label, bar) in enumerate(self.reasons):
            words, share = shown[index] if index < len(shown) else ("", 0)
            worded(label, words)
            bar.show_value(share / max(shares.values(), default=1))
            bar.setVisible(bool(words))
        self._lower.setCurrentIndex(bool(shown))

    def clear(self) -> None:
        self.face_weight.clear()
        self.voice_weight.clear()
        self.explain(Decision(Outcome.DENIED, Reason.NO_MATCH))

    def _follow(self) -> None:
        runner = self._backend.runner
        if runner is None or not self.isVisible():
            return
        pulse, pipeline, placement = runner.pulse(), runner.pipeline, runner.placement
        if placement is not self._seen:
            self._seen, self._seen_s = placement, time.monotonic()
        if placement is Placement.GOOD or time.monotonic() - self._seen_s > _SETTLED_AFTER_S:
            self._placement = placement
        self.level.glide_to(0 if pipeline.microphone_problem else 1 - pipeline.level_dbfs / _QUIETEST_DBFS)
        for bar, value in ((self.face, pulse.face), (self.voice, pulse.voice), (self.lips, pulse.lips)):
            bar.glide_to(value)
        if pulse.face_weight is not None and pulse.voice_weight is not None:
            self.face_weight.glide_to(pulse.face_weight)
            self.voice_weight.glide_to(pulse.voice_weight)


def _senses(classifier: str) -> str:
    if classifier == FACE_AND_VOICE:
        return _SENSES[Modality.FACE | Modality.VOICE]
    return _SENSES[reduce(or_, (CATALOGUE[name].modality for name in parse_rule(classifier).experts))]


def _titled(title: str, meters: Mapping[str, QWidget]) -> QWidget:
    grid = QGridLayout()
    grid.setVerticalSpacing(3)
    grid.setHorizontalSpacing(10)
    grid.setColumnStretch(1, 1)
    grid.addWidget(worded(theme.label("", "caption", wrap=False), title), 0, 0, 1, 2)
    frame = theme.framed(grid)
    for index, (name, meter) in enumerate(meters.items(), 1):
        _add_row(frame, index, worded(theme.label(wrap=False), name), worded(meter, name))
    return frame


def _add_row(frame: QWidget, index: int, name: QLabel, meter: QWidget) -> None:
    if isinstance(grid := frame.layout(), QGridLayout):
        grid.addWidget(name, index, 0)
        grid.addWidget(meter, index, 1)
        grid.setRowStretch(index, 1)
