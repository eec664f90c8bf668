"""A plot under its title and its key, in the theme's colours."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from kiosk.ui import theme
from kiosk.ui.theme import Tone

MODALITIES = {"face": Tone.FACE, "voice": Tone.VOICE, "lips": Tone.LIPS}
WEIGHTS = {"face": Tone.FACE, "voice": Tone.VOICE}
AUDIO_SHARES = {"Φ": Tone.GOOD, "Ψ": Tone.TEXT}
_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


class Chart(QWidget):
    """Its series are lines, which differ in their dashes as well as their colours, or else bars."""

    def __init__(self, title: str, series: Mapping[str, Tone], top: float | None = 1, bars: bool = False) -> None:
        super().__init__()
        self._series, self._bars = series, bars
        self.plot = pg.PlotWidget(enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.setMinimumHeight(90)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.getAxis("left").setWidth(38)
        if top is not None:
            self.plot.setYRange(0, top, padding=0.1)
            self.plot.getAxis("left").setTicks([[(value, f"{value:g}") for value in (0, top / 2, top)]])
        self.shade = pg.LinearRegionItem((0, 0), movable=False, pen=pg.mkPen(None))
        self.items = {
            name: pg.BarGraphItem(x=[0], height=[0], width=1, pen=pg.mkPen(None))
            if bars
            else pg.PlotCurveItem(antialias=True)
            for name in series
        }
        for item in (self.shade, *self.items.values()):
            self.plot.addItem(item, ignoreBounds=item is self.shade)
        heading = theme.row(theme.label(title, "caption"), spacing=4)
        for dashes, (name, tone) in zip("━╍┉", series.items(), strict=False):
            heading.addWidget(theme.swatch(tone) if bars else theme.label(dashes, "caption", tone, wrap=False))
            heading.addWidget(theme.label(f"{name} ", "caption", wrap=False))
        heading.setStretch(0, 1)
        layout = theme.column(heading, self.plot, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setAccessibleName(title)
        self._paint()

    def line(self, name: str, x: ArrayLike, y: Sequence[float | None], connect: ArrayLike | str = "finite") -> None:
        self.items[name].setData(np.array(x, float), np.array(y, float), connect=connect)

    def bar(self, name: str, x: ArrayLike, heights: ArrayLike, width: float, bottoms: ArrayLike = 0) -> None:
        self.items[name].setVisible(np.size(x) > 0)
        if np.size(x):
            self.items[name].setOpts(x=np.array(x), height=np.array(heights), width=width, y0=bottoms)

    def ticks(self, labels: Mapping[float, str], low: float, high: float) -> None:
        self.plot.getAxis("bottom").setTicks([list(labels.items())])
        self.plot.setXRange(low, high, padding=0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.StyleChange:
            self._paint()

    def _paint(self) -> None:
        self.plot.setBackground(theme.colour(Tone.CARD))
        self.shade.setBrush(theme.colour(Tone.MUTED, 30))
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setPen(theme.colour(Tone.LINE))
            self.plot.getAxis(side).setTextPen(theme.colour(Tone.MUTED))
        for dashes, (name, tone) in zip(_DASHES, self._series.items(), strict=False):
            if self._bars:
                self.items[name].setOpts(brush=theme.fill(tone))
            else:
                self.items[name].setPen(theme.colour(tone), width=2 * self.devicePixelRatioF(), style=dashes)
