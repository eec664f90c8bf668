"""Where an unlock or an alert is sent, and what it says."""

import json
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum

UNLOCK_WITHIN_S = 2.0  # any later, and the person may have gone
TEST_PULSE_S = 1


class Means(StrEnum):
    RELAY = "relay"
    MQTT = "mqtt"
    WEBHOOK = "webhook"
    COMMAND = "command"


class Alert(StrEnum):
    DURESS = "duress"
    LOCK_OUT = "lock_out"
    DEAD_DEVICE = "dead_device"
    SILENT_DOOR = "silent_door"
    FULL_DISK = "full_disk"
    OVERDUE_BACKUP = "overdue_backup"
    OUTPUT_FAILED = "output_failed"
    STUCK_LOCK = "stuck_lock"
    DAMAGED_DATA = "damaged_data"
    WRONG_CLOCK = "wrong_clock"


@dataclass(frozen=True)
class Output:
    name: str
    means: Means
    target: str  # a serial port, a broker's or a server's address, or a command line
    door: int | None  # whose lock it drives; None for one that takes alerts, from every door
    secret: str = ""  # a broker's password, or the key that signs a webhook
    ca: str = ""  # the certificate of a private authority, as PEM
    on: str = "A0 01 01 A2"  # a relay's bytes in hexadecimal; these are an LCUS board's first channel
    off: str = "A0 01 00 A1"
    baud: int = 9600

    @property
    def takes_alerts(self) -> bool:
        return self.door is None


@dataclass(frozen=True)
class Message:
    event: str  # unlock, test, an alert, or for a relay release
    door: int
    door_name: str
    seconds: float = 0  # for which to unlock
    member: int | None = None
    detail: str = ""
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    id: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def is_unlock(self) -> bool:
        return self.event == "unlock"

    def as_json(self) -> str:
        """People appear by number alone, so that erasing one leaves no name with a broker or a server."""
        times = {
            "at": self.at,
            **({"expires_at": self.at + timedelta(seconds=UNLOCK_WITHIN_S)} if self.is_unlock else {}),
        }
        fields = {name: getattr(self, name) for name in ("id", "door", "door_name", "seconds", "member", "detail")}
        stamps = {name: time.isoformat(timespec="milliseconds") for name, time in times.items()}
        return json.dumps({"event_type": self.event, **fields, **stamps})
