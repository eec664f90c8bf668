"""What a running door does beside its controller: syncing, looking for trouble, and retention.

None of it touches the lock. Each job has a thread, so one that waits for the shared database holds up no other.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert
from kiosk.door import health
from kiosk.door.clock import LATEST_TIME, doubt
from kiosk.door.health import DEVICE_TROUBLE, DOOR_TROUBLES, Trouble
from kiosk.door.service import DoorService
from kiosk.runtime.pulse import SIGNAL, Pulse
from kiosk.store import notes
from kiosk.store.integrity import damage
from kiosk.store.retention import LONGEST_STEP, enforce_retention
from kiosk.store.store import Store
from kiosk.store.transaction import LAST

KEPT_PULSES = 300
_PUBLISHED_PULSES = 60
_PULSE_EVERY_S, _SYNC_EVERY_S, _LOOK_EVERY_S, _SCRUB_EVERY_S, _TIDY_EVERY_S = 0.1, 0.5, 5, 60, 3600
_DAMAGE_SOUGHT_AFTER_S = 60
_DEAD_AFTER = timedelta(seconds=10)
_ALERT_AGAIN_AFTER = timedelta(days=1)
_log = logging.getLogger(__name__)


class Supervisor:
    """The window reads the public attributes whenever it paints."""

    def __init__(
        self,
        store: Store,
        door: DoorService,
        device_problems: Callable[[], Sequence[str]] = list,
        pulse: Callable[[], Pulse | None] = lambda: None,
    ) -> None:
        self.pulses: tuple[Pulse, ...] = ()  # the latest last
        self.site = store.directory()
        self._store, self._door, self._device_problems, self._pulse = store, door, device_problems, pulse
        self._started_at = door.clock().wall
        self._of_this_door: list[Trouble] = []
        self._of_other_doors: list[Trouble] = []
        self._raised: set[Alert] = set()
        self._failing_since: datetime | None = None
        self._published_s = 0.0
        self._retention_step = LONGEST_STEP
        self._damage: list[Trouble] = []
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    @property
    def troubles(self) -> list[Trouble]:
        return [*self._of_this_door, *self._of_other_doors]

    def start(self) -> None:
        jobs: dict[str, tuple[Callable[[], object], float]] = {
            "sync": (self._store.sync, _SYNC_EVERY_S),
            "directory": (self._read_directory, _SYNC_EVERY_S),
            "pulse": (self._take_pulse, _PULSE_EVERY_S),
            "feed": (self._publish_pulses, _SYNC_EVERY_S),
            "door's health": (self.check_this_door, _LOOK_EVERY_S),
            "site's health": (self.check_the_site, _LOOK_EVERY_S),
            "scrub": (self._store.scrub, _SCRUB_EVERY_S),
            "integrity": (self._look_for_damage, _TIDY_EVERY_S),
            "retention": (self._tidy, _TIDY_EVERY_S),
        }
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name=name, daemon=True) for name, job in jobs.items()
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(timeout=5)

    def check_this_door(self) -> None:
        """Raise an alert as its trouble begins. This needs no network."""
        store, now = self._store, self._door.clock().wall
        found, dead_devices = health.local_troubles(store, now, self._started_at), self._dead_devices(now)
        found += self._damage
        if dead_devices:
            found.append(Trouble(dead_devices, Alert.DEAD_DEVICE))
        if failure := self._door.view.write_failure:
            found.append(Trouble(f"Nothing can be logged, so nobody is let in: {failure}", Alert.FULL_DISK))
        self._of_this_door = found
        own = {trouble.alert: trouble for trouble in reversed(found) if trouble.alert and not trouble.shared_key}
        for alert in own.keys() - self._raised:
            self._door.alert(alert, own[alert].words)
        self._raised = set(own)
        if store.journal.read(DEVICE_TROUBLE) != dead_devices:
            store.journal.write(values={DEVICE_TROUBLE: dead_devices})

    def check_the_site(self) -> None:
        """Exchange troubles with the other machines, and raise the alerts that only one of them should."""
        store = self._store
        if store.trouble:
            self._of_other_doors = []
            return
        if store.is_shared:
            notes.publish(store, DOOR_TROUBLES, [t.words for t in self._of_this_door if not t.shared_key])
            self._of_other_doors = health.other_doors_troubles(store)
        for trouble in self.troubles:
            if trouble.alert and trouble.shared_key and self._claim_alert(trouble.shared_key):
                self._door.alert(trouble.alert, trouble.words)

    def _dead_devices(self, now: datetime) -> str | None:
        if not (problems := self._device_problems()):
            self._failing_since = None
            return None
        self._failing_since = self._failing_since or now
        return " ".join(problems) if abs(now - self._failing_since) >= _DEAD_AFTER else None

    def _claim_alert(self, key: str) -> bool:
        """Whether it falls to this machine to raise that alert, which the site does once a day."""
        name, now = f"alert on {key}", self._door.clock().wall
        last = self._store.get(LAST, name)
        if last and abs(now - last) < _ALERT_AGAIN_AFTER:
            return False
        with self._store.change(None) as change:
            if claimed := change.records.get(LAST, name) == last:
                change.records.put(LAST, name, now)
        return claimed

    def _read_directory(self) -> None:
        self.site = self._store.directory()

    def _take_pulse(self) -> None:
        if pulse := self._pulse():
            self.pulses = (*self.pulses[1 - KEPT_PULSES :], pulse)

    def _publish_pulses(self) -> None:
        """For the other machines of a shared site: seldom, while nobody is there."""
        store, recent, now_s = self._store, self.pulses[-_PUBLISHED_PULSES:], self._door.clock().monotonic_s
        due = any(pulse.face or pulse.voice for pulse in recent) or now_s - self._published_s > _LOOK_EVERY_S
        if recent and due and store.is_shared and not store.trouble:
            self._published_s = now_s
            notes.publish(store, SIGNAL, list(recent))

    def _tidy(self) -> None:
        """After the first run, retention moves on at twice the pace of real time at most, whatever the clock says."""
        store, now = self._store, self._door.clock().wall
        if not doubt(store, store.journal.read(LATEST_TIME), now):
            step, self._retention_step = self._retention_step, timedelta(seconds=2 * _TIDY_EVERY_S)
            enforce_retention(store, now, longest_step=step)

    def _look_for_damage(self) -> None:
        """It reads the whole database, so it leaves the app's start alone."""
        if not self._stop.wait(_DAMAGE_SOUGHT_AFTER_S):
            self._damage = [Trouble(words, Alert.DAMAGED_DATA) for words in damage(self._store)]

    def _repeat(self, job: Callable[[], object], every_s: float) -> None:
        said = None
        while True:
            try:
                job()
            except KioskError as error:
                if str(error) != said:
                    _log.error("%s", said := str(error))
            except Exception:
                _log.exception("unexpected error")
            if self._stop.wait(every_s):
                return
