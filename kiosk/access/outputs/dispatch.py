"""Sending without waiting: a slow or dead output holds up neither the door nor another output."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future

from kiosk.access.outputs.senders import Sender, sender_for
from kiosk.domain.outputs import UNLOCK_WITHIN_S, Means, Message, Output

_ALERT_WITHIN_S = 10
_MOST_IN_FLIGHT = 16  # for each output


class _Line:
    def __init__(self, output: Output) -> None:
        self.sender: Sender = sender_for(output)
        self.turn = threading.Semaphore(1 if output.means is Means.RELAY else _MOST_IN_FLIGHT)


class Dispatcher:
    def __init__(self, report: Callable[[Output, Message, str | None], object]) -> None:
        """`report` is told, on another thread, how each sending went: why it failed, or None."""
        self._report = report
        self._lines: dict[Output, _Line] = {}
        self._lock = threading.Lock()

    def send(self, outputs: Iterable[Output], message: Message) -> list["Future[str | None]"]:
        """Each future gives the cause of a failure. There is one try, at once."""
        futures, deadline_s = [], time.monotonic() + (UNLOCK_WITHIN_S if message.is_unlock else _ALERT_WITHIN_S)
        for output in outputs:
            with self._lock:
                line = self._lines[output] = self._lines.get(output) or _Line(output)
            futures.append(Future[str | None]())
            arguments = (output, line, message, deadline_s, futures[-1])
            threading.Thread(target=self._deliver, args=arguments, name="output", daemon=True).start()
        return futures

    def keep_only(self, outputs: Iterable[Output]) -> None:
        """A relay that is no longer an output is released."""
        with self._lock:
            gone = [self._lines.pop(output) for output in set(self._lines) - set(outputs)]
        for line in gone:
            line.sender.close()

    def close(self) -> None:
        self.keep_only(())

    def _deliver(
        self, output: Output, line: _Line, message: Message, deadline_s: float, done: "Future[str | None]"
    ) -> None:
        failure = _try(line, message, deadline_s)
        try:
            self._report(output, message, failure)
        finally:
            done.set_result(failure)


def _try(line: _Line, message: Message, deadline_s: float) -> str | None:
    if not line.turn.acquire(timeout=max(deadline_s - time.monotonic(), 0)):
        return "it is still busy with an earlier message"
    try:
        line.sender.send(message, deadline_s)
    except Exception as error:  # whatever a library raises, the operator must hear of it
        return " ".join(str(error).split()) or type(error).__name__
    finally:
        line.turn.release()
    return None
