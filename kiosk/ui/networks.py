"""The offer of the two networks: download them, take them from a folder, or go on without."""

import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from kiosk.domain.errors import CancelledError, KioskError
from kiosk.files.settings import save_setting
from kiosk.models.network_files import copy_networks, download_mb, download_networks
from kiosk.ui import theme
from kiosk.ui.backend import Backend
from kiosk.ui.bridge import Worker
from kiosk.ui.theme import Tone

_WIDTH_PX = 620


class NetworksPage(QWidget):
    finished = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._worker = Worker("download")
        self._stop = threading.Event()
        self._bytes = 0, 0
        self.download = theme.button(f"Download ({download_mb()} MB)", primary=True)
        self.folder, self.without = theme.button("Use a folder…"), theme.button("Go on without")
        self.cancel = theme.button("Cancel")
        self.progress, self.message = QProgressBar(textVisible=False), theme.label()
        self.progress.setAccessibleName("Download")
        why = (
            "Two neural networks, one for faces and one for voices, make the door much harder to fool, and keep it "
            "working in poor light and noise. Add them before anyone enrols."
        )
        whence = (
            "They come from Intel's Open Model Zoo and from Hugging Face, under the Apache 2.0 licence. Each file is "
            "checked against its published hash. Nothing about you or this site is sent."
        )
        card = theme.card(
            theme.column(
                theme.label("Add the networks", "headline"),
                theme.label(why),
                theme.label(whence, "muted"),
                self.progress,
                self.message,
                theme.row(self.download, self.folder, self.without, self.cancel),
                spacing=16,
            )
        )
        card.setFixedWidth(_WIDTH_PX)
        self.setLayout(theme.column(None, theme.row(None, card, None), None))
        self.download.clicked.connect(self._download)
        self.folder.clicked.connect(self._choose_folder)
        self.without.clicked.connect(self._decline)
        self.cancel.clicked.connect(self._cancel)
        backend.tick.connect(self._show_progress)
        self._set_busy(False)

    def stop(self) -> None:
        self._stop.set()
        self._worker.close()

    def _download(self) -> None:
        settings, stop = self._backend.site.settings, threading.Event()
        self._stop, self._bytes = stop, (0, 0)

        def progress(done: int, total: int) -> None:
            if stop.is_set():
                raise CancelledError
            self._bytes = done, total

        self._install(lambda: download_networks(settings.networks_folder, settings.models_mirror, progress))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder that holds the networks"):
            self._stop, self._bytes = threading.Event(), (0, 0)
            self._install(lambda: copy_networks(Path(folder), self._backend.site.settings.networks_folder))

    def _install(self, job: Callable[[], None]) -> None:
        self._set_busy(True)
        stop = self._stop
        self._worker.run(job, self._installed, lambda error: None if stop.is_set() else self._fail(error))

    def _installed(self, _: object) -> None:
        self._set_busy(False)
        if self._backend.operator:
            self._backend.note("install networks")
        self._backend.restart()
        self.finished.emit()

    def _decline(self) -> None:
        home = self._backend.site.settings.home
        self._backend.quick.run(lambda: save_setting(home, "offer_networks", False), self._declined, self._declined)

    def _declined(self, _: object) -> None:
        """Go on without the networks. If that choice could not be saved, the offer comes again next time."""
        self.finished.emit()

    def _cancel(self) -> None:
        self._stop.set()
        self._set_busy(False)

    def _fail(self, error: KioskError) -> None:
        self._set_busy(False)
        self.message.setText(f"{error}.")
        theme.tint(self.message, Tone.BAD)
        self.message.show()

    def _set_busy(self, busy: bool) -> None:
        for choice in (self.download, self.folder, self.without):
            choice.setVisible(not busy)
        for part in (self.progress, self.message, self.cancel):
            part.setVisible(busy)
        theme.tint(self.message, Tone.MUTED)
        (self.cancel if busy else self.download).setFocus()

    def _show_progress(self) -> None:
        if self.progress.isVisible():
            done, total = self._bytes
            self.progress.setMaximum(total)
            self.progress.setValue(done)
            self.message.setText(f"{done / 1e6:.1f} of {total / 1e6:.1f} MB" if total else "Starting…")
