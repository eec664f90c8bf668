"""A line to each output. A slow or dead one holds up neither the controller nor another output."""

import queue
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeAlias

from kiosk.domain.outputs import Means, Message, Output
from kiosk.door.events import OutputReported
from kiosk.door.outputs.relay import Relay
from kiosk.door.outputs.senders import SENDERS

Report: TypeAlias = Callable[[OutputReported], object]

_MOST_IN_FLIGHT = 16  # messages to one server or command
_RELAY_CHECKED_EVERY_S = 0.25
_CLOSES_WITHIN_S = 6


class Lines:
    """For the controller's thread alone. `report` is called on the lines' own threads."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._relays: dict[Output, _RelayLine] = {}
        self._threads: list[tuple[Output, threading.Thread]] = []

    def send(self, output: Output, message: Message, deadline_s: float) -> None:
        self._threads = [(to, thread) for to, thread in self._threads if thread.is_alive()]
        if output.means is Means.RELAY:
            if output not in self._relays:
                self._relays[output] = _RelayLine(output, self._report)
                self._start(output, self._relays[output].run)
            self._relays[output].messages.put((message, deadline_s))
        elif sum(to == output for to, _ in self._threads) >= _MOST_IN_FLIGHT:
            self._report(OutputReported(output, message.id, "it is still busy with earlier messages"))
        else:
            self._start(output, lambda: self._report(_sent_once(output, message, deadline_s)))

    def keep_only(self, outputs: Collection[Output]) -> None:
        """Any other relay is released."""
        for output in self._relays.keys() - set(outputs):
            self._relays.pop(output).messages.put(None)

    def close(self) -> None:
        """Release every relay, and wait a while for the messages that are on their way."""
        self.keep_only(())
        limit_s = time.monotonic() + _CLOSES_WITHIN_S
        for _, thread in self._threads:
            thread.join(max(limit_s - time.monotonic(), 0))
        self._threads = []

    def _start(self, output: Output, job: Callable[[], object]) -> None:
        thread = threading.Thread(target=job, name="output", daemon=True)
        self._threads.append((output, thread))
        thread.start()


class _RelayLine:
    """One thread for one relay, so its commands arrive in the order in which they were given."""

    def __init__(self, output: Output, report: Report) -> None:
        self.messages: queue.SimpleQueue[tuple[Message, float] | None] = queue.SimpleQueue()  # None ends the line
        self._output, self._report, self._relay = output, report, Relay(output)
        self._last: OutputReported | None = None

    def run(self) -> None:
        while True:
            with suppress(queue.Empty):
                if (item := self.messages.get(timeout=_RELAY_CHECKED_EVERY_S)) is None:
                    break
                self._tell(item[0].id, self._relay.send(*item))
                continue
            self._tell_of_change(self._relay.check())
        self._tell_of_change(self._relay.close())

    def _tell_of_change(self, failure: str | None) -> None:
        last = self._last
        if last and (failure, self._relay.may_be_on) != (last.failure, last.may_be_on):
            self._tell(last.message_id, failure, is_follow_up=True)

    def _tell(self, message_id: str, failure: str | None, is_follow_up: bool = False) -> None:
        self._last = OutputReported(self._output, message_id, failure, self._relay.may_be_on, is_follow_up)
        self._report(self._last)


def _sent_once(output: Output, message: Message, deadline_s: float) -> OutputReported:
    try:
        SENDERS[output.means](output, message, deadline_s)
    except Exception as error:  # whatever a library raises, the operator must hear of it
        return OutputReported(output, message.id, " ".join(str(error).split()) or type(error).__name__)
    return OutputReported(output, message.id, None)
