"""Alerts. Each is sent before anything is written, since a full disk is one of them, and again until it arrives."""

from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import Alert, Message
from kiosk.door.clock import Clock, Moment
from kiosk.door.deliveries import Deliveries
from kiosk.door.events import OutputReported
from kiosk.door.memory import Memory
from kiosk.door.outputs.wiring import safe_alert_outputs
from kiosk.door.rules import Situation
from kiosk.store.transaction import OUTPUT, RecordKind

UNDELIVERED = RecordKind("undelivered alerts", list[tuple[str, Message]])  # each after the name of its output
SEND_WITHIN_S = 10
_AGAIN_AFTER_S = 30
_KEPT_FOR_S = 3 * 24 * 3600
_MOST_KEPT = 200


class Alerts:
    def __init__(self, deliveries: Deliveries, memory: Memory, clock: Clock, situation: Situation) -> None:
        self._deliveries, self._memory, self._clock = deliveries, memory, clock
        self._situation = situation
        self._tried_at: dict[tuple[str, str], Moment] = {}  # by the output's name and the message's id
        memory.load(UNDELIVERED, [], if_damaged=[])

    def follow(self, situation: Situation) -> None:
        self._situation = situation

    def send(self, alert: Alert, detail: str, member: int | None = None) -> None:
        situation, now = self._situation, self._clock()
        message = situation.message(alert.value, now.wall, member=member, detail=detail)
        outputs = safe_alert_outputs(situation.site.all(OUTPUT))
        waiting = [*self._memory[UNDELIVERED], *((output.name, message) for output in outputs)]
        # No flood of other alerts pushes out a call for help.
        self._memory[UNDELIVERED] = sorted(waiting, key=lambda item: item[1].event == Alert.DURESS)[-_MOST_KEPT:]
        self._memory.note(Event(Kind.ALERT, alert.value, situation.number, member, note=detail, at=now.wall))
        self.send_what_is_due()

    def send_what_is_due(self) -> None:
        """Calls for help go first, since an output takes only so many messages at once."""
        now, outputs, tried_at = self._clock(), {output.name: output for output in self._situation.alert_outputs}, {}
        kept = [item for item in self._memory[UNDELIVERED] if (now.wall - item[1].at).total_seconds() < _KEPT_FOR_S]
        for name, message in sorted(kept, key=lambda item: item[1].event != Alert.DURESS):
            last = self._tried_at.get((name, message.id))
            if name in outputs and (last is None or now.seconds_since(last) >= _AGAIN_AFTER_S):
                self._deliveries.send([outputs[name]], message, now.monotonic_s + SEND_WITHIN_S)
                last = now
            if last:
                tried_at[name, message.id] = last
        self._memory[UNDELIVERED], self._tried_at = kept, tried_at

    def on_report(self, report: OutputReported) -> None:
        if report.failure is None and not report.is_follow_up:
            delivered = report.output.name, report.message_id
            waiting = self._memory[UNDELIVERED]
            self._memory[UNDELIVERED] = [
                (name, message) for name, message in waiting if (name, message.id) != delivered
            ]
