"""One attempt: why it went as it did."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QFileDialog, QGridLayout, QWidget

from kiosk.admin import explanation
from kiosk.decision.checks import CHECKS
from kiosk.domain.errors import KioskError
from kiosk.files.private import write_private
from kiosk.store.log import LoggedAttempt
from kiosk.store.transaction import DOOR
from kiosk.text.wording import who
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.cascade import CascadePath, VoteTable
from kiosk.ui.dashboard.chart import AUDIO_SHARES, MODALITIES, WEIGHTS, Chart
from kiosk.ui.theme import Tone

_GAP_S = 0.15  # weights further apart than this have a pause between them, and no line
_CHECKS_ACROSS = 3


class AttemptView(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.attempt: LoggedAttempt | None = None
        self._names: Mapping[int, str] = {}
        self.summary, self.facts = theme.label(role="heading"), theme.label(role="caption")
        self.reliability = Chart("Signal reliability, with the speech shaded", MODALITIES)
        self.weights = Chart("How much each moment counted, by seconds", WEIGHTS)
        self.shares = Chart("The voice's share of the weight, by seconds", AUDIO_SHARES)
        self._charts = self.reliability, self.weights, self.shares
        self.path, self.votes = CascadePath(), VoteTable()
        self.checks = [theme.label(role="caption") for _ in CHECKS]
        grid = QGridLayout()
        for index, check in enumerate(self.checks):
            grid.addWidget(check, *divmod(index, _CHECKS_ACROSS))
            grid.setColumnStretch(index % _CHECKS_ACROSS, 1)
        for chart in self._charts:
            chart.setFixedHeight(128)
        parts = self.summary, self.facts, *self._charts, self.path, grid, self.votes
        self._sheet = theme.framed(theme.column(*parts, None, spacing=8), "sheet")
        self.exports = {kind: theme.button(kind.upper(), small=True) for kind in ("png", "csv", "json")}
        for kind, button in self.exports.items():
            button.setAccessibleName(f"Export as {kind.upper()}")
            button.clicked.connect(partial(self._export, kind))
        self.saved = theme.label(role="caption")
        footer = theme.row(self.saved, theme.label("Export", "caption", wrap=False), *self.exports.values(), spacing=6)
        footer.setStretch(0, 1)
        layout = theme.column(theme.card(theme.column(theme.scrolled(self._sheet), footer, spacing=6)))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def show_nothing(self, headline: str, hint: str = "") -> None:
        self.attempt = None
        self.summary.setText(headline)
        theme.tint(self.summary)
        self.facts.setText(hint)
        for part in (*self._charts, self.path, self.votes, *self.checks):
            part.hide()
        for button in self.exports.values():
            button.setEnabled(False)

    def show_attempt(self, attempt: LoggedAttempt, names: Mapping[int, str]) -> None:
        self.attempt, self._names = attempt, names
        decision, trace = attempt.decision, attempt.trace
        self.summary.setText(explanation.sentence(attempt, names))
        theme.tint(self.summary, theme.OUTCOME_TONES[decision.outcome])
        self.facts.setText("  ·  ".join(self._facts(attempt)))
        for name in MODALITIES:
            self.reliability.line(name, trace.t_s, getattr(trace, name))
        for name, weights in (("face", trace.face_weight), ("voice", trace.voice_weight)):
            self.weights.line(name, trace.t_s if weights else (), weights)
        joined = np.diff(trace.weight_t_s, append=np.inf) < _GAP_S
        for name, values in (("Φ", trace.phi_audio), ("Ψ", trace.psi_audio)):
            self.shares.line(name, trace.weight_t_s, values, joined)
        for chart in self._charts:
            chart.plot.setXRange(0, max(trace.t_s, default=1), padding=0.01)
            chart.shade.setRegion(trace.speech_s or (0, 0))
        self.reliability.setVisible(bool(trace.t_s))
        self.weights.setVisible(bool(trace.voice_weight))
        self.shares.setVisible(bool(trace.t_s) and not trace.voice_weight)
        self.path.show_decision(decision, names)
        self.votes.show_decision(decision, names)
        made = explanation.checks(decision)
        for index, label in enumerate(self.checks):
            label.setVisible(index < len(made))
        for label, check in zip(self.checks, made, strict=False):
            label.setText(f"{'✓' if check.passed else '✕'} {check.name}\n{check.measure}".strip())
            label.setToolTip(check.sentence)
            theme.tint(label, Tone.TEXT if check.passed else Tone.BAD)
        self.saved.clear()
        for button in self.exports.values():
            button.setEnabled(True)

    def _facts(self, attempt: LoggedAttempt) -> list[str]:
        decision, trace, door = (
            attempt.decision,
            attempt.trace,
            self._backend.supervisor.site.get(DOOR, attempt.event.door),
        )
        facts = {
            f"{attempt.at.astimezone():%d %B %Y, %H:%M:%S}": True,
            door.name if door else "": door,
            f"Likeliest: {who(decision.candidate, self._names)}": decision.evidence,
            "Lips in sync" if decision.lip_sync else "Lips out of sync": decision.lip_sync is not None,
            f"SNR {trace.snr_db} dB": trace.snr_db is not None,
            f"Light {(trace.light or 0) / 255:.0%}": trace.light is not None,
            "Lost: "
            + ", ".join(f"{count} of {kind}" for kind, count in attempt.detail.drops.items()): attempt.detail.drops,
        }
        return [words for words, known in facts.items() if known]

    def _export(self, kind: str) -> None:
        if (attempt := self.attempt) is None:
            return
        suggested = str(Path.home() / f"attempt-{attempt.event.id}.{kind}")
        chosen = QFileDialog.getSaveFileName(self, "Export the attempt", suggested, f"{kind.upper()} (*.{kind})")[0]
        if not chosen or self._backend.operator is None:
            return
        file, names, picture = Path(chosen), self._names, QBuffer()
        self._sheet.grab().save(picture, "PNG")
        png, site, actor = bytes(picture.data().data()), self._backend.site, self._backend.actor
        writers = {
            "png": lambda: write_private(file, png),
            "csv": lambda: explanation.write_traces(file, attempt),
            "json": lambda: explanation.write_json(file, attempt, names),
        }

        def write() -> None:
            site.note(actor, "export attempt", f"event {attempt.event.id}")
            writers[kind]()

        def failed(error: KioskError) -> None:
            self.saved.setText(theme.sentence(error))

        self._backend.office.run(write, lambda _: self.saved.setText(f"Saved {file.name}"), failed)
