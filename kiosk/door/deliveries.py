"""The controller's messages on their way to the outputs: which have arrived, and which outputs are failing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from kiosk.domain.events import Event, Kind
from kiosk.domain.outputs import Means, Message, Output
from kiosk.door.clock import Clock
from kiosk.door.events import OutputReported
from kiosk.door.memory import Memory
from kiosk.store.transaction import RecordKind

Done: TypeAlias = Callable[[str | None], object]  # is told why a delivery failed, or None

FAILURES = RecordKind("output failures", dict[str, str])  # by the output's name, for as long as they last
ANSWER_WITHIN_S = 5  # after a message's deadline
_COMMAND_STARTS_WITHIN_S = 1  # an unlock's command may run for as long as the unlock lasts


class Outputs(Protocol):
    """No call waits. The outcome of each message comes back to the controller as an `OutputReported`."""

    def send(self, output: Output, message: Message, deadline_s: float) -> None: ...

    def keep_only(self, outputs: Collection[Output]) -> None: ...


@dataclass
class _Awaited:
    unanswered: dict[str, Output]
    still_needed: int  # successes
    sent_s: float
    give_up_s: float
    is_unlock: bool
    done: Done
    failures: list[str] = field(default_factory=list)


class Deliveries:
    def __init__(self, outputs: Outputs, memory: Memory, clock: Clock) -> None:
        self._outputs, self._memory, self._clock = outputs, memory, clock
        self._awaited: dict[str, _Awaited] = {}
        memory.load(FAILURES, {}, if_damaged={})

    @property
    def is_waiting(self) -> bool:
        return bool(self._awaited)

    def is_failing(self, output: Output) -> bool:
        return output.name in self._memory[FAILURES]

    def follow(self, outputs: Collection[Output]) -> None:
        """These are the site's outputs now. A relay that is no longer one of them is released."""
        self._outputs.keep_only(outputs)
        names = {output.name for output in outputs}
        self._memory[FAILURES] = {name: cause for name, cause in self._memory[FAILURES].items() if name in names}

    def send(self, outputs: Sequence[Output], message: Message, deadline_s: float) -> None:
        """There is one try, and none after the deadline."""
        for output in outputs:
            self._outputs.send(output, message, deadline_s)

    def await_answers(
        self, outputs: Sequence[Output], message: Message, needed: int, give_up_s: float, done: Done
    ) -> None:
        """Call `done` once: when `needed` of these outputs have taken the message, or when that can no longer be."""
        unanswered, now_s = {output.name: output for output in outputs}, self._clock().monotonic_s
        self._awaited[message.id] = _Awaited(unanswered, needed, now_s, give_up_s, message.is_unlock, done)

    def on_report(self, report: OutputReported, door: int) -> bool:
        """Whether the output has just begun to fail."""
        name, failures = report.output.name, self._memory[FAILURES]
        if failures.get(name) != report.failure:
            others = {other: cause for other, cause in failures.items() if other != name}
            self._memory[FAILURES] = (others | {name: report.failure}) if report.failure else others
            what, note = "output failed" if report.failure else "output works again", report.failure or "sent"
            self._memory.note(Event(Kind.SYSTEM, what, door, note=f"{name}: {note}", at=self._clock().wall))
        self._answered(report.message_id, name, report.failure)
        return report.failure is not None and name not in failures

    def give_up_on_the_overdue(self) -> None:
        now_s = self._clock().monotonic_s
        for message_id, awaited in list(self._awaited.items()):
            for name, output in list(awaited.unanswered.items()):
                is_running = output.means is Means.COMMAND and awaited.is_unlock
                if is_running and now_s >= awaited.sent_s + _COMMAND_STARTS_WITHIN_S:
                    self._answered(message_id, name, None)
                elif now_s >= awaited.give_up_s:
                    self._answered(message_id, name, "it did not answer in time")

    def _answered(self, message_id: str, name: str, failure: str | None) -> None:
        awaited = self._awaited.get(message_id)
        if awaited is None or awaited.unanswered.pop(name, None) is None:
            return
        if failure:
            awaited.failures.append(f"{name}: {failure}")
        else:
            awaited.still_needed -= 1
        if awaited.still_needed == 0 or not awaited.unanswered:
            del self._awaited[message_id]
            awaited.done(awaited.failures[0] if awaited.still_needed else None)
