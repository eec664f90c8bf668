"""What is wrong with a door and its site."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from kiosk.domain.access import Role
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert
from kiosk.door.clock import LATEST_TIME, doubt
from kiosk.door.deliveries import FAILURES
from kiosk.door.lock import RELAYS_ON, RELAYS_STUCK, relays_among
from kiosk.door.outputs.wiring import lock_behind
from kiosk.door.rules import Situation
from kiosk.store import notes
from kiosk.store.directory import Directory
from kiosk.store.door_lock import is_door_running
from kiosk.store.replica import SYNCED_AT
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR, LAST, OUTPUT, POLICY, RecordKind, label
from kiosk.text.messages import file_problem
from kiosk.text.wording import EXPLANATIONS

LEAST_FREE_BYTES = 200_000_000
DEVICE_TROUBLE = RecordKind("device trouble", str)  # noted by the running app, for other programs on this machine
DOOR_TROUBLES = RecordKind("troubles", list[str])  # published by each door, for the site's other machines
_MOST_NAMED = 5  # damaged records


@dataclass(frozen=True)
class Trouble:
    words: str
    alert: Alert | None = None  # to be raised when the trouble begins
    shared_key: str | None = None  # for what every machine sees, so that only one of them raises the alert

    @property
    def of_devices(self) -> bool:
        return self.alert is Alert.DEAD_DEVICE


def troubles(store: Store, now: datetime) -> list[Trouble]:
    """All that a program which does not run the door can find out. The store should have just been synced."""
    found = local_troubles(store, now)
    try:
        found += _of_the_running_app(store)
        if store.is_shared and not store.trouble:
            found += other_doors_troubles(store)
    except KioskError as error:
        found.append(Trouble(str(error)))
    return list(dict.fromkeys(found))


def local_troubles(store: Store, now: datetime, started_at: datetime | None = None) -> list[Trouble]:
    """What this machine can see without the network. An app that was `started_at` has had only since then to sync."""
    found: list[Trouble] = []
    for check in (_of_the_disk, _of_the_records, _of_the_door, _of_the_outputs, _of_the_backups):
        try:
            found += check(store, now)
        except KioskError as error:
            found.append(Trouble(str(error), Alert.DAMAGED_DATA))
        except OSError as error:
            found.append(Trouble(file_problem(error), Alert.DAMAGED_DATA))
    return list(dict.fromkeys([*found, *_of_the_link(store, now, started_at)]))


def other_doors_troubles(store: Store) -> list[Trouble]:
    """Of a shared site: doors that are silent, and what the others have published."""
    site, presence, found = store.rules(), notes.presence(store), []
    for door in site.all(DOOR):
        if door.number == store.door or door.revoked or door.role is Role.DESK:
            continue
        heard_at = presence.heard_at.get(door.number)
        if heard_at and presence.server_time - heard_at > _silence(site):
            words = f"{door.name} has been silent since {heard_at.astimezone():%d %B, %H:%M}"
            found.append(Trouble(words, Alert.SILENT_DOOR, f"silence of door {door.number}"))
        else:
            published = notes.published(store, DOOR_TROUBLES, door.number) or ()
            found += [Trouble(f"{door.name}: {words}") for words in published]
    return found


def output_failures(store: Store) -> dict[str, str]:
    """Of the outputs that this machine has sent to, by name."""
    site = store.rules()
    return {name: cause for name, cause in (store.journal.read(FAILURES) or {}).items() if site.get(OUTPUT, name)}


def _of_the_disk(store: Store, _: datetime) -> Iterator[Trouble]:
    if (free := shutil.disk_usage(store.home).free) < LEAST_FREE_BYTES:
        yield Trouble(f"The disk is nearly full: {round(free / 1e7) * 10} MB are left", Alert.FULL_DISK)


def _of_the_records(store: Store, _: datetime) -> Iterator[Trouble]:
    if damaged := sorted(label(kind, key) for kind, key in store.directory().damaged):
        more = f" and {len(damaged) - _MOST_NAMED} more" if len(damaged) > _MOST_NAMED else ""
        words = f"These records are damaged, and let nobody in: {', '.join(damaged[:_MOST_NAMED])}{more}"
        yield Trouble(words, Alert.DAMAGED_DATA)
    store.check_log_ends()


def _of_the_door(store: Store, now: datetime) -> Iterator[Trouble]:
    situation = Situation.read(store, now, None, Directory())
    if situation.shut is Reason.LOCKED_DOWN:
        yield Trouble("This door is locked down", shared_key="lockdown")
    elif situation.shut not in (None, Reason.DESK):
        yield Trouble(f"This door stays shut. {EXPLANATIONS[situation.shut]}")
    for door in situation.site.all(DOOR):
        if door.locked_down and not door.revoked and door.role is not Role.DESK and door.number != store.door:
            yield Trouble(f"{door.name} is locked down", shared_key="lockdown")
    if why := doubt(store, store.journal.read(LATEST_TIME), now):
        yield _clock_trouble(why)


def _of_the_outputs(store: Store, _: datetime) -> Iterator[Trouble]:
    outputs, failures = store.rules().all(OUTPUT), output_failures(store)
    for relay in relays_among(outputs):
        is_unplugged = os.name == "posix" and relay.door == store.door and not os.path.exists(relay.target)  # noqa: PTH110
        if is_unplugged:
            failures.setdefault(relay.name, "its port is not there")
        if relay.takes_alerts and (lock := lock_behind(relay, outputs)):
            words = f"Output {relay.name} gets no alerts, since it is the relay of the lock {lock.name}; remove it"
            yield Trouble(words, shared_key="wiring")
    yield from (Trouble(f"Output {name} failed: {cause}") for name, cause in failures.items())
    yield from map(_stuck_trouble, store.journal.read(RELAYS_STUCK) or ())


def _of_the_backups(store: Store, now: datetime) -> Iterator[Trouble]:
    site = store.directory()
    if site.is_damaged(POLICY) or not (site.policy.backup_days and site.members.by_key):
        return
    if (backed_up_at := store.get(LAST, "backup")) and now - backed_up_at > timedelta(site.policy.backup_days):
        words = f"There has been no backup since {backed_up_at.astimezone():%d %B %Y}"
        yield Trouble(words, Alert.OVERDUE_BACKUP, "backup")


def _of_the_link(store: Store, now: datetime, started_at: datetime | None) -> Iterator[Trouble]:
    """Silence is judged by the last sync that succeeded, so a sync that hangs shows as surely as one that fails."""
    failure = store.trouble
    if not store.is_shared:
        if failure:
            yield Trouble(str(failure))
        return
    try:
        times = [store.journal.read(SYNCED_AT), None if failure else started_at]
        is_silent = not any(time and abs(now - time) <= _silence(store.rules()) for time in times)
    except KioskError:  # which the other checks have reported
        is_silent = False
    if failure or is_silent:
        trouble = Trouble(f"Cut off: {failure or 'the shared database does not answer'}")
        yield replace(trouble, alert=Alert.SILENT_DOOR) if is_silent else trouble


def _of_the_running_app(store: Store) -> Iterator[Trouble]:
    if not is_door_running(store.home):
        yield from map(_stuck_trouble, store.journal.read(RELAYS_ON) or ())
    elif words := store.journal.read(DEVICE_TROUBLE):
        yield Trouble(words, Alert.DEAD_DEVICE)


def _stuck_trouble(relay: str) -> Trouble:
    return Trouble(
        f"The door may be unlocked: {relay} has not confirmed its release, which Kiosk retries while it runs"
    )


def _clock_trouble(why: str) -> Trouble:
    words = (
        f"This machine's clock is in doubt: {why}. Rights that depend on the time are refused until it is put right. "
        "If it is right, run: kiosk doors trust-clock"
    )
    return Trouble(words, Alert.WRONG_CLOCK)


def _silence(site: Directory) -> timedelta:
    return timedelta(minutes=site.strictest_policy.silent_minutes)
