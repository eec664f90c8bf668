"""Which outputs drive the same relay. An alert must never pulse a lock's."""

import os
from collections.abc import Sequence

from kiosk.domain.outputs import Means, Output

_LCUS_START = b"\xa0"  # an LCUS board's commands are this byte, the channel, the state and a sum


def share_a_relay(one: Output, other: Output) -> bool:
    """Whether both are on one port, under whatever name, and a command of one is for a channel of the other."""
    if not (one.means is Means.RELAY and other.means is Means.RELAY):
        return False
    same_port = os.path.realpath(one.target).casefold() == os.path.realpath(other.target).casefold()
    return same_port and any(a in b or b in a for a in _channel_marks(one) for b in _channel_marks(other))


def lock_behind(alert_output: Output, outputs: Sequence[Output]) -> Output | None:
    """The lock that this output for alerts would move. Every door's counts, since every machine sends alerts."""
    return next((lock for lock in outputs if not lock.takes_alerts and share_a_relay(alert_output, lock)), None)


def safe_alert_outputs(outputs: Sequence[Output]) -> list[Output]:
    return [output for output in outputs if output.takes_alerts and lock_behind(output, outputs) is None]


def _channel_marks(relay: Output) -> list[bytes]:
    """What tells this relay's commands from another's: for an LCUS board the channel, and otherwise all the bytes."""
    commands = map(bytes.fromhex, (relay.on, relay.off))
    return [command[:2] if len(command) == 4 and command.startswith(_LCUS_START) else command for command in commands]
