"""A serial relay, driven through `relay_keeper`. Each of the two programs releases it if the other dies."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from kiosk.domain.outputs import TEST_PULSE_S, Message, Output

_ALERT_PULSE_S = 3
_KEEPER_ANSWERS_WITHIN_S = 5
_KEEPER_STOPPED = "the program that holds the relay has stopped"


class Relay:
    """For one thread. Each call returns why the relay is failing, or None."""

    def __init__(self, output: Output) -> None:
        script = Path(__file__).with_name("relay_keeper.py")
        self._command = [sys.executable, "-P", str(script), output.target, str(output.baud), output.on, output.off]
        self._keeper: subprocess.Popen[str] | None = None
        self.may_be_on = False

    def send(self, message: Message, deadline_s: float) -> str | None:
        if self._keeper and self._keeper.poll() is not None:
            self._dismiss_keeper()
        if self._keeper is None and self.may_be_on:  # a new keeper must know that a release is owed
            self._ask("off")
        self.may_be_on = True  # until the keeper says otherwise
        if message.event == "release":
            return self._ask("off")
        seconds = {"unlock": message.seconds, "test": TEST_PULSE_S}.get(message.event, _ALERT_PULSE_S)
        return self._ask(f"on {deadline_s} {seconds}")

    def check(self) -> str | None:
        """A keeper that has died is replaced, and the new one releases the relay if that may be on."""
        return self._ask("off" if self._keeper is None and self.may_be_on else "check")

    def close(self) -> str | None:
        failure = self._ask("off") if self.may_be_on else None
        if self._keeper:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._keeper.communicate(timeout=_KEEPER_ANSWERS_WITHIN_S)
            self._dismiss_keeper()
        return failure

    def _ask(self, order: str) -> str | None:
        try:
            answer = self._exchange(order)
        except OSError:
            answer = ""
        if not answer.endswith("\n"):
            self._dismiss_keeper()
            return _KEEPER_STOPPED
        state, _, failure = answer.strip().partition(" ")
        self.may_be_on = state == "on"
        return failure or None

    def _exchange(self, order: str) -> str:
        """A keeper that does not answer is killed, which ends the wait."""
        if self._keeper is None:
            self._keeper = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                bufsize=1,
                start_new_session=True,  # so that it outlives a kill of this program's group
            )
        keeper = self._keeper
        limit = threading.Timer(_KEEPER_ANSWERS_WITHIN_S, keeper.kill)
        limit.daemon = True
        limit.start()
        try:
            print(order, file=keeper.stdin, flush=True)
            return keeper.stdout.readline() if keeper.stdout else ""
        finally:
            limit.cancel()

    def _dismiss_keeper(self) -> None:
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.kill()
            with suppress(OSError, ValueError):
                keeper.communicate()
