"""A door's signal as it comes. It names nobody, so it may stay on a second screen with no operator signed in."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from kiosk.domain.access import Role
from kiosk.runtime.pulse import SIGNAL, Pulse
from kiosk.runtime.supervisor import KEPT_PULSES
from kiosk.store.notes import published
from kiosk.store.transaction import DOOR
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.dashboard.chart import MODALITIES, WEIGHTS, Chart
from kiosk.ui.theme import Tone

_SHOWN_S = 20
_EVERY_MS, _FETCH_EVERY_S = 150, 0.5
_SILENT_AFTER_S = 15
_SNR_KEPT_PULSES = 30


class LiveView(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._remote: Sequence[Pulse] = []
        self._fetched_s = self._heard_s = 0.0
        self.door = QComboBox()
        self.door.setAccessibleName("Door")
        self.pop_out = theme.button("On a second screen", small=True)
        self.figures = {name: theme.label("", "heading", wrap=False) for name in ("SNR", "Light", "Frame rate", "Lost")}
        self.reliability = Chart("Signal reliability", MODALITIES)
        self.weights = Chart("How much each moment counts", WEIGHTS)
        self.room = Chart("The room", {"light, % of full": Tone.FACE, "SNR, dB": Tone.VOICE}, top=100)
        self._charts = self.reliability, self.weights, self.room
        for chart in self._charts:
            chart.ticks({-s: f"{s} s ago" if s else "now" for s in range(0, _SHOWN_S, 5)}, -_SHOWN_S, 0.5)
        tiles = (theme.column(theme.label(n, "caption", wrap=False), f, spacing=0) for n, f in self.figures.items())
        top = theme.row(self.door, *tiles, None, self.pop_out, spacing=22)
        self.setLayout(
            theme.page(theme.card(theme.column(top, theme.scrolled(theme.framed(theme.column(*self._charts))))))
        )
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._draw)
        self.door.currentIndexChanged.connect(lambda: setattr(self, "_remote", []))

    def showEvent(self, event: QShowEvent) -> None:
        chosen = self.door.currentData() or self._backend.site.store.door
        self.door.clear()
        for door in self._backend.supervisor.site.all(DOOR):
            if not door.revoked and (door.role is not Role.DESK or door.number == self._backend.site.store.door):
                self.door.addItem(door.name, door.number)
        self.door.setCurrentIndex(max(self.door.findData(chosen), 0))
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _draw(self) -> None:
        pulses = self._pulses()
        ago_s = [pulse.at_s - pulses[-1].at_s for pulse in pulses]
        for name in MODALITIES:
            self.reliability.line(name, ago_s, [getattr(pulse, name) for pulse in pulses])
        self.weights.line("face", ago_s, [pulse.face_weight for pulse in pulses])
        self.weights.line("voice", ago_s, [pulse.voice_weight for pulse in pulses])
        self.room.line("light, % of full", ago_s, [pulse.light / 2.55 for pulse in pulses])
        self.room.line("SNR, dB", ago_s, [pulse.snr_db for pulse in pulses])
        words = ["none", "none", "no signal", "none"]
        if pulses:
            last, heard = pulses[-1], [p.snr_db for p in pulses[-_SNR_KEPT_PULSES:] if p.snr_db is not None]
            snr = f"{heard[-1]:.0f} dB" if heard else "no speech"
            words = [snr, f"{last.light / 255:.0%}", f"{last.fps:.0f} fps", str(last.lost)]
        for label, text in zip(self.figures.values(), words, strict=True):
            label.setText(text)

    def _pulses(self) -> Sequence[Pulse]:
        backend, door, now_s = self._backend, self.door.currentData(), time.monotonic()
        if door in (None, backend.site.store.door):
            return backend.supervisor.pulses
        if now_s - self._fetched_s > _FETCH_EVERY_S:
            self._fetched_s = float("inf")  # until it is answered
            backend.office.run(
                lambda: published(backend.site.store, SIGNAL, door) or [],
                lambda new: self._take(door, new),
                lambda _: self._take(door, []),
            )
        return self._remote if now_s - self._heard_s < _SILENT_AFTER_S else []

    def _take(self, door: int, pulses: Sequence[Pulse]) -> None:
        self._fetched_s = time.monotonic()
        if pulses and door == self.door.currentData() and pulses[-1:] != self._remote[-1:]:
            earlier = (pulse for pulse in self._remote if pulse.at_s < pulses[0].at_s)
            self._remote, self._heard_s = [*earlier, *pulses][-KEPT_PULSES:], self._fetched_s
