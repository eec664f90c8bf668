"""Where an unlock or an alert is sent, and what it says."""

import json
import secrets
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from urllib.parse import urlsplit

from kiosk.domain.errors import KioskError
from kiosk.domain.person import clean_label

UNLOCK_WITHIN_S = 2.0  # any later, and the person may have gone
TEST_PULSE_S = 1
_LONGEST_TARGET = 4000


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

    def check(self) -> None:
        clean_label(self.name)
        if not self.target.strip() or len(self.target) > _LONGEST_TARGET or not self.target.isprintable():
            raise KioskError(f"the target must be one line, of up to {_LONGEST_TARGET} characters")
        try:
            {Means.RELAY: self._check_relay, Means.COMMAND: self._check_command}.get(self.means, self._check_url)()
        except ValueError as error:
            raise KioskError(f"{self.means}: {str(error).lower()}") from error

    def _check_relay(self) -> None:
        if len({bytes.fromhex(self.on), bytes.fromhex(self.off), b""}) < 3:
            raise ValueError("the bytes for on and for off must be given, and differ")
        if not 50 <= self.baud <= 4_000_000:
            raise ValueError("the baud rate is out of range")

    def _check_command(self) -> None:
        shlex.split(self.target)

    def _check_url(self) -> None:
        url, schemes = urlsplit(self.target), ("mqtts", "mqtt") if self.means is Means.MQTT else ("https", "http")
        if url.scheme not in schemes or not url.hostname or url.port == 0:
            raise ValueError(f"the address must start with {schemes[0]}:// or {schemes[1]}:// and name a host")
        if url.password:
            raise ValueError("give the password as the secret, and not in the address, which is shown")
        if self.means is Means.MQTT and set(self.target) & set("+#?"):
            raise ValueError("a topic cannot hold +, # or ?")
        if self.ca and url.scheme == schemes[1]:
            raise ValueError(f"a certificate is of use only with {schemes[0]}://")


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
