"""The access rules: whether someone who has proved who they are may come in here and now."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from kiosk.domain.access import Door, Role
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Means, Message, Output
from kiosk.domain.person import Person
from kiosk.door.clock import doubt
from kiosk.door.events import Credential
from kiosk.door.outputs.wiring import safe_alert_outputs
from kiosk.store.directory import Directory
from kiosk.store.journal import LOCKED_HERE
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, GROUP, HOLIDAY, OUTPUT, SCHEDULE
from kiosk.store.vault import SealError
from kiosk.text.hours import covers

_STANDINGS = {"suspended": Reason.SUSPENDED, "expired": Reason.EXPIRED, "waiting": Reason.NOT_YET}


def local_time(door: Door | None, now: datetime) -> datetime:
    """By the clock on the door's wall."""
    return now.astimezone(ZoneInfo(door.time_zone) if door and door.time_zone else None)


@dataclass(frozen=True)
class Situation:
    """The site's rules as they bear on this door at one moment."""

    site: Directory  # without its people
    number: int  # this door's
    now: datetime
    shut: Reason | None  # why nobody is let in, whoever they are
    clock_is_wrong: bool

    @classmethod
    def read(cls, store: Store, now: datetime, latest_time: datetime | None, last_known: Directory) -> "Situation":
        """Never raises. If the store cannot be read, the door is shut, and alerts go to the `last_known` outputs."""
        site, clock_is_wrong = last_known, False
        try:
            try:
                # This comes first: a lockdown leaves it only after it has reached the door's record.
                locked_here = bool(store.journal.read(LOCKED_HERE))
            finally:
                site = store.rules()
            clock_is_wrong = doubt(store, latest_time, now) is not None
            shut = _shut_to_all(store, site, locked_here, now)
        except SealError:
            shut = Reason.DAMAGED_RECORD
        except (KioskError, OSError):
            shut = Reason.ERROR
        return cls(site, store.door, now, shut, clock_is_wrong)

    @property
    def door(self) -> Door | None:
        return self.site.get(DOOR, self.number)

    @property
    def locks(self) -> list[Output]:
        return [output for output in self.site.all(OUTPUT) if output.door == self.number]

    @property
    def alert_outputs(self) -> list[Output]:
        """Those that cannot move a lock. A damaged output might be a lock on any relay's channel."""
        is_in_doubt = self.site.is_damaged(OUTPUT)
        safe = safe_alert_outputs(self.site.all(OUTPUT))
        return [output for output in safe if not (is_in_doubt and output.means is Means.RELAY)]

    @property
    def local_time(self) -> datetime:
        return local_time(self.door, self.now)

    def message(
        self, event: str, at: datetime, seconds: float = 0, member: int | None = None, detail: str = ""
    ) -> Message:
        """From this door, for its outputs."""
        return Message(event, self.number, self.door.name if self.door else "", seconds, member, detail, at)


def refusal(situation: Situation, person: Person) -> Reason | None:
    """Why this member may not come in, or None. The first rule that refuses gives the reason."""
    return situation.shut or _refusal_by_standing(situation, person) or _refusal_by_groups(situation, person)


def missing_factor(situation: Situation, person: Person, given: Credential) -> Reason | None:
    """What the door wants as well, from a member who has given this credential alone."""
    wants_both = situation.door is None or situation.door.with_pin
    if given is Credential.PIN:
        return Reason.BIOMETRICS_NEEDED if wants_both else None
    too_weak_for_a_lock = bool(situation.locks) and not person.with_networks
    return Reason.PIN_NEEDED if wants_both or too_weak_for_a_lock else None


def is_scheduled_unlock(situation: Situation) -> bool:
    """Whether the door is in its open hours."""
    door = situation.door
    if situation.shut or door is None or door.open_hours is None:
        return False
    return _refusal_by_hours(situation, door.open_hours) is None


def _shut_to_all(store: Store, site: Directory, locked_here: bool, now: datetime) -> Reason | None:
    door = site.get(DOOR, store.door)
    has_lock = any(output.door == store.door for output in site.all(OUTPUT))
    if site.is_damaged(DOOR, store.door) or (site.is_damaged(OUTPUT) and not has_lock):
        return Reason.DAMAGED_RECORD
    if door is None or door.revoked:
        return Reason.REVOKED
    if door.role is Role.DESK:
        return Reason.DESK
    if store.is_stale(now):
        return Reason.CUT_OFF_TOO_LONG
    return Reason.LOCKED_DOWN if door.locked_down or locked_here else None


def _refusal_by_standing(situation: Situation, person: Person) -> Reason | None:
    if reason := _STANDINGS.get(person.standing(situation.local_time)):
        return reason
    return Reason.WRONG_CLOCK if situation.clock_is_wrong and (person.starts or person.expires) else None


def _refusal_by_groups(situation: Situation, person: Person) -> Reason | None:
    """One group that has this door at this time is enough. A group that has gone has no doors."""
    site = situation.site
    groups = filter(None, (site.get(GROUP, name) for name in person.groups))
    here = [group for group in groups if group.doors is None or situation.number in group.doors]
    refusals = [None if group.schedule is None else _refusal_by_hours(situation, group.schedule) for group in here]
    if None in refusals:
        return None
    if any(site.is_damaged(GROUP, name) for name in person.groups):
        return Reason.DAMAGED_RECORD
    return refusals[0] if refusals else Reason.NOT_THIS_DOOR


def _refusal_by_hours(situation: Situation, schedule_name: str) -> Reason | None:
    """A damaged holiday might be any day, so no schedule holds until it is mended."""
    site = situation.site
    if site.is_damaged(HOLIDAY) or site.is_damaged(SCHEDULE, schedule_name):
        return Reason.DAMAGED_RECORD
    if situation.clock_is_wrong:
        return Reason.WRONG_CLOCK
    schedule = site.get(SCHEDULE, schedule_name)
    return None if schedule and covers(schedule.hours, situation.local_time, site.holidays) else Reason.OUTSIDE_HOURS
