"""A first credential that waits for the second."""

from dataclasses import dataclass, replace

from kiosk.door.clock import Moment
from kiosk.door.events import Credential

BEGIN_WITHIN_S = 30
_FINISH_WITHIN_S = 150  # from beginning: longer than the slowest attempt that the door allows


@dataclass(frozen=True)
class FirstFactor:
    """The time limit runs to the start of the second credential, so that a slow reader is not shut out."""

    member: int
    credential: Credential
    given_at: Moment
    second_begun_at: Moment | None = None

    def claim_for(self, second: Credential, now: Moment) -> int | None:
        """The member, if that credential would now be their second factor."""
        if self.second_begun_at:
            in_time = now.seconds_since(self.second_begun_at) <= _FINISH_WITHIN_S
        else:
            in_time = now.seconds_since(self.given_at) <= BEGIN_WITHIN_S
        return self.member if in_time and second is not self.credential else None

    def after_start_of(self, second: Credential, now: Moment) -> "FirstFactor":
        """Only the first start counts, so starting again and again keeps nothing alive."""
        if self.second_begun_at is None and self.claim_for(second, now) is not None:
            return replace(self, second_begun_at=now)
        return self
