"""A scheduled unlock. It is a chain of short unlocks that overlap, so a door whose program has died locks by itself."""

from kiosk.domain.events import Event, Kind
from kiosk.door.clock import Clock, Moment
from kiosk.door.lock import Lock
from kiosk.door.memory import Memory
from kiosk.door.rules import Situation

_UNLOCK_S, _RENEWED_AFTER_S = 30, 20


class OpenHours:
    def __init__(self, lock: Lock, memory: Memory, clock: Clock) -> None:
        self._lock, self._memory, self._clock = lock, memory, clock
        self._renewed_at: Moment | None = None

    @property
    def has_begun(self) -> bool:
        return self._renewed_at is not None

    def hold(self, situation: Situation) -> None:
        """Begin the unlock, or renew it when it is due or a relay has come back from a fault."""
        now, last = self._clock(), self._renewed_at
        if last is None or now.seconds_since(last) >= _RENEWED_AFTER_S or self._lock.has_dropped(situation):
            log = [] if last else [Event(Kind.SYSTEM, "open hours begin", situation.number, at=now.wall)]
            self._lock.unlock(situation, situation.locks, situation.message("unlock", now.wall, _UNLOCK_S), now, log)
            self._renewed_at = now

    def end(self, situation: Situation) -> bool:
        """Whether there was one to end. The caller then releases the lock."""
        had_begun, self._renewed_at = self.has_begun, None
        if had_begun:
            self._memory.note(Event(Kind.SYSTEM, "open hours end", situation.number, at=situation.now))
        return had_begun
