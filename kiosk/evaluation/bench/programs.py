"""Kiosk as a program of its own: the app's start, rest and memory, and whole commands."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np
import psutil

from kiosk.demo.acting import phrases
from kiosk.domain.errors import KioskError
from kiosk.domain.settings import Settings
from kiosk.domain.signals import VIDEO_FPS
from kiosk.evaluation.bench.measure import Figures, median_ms, ms, resident_mb
from kiosk.files.sheets import write_csv

_KIOSK = (sys.executable, "-m", "kiosk")
_SETTLES_S, _RESTS_S = 7, 8


def the_app(settings: Settings) -> Figures:
    """Its camera is an empty room, streamed over the loopback. It tells of its start as it would tell systemd."""
    address = settings.home / "notify"
    environment = {"QT_QPA_PLATFORM": "offscreen", **_environment(settings), "NOTIFY_SOCKET": str(address)}
    with _empty_room() as camera, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(address))
        notices.settimeout(60)
        started_s, times_s = time.perf_counter(), dict[bytes, float]()
        app = psutil.Popen([*_KIOSK, "--camera", camera, "--microphone", phrases("ada")[0]], env=environment)
        try:
            while b"STATUS=Ready" not in times_s:
                for line in notices.recv(999).splitlines():
                    times_s.setdefault(line, time.perf_counter() - started_s)
            time.sleep(_SETTLES_S)
            figures: Figures = {"idle_cpu_percent": app.cpu_percent(_RESTS_S), "memory_mb": resident_mb(app.pid)}
        finally:
            app.terminate()
            app.wait()
            address.unlink()
    return {"window_s": times_s[b"READY=1"], "ready_s": times_s[b"STATUS=Ready"], **figures}


def commands(settings: Settings, clip: Path, folder: Path, people: int) -> Figures:
    """In seconds. The import and the evaluation have sites of their own."""

    def run(*arguments: object, home: Path = settings.home) -> None:
        environment = _environment(settings) | {"KIOSK_HOME": str(home), "KIOSK_BACKUP_PASSPHRASE": "for the benchmark"}
        done = subprocess.run([*_KIOSK, *map(str, arguments)], env=environment, capture_output=True, text=True)
        if done.returncode > 1:
            raise KioskError(f"kiosk {arguments[0]} failed: {done.stderr.strip()}")

    write_csv(folder / "staff.csv", ["number", "name"], [[n, f"Synthetic {n}"] for n in range(1, people + 1)])
    clips = [[str(path), name, "hello"] for name in ("ada", "ben", "stranger") for path in phrases(name)]
    write_csv(folder / "clips.csv", ["path", "person", "phrase"], clips)
    times_ms = {
        "help": median_ms(lambda: run("--help"), 5),
        "identify_1": ms(lambda: run("identify", clip)),
        "identify_100": ms(lambda: run("identify", *[clip] * 100)),
        "people_list": ms(lambda: run("people", "list")),
        "import": ms(lambda: run("people", "import", folder / "staff.csv", home=folder / "imported")),
        "log_export": ms(lambda: run("log", "export", folder / "log.csv")),
        "backup": ms(lambda: run("backup", folder / "backup")),
        f"evaluate_{len(clips)}": ms(lambda: run("evaluate", folder / "clips.csv", "--phrase", home=folder / "study")),
    }
    return {f"{name}_s": took / 1000 for name, took in times_ms.items()}


def _environment(settings: Settings) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("KIOSK_")}
    return others | {"KIOSK_HOME": str(settings.home), "KIOSK_MODELS": str(settings.models or "")}


@contextmanager
def _empty_room() -> Iterator[str]:
    rng, wall = np.random.default_rng(0), np.linspace(80, 170, 640)[None, :, None]
    pictures = [
        cv2.imencode(".jpg", rng.normal(wall, 3, (480, 640, 3)).astype(np.uint8))[1].tobytes() for _ in range(5)
    ]

    class CameraHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
            with suppress(ConnectionError):
                for picture in pictures * 1000:
                    self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + picture + b"\r\n")
                    time.sleep(1 / VIDEO_FPS)

    with HTTPServer(("127.0.0.1", 0), CameraHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
