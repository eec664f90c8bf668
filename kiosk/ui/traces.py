"""One attempt's reliability, on a shared time axis."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from kiosk.domain.decision import Trace
from kiosk.ui import theme

_GAP_S = 0.15  # weights further apart than this have a pause between them, and no line


class TracePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        canvas = pg.GraphicsLayoutWidget()
        canvas.setBackground(theme.CARD)
        canvas.setAntialiasing(True)
        canvas.ci.setContentsMargins(0, 0, 0, 0)
        keys = {"face": theme.FACE, "voice": theme.VOICE, "lips": theme.LIPS}, {"Φ": theme.GOOD, "Ψ": theme.TEXT}
        titles = "Signal reliability, with the speech shaded", "The voice's share of the weight, against the lips'"
        self.curves: dict[str, pg.PlotDataItem] = {}
        self._plots, self._speech = [], []
        for row, (title, key) in enumerate(zip(titles, keys, strict=True)):
            legend = "".join(
                f"&nbsp;&nbsp; <span style='color:{colour}'>━ {name}</span>" for name, colour in key.items()
            )
            plot = canvas.addPlot(row=row, col=0)
            plot.setTitle(title + legend, color=theme.MUTED, size="10pt", justify="left")
            plot.setYRange(0, 1)
            plot.setMouseEnabled(False, False)
            plot.setMenuEnabled(False)
            plot.hideButtons()
            plot.getAxis("left").setTicks([[(0, "0"), (0.5, "½"), (1, "1")]])
            speech = pg.LinearRegionItem(movable=False, brush=pg.mkBrush(255, 255, 255, 14), pen=pg.mkPen(None))
            plot.addItem(speech)
            self.curves |= {name: plot.plot(pen=pg.mkPen(colour, width=2)) for name, colour in key.items()}
            self._plots.append(plot)
            self._speech.append(speech)
        self._plots[1].setLabel("bottom", "seconds")
        layout = theme.column(canvas)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def show_trace(self, trace: Trace) -> None:
        for name, values in (("face", trace.face), ("voice", trace.voice), ("lips", trace.lips)):
            self.curves[name].setData(np.array(trace.t_s), np.array(values))
        joined = np.diff(trace.weight_t_s, append=np.inf) < _GAP_S
        for name, values in (("Φ", trace.phi_audio), ("Ψ", trace.psi_audio)):
            self.curves[name].setData(np.array(trace.weight_t_s), np.array(values), connect=joined)
        for plot, speech in zip(self._plots, self._speech, strict=True):
            plot.setXRange(0, max(trace.t_s, default=1), padding=0.01)
            speech.setRegion(trace.speech_s or (0, 0))
