"""What is wrong with a site, as far as this machine can see."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from kiosk.domain.access import Role
from kiosk.domain.decision import Reason
from kiosk.domain.errors import KioskError
from kiosk.domain.outputs import Alert
from kiosk.engine.site import Site
from kiosk.store import tables
from kiosk.store.replica import SYNCED_AT, alive_note
from kiosk.store.transaction import DOOR, LAST

LEAST_FREE_BYTES = 200_000_000


@dataclass(frozen=True)
class Trouble:
    words: str
    alert: Alert | None = None
    shared_key: str | None = None  # for what every machine sees, so that only one of them raises the alert

    @property
    def of_devices(self) -> bool:
        return self.alert is Alert.DEAD_DEVICE


def troubles(site: Site, now: datetime) -> list[Trouble]:
    found = []
    if (free := shutil.disk_usage(site.settings.home).free) < LEAST_FREE_BYTES:
        found.append(Trouble(f"The disk is nearly full: {round(free / 1e7) * 10} MB are left", Alert.FULL_DISK))
    try:
        found += [Trouble(f"Output {name} failed: {cause}") for name, cause in site.doorway.failures().items()]
        found += _of_the_store(site, now)
    except KioskError as error:
        found.append(Trouble(str(error)))
    return found


def _of_the_store(site: Site, now: datetime) -> Iterator[Trouble]:
    store, directory = site.store, site.store.directory()
    policy, silence = directory.policy, timedelta(minutes=directory.policy.silent_minutes)
    with store.copy.read() as transaction:
        backed_up, synced_at = transaction.get(LAST, "backup"), transaction.local(SYNCED_AT)
    if policy.backup_days and directory.people and backed_up and now - backed_up > timedelta(policy.backup_days):
        yield Trouble(
            f"There has been no backup since {backed_up.astimezone():%d %B %Y}", Alert.OVERDUE_BACKUP, "backup"
        )
    if site.doorway.out_of_service(now) is Reason.LOCKED_DOWN:
        yield Trouble("This door is locked down")
    if store.trouble:
        cut_off = synced_at is None or now - synced_at > silence
        yield Trouble(f"Cut off: {store.trouble}", Alert.SILENT_DOOR if cut_off else None)
        if store.is_stale(now):
            yield Trouble("This door stays shut until it reaches the database again")
    elif store.master.is_shared:
        with store.master.read() as transaction:
            alive = {row.name: row.at for row in transaction.connection.execute(select(tables.notes))}
        for door in directory.all(DOOR):
            heard = alive.get(alive_note(door.number))
            if door.role is not Role.DESK and not door.revoked and heard and now - heard > silence:
                words = f"{door.name} has been silent since {heard.astimezone():%d %B, %H:%M}"
                yield Trouble(words, Alert.SILENT_DOOR, f"silence of door {door.number}")
