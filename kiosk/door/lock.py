"""This door's lock: unlocking it, and seeing to it that every unlock ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from kiosk.domain.events import Event
from kiosk.domain.outputs import UNLOCK_WITHIN_S, Alert, Means, Message, Output
from kiosk.door.alerts import SEND_WITHIN_S, Alerts
from kiosk.door.clock import Clock, Moment
from kiosk.door.deliveries import Deliveries
from kiosk.door.events import OutputReported
from kiosk.door.memory import Memory
from kiosk.door.rules import Situation
from kiosk.store.transaction import OUTPUT, RecordKind

RELAYS_ON = RecordKind(
    "relays on", list[str]
)  # by name: written before a relay is switched on, and until it reports off
RELAYS_STUCK = RecordKind("relays stuck", list[str])  # those of them that should be off, or cannot be reached
_RELEASED_WITHIN_S = 3


@dataclass(frozen=True)
class _Command:
    """The latest that a relay was given. An earlier one's report says nothing of how the relay stands now."""

    message_id: str
    off_by_s: float


class Lock:
    def __init__(self, deliveries: Deliveries, alerts: Alerts, memory: Memory, clock: Clock, at: Situation) -> None:
        self._deliveries, self._alerts, self._memory, self._clock = deliveries, alerts, memory, clock
        self._latest: dict[str, _Command] = {}
        self._known: set[Output] = set()
        memory.load(RELAYS_ON, [], if_damaged=[relay.name for relay in relays_among(at.locks)])
        memory.load(RELAYS_STUCK, [], if_damaged=[])

    @property
    def is_on(self) -> bool:
        """Whether a relay is on that can still be expected to go off."""
        return bool(set(self._memory[RELAYS_ON]) - set(self._memory[RELAYS_STUCK]))

    def has_dropped(self, situation: Situation) -> bool:
        """Whether a relay is off though it works."""
        off = [relay for relay in relays_among(situation.locks) if relay.name not in self._memory[RELAYS_ON]]
        return not all(map(self._deliveries.is_failing, off))

    def take_charge(self, situation: Situation, of_every_relay: bool) -> None:
        """Release each relay that is new to this program: a power cut that spared the relay may have left it on.

        Without `of_every_relay`, only those that are known to have been on.
        """
        relays = relays_among(situation.locks)
        new = [relay for relay in relays if relay not in self._known]
        self._known = set(relays)
        self._release(situation, [relay for relay in new if of_every_relay or relay.name in self._memory[RELAYS_ON]])

    def unlock(
        self, situation: Situation, outputs: Sequence[Output], message: Message, cause: Moment, log: Sequence[Event]
    ) -> None:
        """Write `log`, and only then send the message. Raises, and sends nothing, if that cannot be written."""
        memory, relays = self._memory, relays_among(outputs)
        were_on = memory[RELAYS_ON]
        memory[RELAYS_ON] = sorted({*were_on, *(relay.name for relay in relays)})
        try:
            if log or memory[RELAYS_ON] != were_on:
                memory.commit(log)
        except Exception:
            memory[RELAYS_ON] = were_on
            raise
        now = self._clock()
        deadline_s = now.monotonic_s + UNLOCK_WITHIN_S - now.seconds_since(cause)
        for relay in relays:
            earlier = self._latest.get(relay.name) if relay.name in were_on else None
            off_by_s = max(deadline_s + message.seconds, earlier.off_by_s if earlier else 0)
            self._latest[relay.name] = _Command(message.id, off_by_s)
        self._deliveries.send(outputs, message, deadline_s)

    def release(self, situation: Situation) -> None:
        """Relays alone: a script or a server might take any message for an unlock, and their time runs out anyway."""
        self._release(situation, relays_among(situation.locks))

    def on_report(self, report: OutputReported) -> None:
        name = report.output.name
        latest = self._latest.get(name)
        if name not in self._memory[RELAYS_ON] or latest is None or latest.message_id != report.message_id:
            return
        if not report.may_be_on:
            self._forget(name)
        elif report.failure:
            self._give_alarm(name, report.failure)
        else:  # it has taken a new unlock, so it is within reach again
            self._strike_off(RELAYS_STUCK, name)

    def check_released(self, situation: Situation) -> None:
        """Raise the alert for a relay that has not reported off in time. One that was removed is then forgotten."""
        now_s, site = self._clock().monotonic_s, situation.site
        for name in self._memory[RELAYS_ON]:
            latest = self._latest.get(name)
            if latest is None or now_s > latest.off_by_s + _RELEASED_WITHIN_S:
                self._give_alarm(name, "it has not confirmed its release")
                if not (situation.shut or site.get(OUTPUT, name) or site.is_damaged(OUTPUT, name)):
                    self._forget(name)

    def _release(self, situation: Situation, relays: Sequence[Output]) -> None:
        now = self._clock()
        message = situation.message("release", now.wall)
        self._latest |= {relay.name: _Command(message.id, now.monotonic_s) for relay in relays}
        self._deliveries.send(relays, message, now.monotonic_s + SEND_WITHIN_S)

    def _give_alarm(self, name: str, cause: str) -> None:
        if name not in self._memory[RELAYS_STUCK]:
            self._memory[RELAYS_STUCK] = [*self._memory[RELAYS_STUCK], name]
            self._alerts.send(Alert.STUCK_LOCK, f"The door may still be unlocked. {name}: {cause}")

    def _forget(self, name: str) -> None:
        self._strike_off(RELAYS_ON, name)
        self._strike_off(RELAYS_STUCK, name)

    def _strike_off(self, kind: RecordKind[list[str]], name: str) -> None:
        self._memory[kind] = [other for other in self._memory[kind] if other != name]


def relays_among(outputs: Sequence[Output]) -> list[Output]:
    return [output for output in outputs if output.means is Means.RELAY]
