"""What a person at the real window waits for: the door, and the dashboard's views."""

import os
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer, qInstallMessageHandler

from kiosk.admin.operators import add_operator
from kiosk.capture.player import Player
from kiosk.demo.acting import Persona
from kiosk.domain.challenge import Question
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event
from kiosk.domain.settings import Challenge
from kiosk.evaluation.bench.cast import Brisk
from kiosk.evaluation.bench.measure import Figures, ms
from kiosk.runtime.runner import AttemptRunner
from kiosk.store.log import LoggedAttempt
from kiosk.store.site import Site
from kiosk.ui.backend import Backend
from kiosk.ui.theme import application
from kiosk.ui.window import Window

_LIVE_ATTEMPTS = 5
_REACTION_S = 0.1
_PATIENCE_S = 60
_DAYS, _DOORS, _REGULARS = 365, 3, 400


def fill_log(site: Site, count: int) -> None:
    """Copies of the latest attempt, spread over a year, three doors and many people."""
    rng, model, now = np.random.default_rng(0), site.log.latest(1)[0].event, datetime.now(UTC)

    def copy(days_ago: float) -> Event:
        at, who, refused = now - timedelta(days_ago), 1000 + int(rng.integers(_REGULARS)), rng.random() < 0.1
        event = replace(model, at=at, day=at.toordinal(), hour=at.hour, uid=rng.bytes(12), subject=who, member=who)
        event = replace(event, door=1 + int(rng.integers(_DOORS)))
        return replace(event, member=None, outcome="denied") if refused else event

    for batch in np.array_split(np.linspace(_DAYS - 1, 0.01, count), count // 5000 + 1):
        site.log.add_many(list(map(copy, batch.tolist())))


def at_the_window(site: Site, with_digits: bool) -> Figures:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()
    qInstallMessageHandler(lambda *_: None)  # the offscreen platform lists all that it cannot do
    act = Persona("ada").at_door
    player = Player(act(Question("", phrase=True)), lambda question: Brisk(act(question)), _REACTION_S)
    window = Window(Backend(site, lambda door: AttemptRunner(site, door, player.devices)))
    window.show()
    try:
        _until(lambda: window.backend.ready)
        window.admit(add_operator(site.store, "bench", "Bench", secrets.token_hex())[0])
        figures = _views(window)
        if with_digits:
            window.office.dashboard.live.pop_out.click()
            figures |= _door(window)
            site.settings = site.settings.model_copy(update={"challenge": Challenge.ONLY})
            figures["touch_to_unlock_digits_only_s"] = _door(window)["touch_to_unlock_s"]
        return figures
    finally:
        window.close()


def _views(window: Window) -> Figures:
    """From the click until the view has its data and is painted."""
    dashboard, times_ms = window.office.dashboard, dict[str, list[float]]()

    def settle() -> None:
        answered = list[object]()
        window.backend.office.run(lambda: None, answered.append, answered.append)
        _until(lambda: bool(answered))
        window.repaint()

    settle()
    views = {
        "live": dashboard.live,
        "trends": dashboard.trends,
        "what_if": dashboard.what_if,
        "attempts": dashboard.history,
    }
    for name, view in list(views.items()) * 5:
        times_ms.setdefault(name, []).append(ms(lambda: (dashboard.show_view(view), settle())))  # type: ignore[func-returns-value]  # noqa: B023
    return {f"view_{name}_ms": float(np.median(each)) for name, each in times_ms.items()}


def _door(window: Window) -> Figures:
    """With the live view open in a second window."""
    window.pages.setCurrentWidget(window.door)
    attempts, beats_s, rates, waits_s, stalls_s = list[LoggedAttempt](), list[float](), list[float](), [], []
    window.backend.attempted.connect(attempts.append)
    beat = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
    beat.timeout.connect(lambda: beats_s.append(time.perf_counter()))
    beat.start()
    for count in range(1, _LIVE_ATTEMPTS + 1):
        rested_s = time.perf_counter() + 2.5
        _until(lambda: window.door.start.isEnabled() and time.perf_counter() > rested_s)  # noqa: B023
        beats_s[:] = [time.perf_counter()]
        window.door.start.click()
        _until(lambda: len(attempts) == count)  # noqa: B023
        waits_s.append(time.perf_counter() - beats_s[0])
        stalls_s.append(np.diff(beats_s).max())
        rates.append(window.backend.supervisor.pulses[-1].fps)
    beat.stop()
    speech_s = [float(np.ptp(attempt.trace.speech_s or [0])) for attempt in attempts]
    return {
        "live_attempts": len(attempts),
        "live_granted": sum(attempt.decision.person is not None for attempt in attempts),
        "touch_to_unlock_s": float(np.median(waits_s)),
        "beyond_speech_s": float(np.median(np.subtract(waits_s, speech_s))),
        "live_fps": min(rates),
        "live_lost": sum(sum(attempt.detail.drops.values()) for attempt in attempts),
        "longest_stall_ms": 1000 * max(stalls_s),
    }


def _until(has_come: Callable[[], bool]) -> None:
    loop, limit_s = QEventLoop(), time.monotonic() + _PATIENCE_S
    look = QTimer(loop, interval=2)
    look.timeout.connect(lambda: loop.quit() if has_come() or time.monotonic() > limit_s else None)
    look.start()
    loop.exec()
    look.stop()
    if not has_come():
        raise KioskError("the window did not answer in time")
