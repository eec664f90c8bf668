"""What a running kiosk does with nobody there: syncing, open hours, alerts and retention."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from kiosk.access.rules import stands_open
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import Alert
from kiosk.engine.feed import Pulse, publish
from kiosk.engine.health import Trouble, troubles
from kiosk.engine.office.retention import enforce_retention
from kiosk.engine.site import Site
from kiosk.store.transaction import LAST

_SYNC_EVERY_S = 0.5
_LOOK_EVERY_S = 5
_PULSE_EVERY_S, KEPT_PULSES, _PUBLISHED_PULSES = 0.1, 300, 60
_TIDY_EVERY_S = 3600
_DEAD_AFTER = timedelta(seconds=10)
_ALERT_AGAIN_AFTER = timedelta(days=1)
# Open hours are unlocks that overlap, so a door whose program has died locks by itself.
_LEASE_S, _RENEWED_AFTER = 30, timedelta(seconds=20)
_log = logging.getLogger(__name__)


class Watch:
    """The window reads the public attributes whenever it paints."""

    def __init__(
        self, site: Site, device_problems: Callable[[], Sequence[str]], pulse: Callable[[], Pulse | None] = lambda: None
    ) -> None:
        self.pulses: tuple[Pulse, ...] = ()  # the latest last
        self.troubles: list[Trouble] = []
        self.shut: Reason | None = None  # why nobody is let in
        self.stands_open = False
        self.paused_s = 0.0
        self.site, self.door = site.doorway.site(), site.doorway.door
        self._site, self._device_problems, self._pulse = site, device_problems, pulse
        self._published_s = 0.0
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._leased_at: datetime | None = None
        self._failing_since: datetime | None = None
        self._raised: set[object] = set()

    def start(self) -> None:
        """Each job has a thread, so that a slow database cannot hold up the lock."""
        self._site.doorway.release()  # one may have been left on by a power cut that spared the relay
        jobs: dict[str, tuple[Callable[[datetime], object], float]] = {
            "sync": (lambda _: self._site.store.sync(), _SYNC_EVERY_S),
            "lock": (self.tend_lock, _SYNC_EVERY_S),
            "pulse": (self._feel, _PULSE_EVERY_S),
            "feed": (self._publish, _SYNC_EVERY_S),
            "alerts": (self.look_around, _LOOK_EVERY_S),
            "retention": (lambda now: enforce_retention(self._site.store, now), _TIDY_EVERY_S),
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
        if self.stands_open:
            for sent in self._site.doorway.release():
                sent.result()

    def tend_lock(self, now: datetime) -> None:
        doorway = self._site.doorway
        site, was_shut = doorway.site(), self.shut
        self.site, self.door = site, doorway.door
        self.shut, self.paused_s = doorway.out_of_service(now), doorway.paused_s(now)
        doorway.release_removed()
        is_open = not self.shut and stands_open(site, self.door, now)
        closing = self.stands_open and not is_open
        if closing or (self.shut and not was_shut and self.shut is not Reason.DESK):
            self.stands_open, self._leased_at = False, None
            doorway.release()
        if closing or (is_open and not self.stands_open):
            self._site.log.add(
                Event(Kind.SYSTEM, "open hours begin" if is_open else "open hours end", self._site.store.door)
            )
            self.stands_open = is_open
        if is_open and (self._leased_at is None or abs(now - self._leased_at) >= _RENEWED_AFTER):
            self._leased_at = now
            doorway.open_for(_LEASE_S)

    def look_around(self, now: datetime) -> None:
        """An alert is raised when its trouble begins."""
        problems = self._device_problems()
        self._failing_since = (self._failing_since or now) if problems else None
        dead = self._failing_since is not None and now - self._failing_since >= _DEAD_AFTER
        self.troubles = [*troubles(self._site, now), *[Trouble(" ".join(problems), Alert.DEAD_DEVICE)] * dead]
        present = {(trouble.alert, trouble.shared_key): trouble for trouble in self.troubles if trouble.alert}
        for (alert, shared_key), trouble in present.items():
            if self._claim(shared_key, now) if shared_key else (alert, None) not in self._raised:
                self._site.doorway.alert(alert, trouble.words)
        self._raised = set(present)
        self._site.doorway.resend_alerts(now)

    def _feel(self, _: datetime) -> None:
        if pulse := self._pulse():
            self.pulses = (*self.pulses[1 - KEPT_PULSES :], pulse)

    def _publish(self, now: datetime) -> None:
        """For the other machines of a shared site: seldom, while nobody is there."""
        store, recent = self._site.store, self.pulses[-_PUBLISHED_PULSES:]
        due = (
            any(pulse.face or pulse.voice for pulse in recent)
            or abs(now.timestamp() - self._published_s) > _LOOK_EVERY_S
        )
        if recent and due and store.master.is_shared and not store.trouble:
            self._published_s = now.timestamp()
            publish(store, recent)

    def _claim(self, key: str, now: datetime) -> bool:
        """For the whole site, once a day."""
        store, name = self._site.store, f"alert on {key}"
        with store.copy.read() as transaction:
            last = transaction.get(LAST, name)
        if store.trouble or (last and now - last < _ALERT_AGAIN_AFTER):
            return False
        try:
            with store.change(None) as change:
                if claimed := change.records.get(LAST, name) == last:
                    change.records.put(LAST, name, now)
        except KioskError:  # a full disk, or a door that is cut off, has an alert of its own
            return False
        return claimed

    def _repeat(self, job: Callable[[datetime], object], every_s: float) -> None:
        said = None
        while True:
            try:
                job(datetime.now(UTC))
            except KioskError as error:
                if str(error) != said:
                    _log.error("%s", said := str(error))
            except Exception:
                _log.exception("unexpected error")
            if self._stop.wait(every_s):
                return
