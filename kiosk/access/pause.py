"""Five denials in a row pause a door's biometrics. The PIN still works, so a stranger cannot lock everyone out."""

from dataclasses import dataclass
from datetime import datetime

from kiosk.domain.decision import IDENTITY_REFUSALS, Decision, Reason
from kiosk.store.transaction import Kind

_DENIALS = 5
_FIRST_S, _LATER_S = 30, 60


@dataclass(frozen=True)
class Streak:
    denials: int = 0
    paused_at: datetime | None = None

    def after(self, decision: Decision, now: datetime) -> "Streak":
        """Advice on the signal is no denial, and a PIN neither adds to the streak nor ends it."""
        if decision.reason is Reason.MATCH:
            return Streak()
        if decision.reason not in IDENTITY_REFUSALS:
            return self
        return Streak(self.denials + 1, now if (self.denials + 1) % _DENIALS == 0 else None)

    def seconds_left(self, now: datetime) -> float:
        """A clock that is set back cannot make it much longer."""
        pause_s = _FIRST_S if self.denials <= _DENIALS else _LATER_S
        return max(pause_s - abs((now - self.paused_at).total_seconds()), 0) if self.paused_at else 0


STREAK = Kind("streak", Streak)
