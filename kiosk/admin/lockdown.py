"""Beginning and ending a lockdown. This machine's own door never waits for the site's database."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from kiosk.domain.access import Door, Role
from kiosk.domain.errors import (
    KioskError,
    UnavailableError,
)
from kiosk.domain.events import Event, Kind
from kiosk.store import notes
from kiosk.store.database import BusyError, StoreError
from kiosk.store.journal import LOCKED_HERE
from kiosk.store.store import Store
from kiosk.store.transaction import DOOR

_HEARD_WITHIN = timedelta(seconds=45)  # a running door leaves a sign of life every 20 s
_TRIES_WHILE_BUSY = 6


@dataclass(frozen=True)
class Reach:
    doors: list[Door]
    unheard: list[Door]  # those of them that are cut off or not running, and so do not know yet

    @property
    def warning(self) -> str:
        names = ", ".join(door.name for door in self.unheard)
        return (
            f"Not reached, being cut off or not running: {names}. It takes effect there once the door is back. "
            "A lockdown that such a door began by itself shows then, and must be ended then."
        )


def begin_lockdown(store: Store, actor: str, number: int | None) -> Reach:
    """Lock down one door, or without a number all of them."""
    only = None if number is None else store.rules().numbered_door(number)
    if only and only.number != store.door:
        return _set_in_site(store, actor, only, True)
    try:
        _set_here(store, actor, True)
    except KioskError:  # this machine's full disk must not keep the other doors open
        return _set_in_site(store, actor, only, True)
    if not store.is_shared:
        store.sync()  # which moves it into the door's record, now or once the database is free
        return Reach(store.rules().all(DOOR), [])
    try:
        return _set_in_site(store, actor, only, True)
    except KioskError as error:
        raise UnavailableError(f"only this door's own lockdown has begun: {error}") from error


def end_lockdown(store: Store, actor: str, number: int | None) -> Reach:
    """A door that is cut off can end only a lockdown that it began while it was."""
    only = None if number is None else store.rules().numbered_door(number)
    if only and only.number != store.door:
        return _set_in_site(store, actor, only, False)
    _set_here(store, actor, False)  # first, or a sync would put it back into the door's record
    try:
        return _set_in_site(store, actor, only, False)
    except StoreError as error:
        door = store.rules().get(DOOR, store.door)
        state = "this door is still locked down" if door is None or door.locked_down else "only this door is free again"
        raise UnavailableError(f"{state}: {error}") from error


def _set_here(store: Store, actor: str, locked_down: bool) -> None:
    with suppress(KioskError):  # a damaged record is simply replaced
        if bool(store.journal.read(LOCKED_HERE)) == locked_down:
            return
    event = Event(Kind.ACTION, _what(locked_down), store.door, actor=actor, note="this door")
    store.journal.write([event], {LOCKED_HERE: locked_down or None})


def _set_in_site(store: Store, actor: str, only: Door | None, locked_down: bool) -> Reach:
    for _ in range(_TRIES_WHILE_BUSY - 1):
        with suppress(BusyError):
            return _write(store, actor, only, locked_down)
    return _write(store, actor, only, locked_down)


def _write(store: Store, actor: str, only: Door | None, locked_down: bool) -> Reach:
    heard = notes.presence(store) if store.is_shared else None
    with store.change(actor) as change:
        doors = [change.site.numbered_door(only.number)] if only else change.site.all(DOOR)
        change.records.put_all(DOOR, {door.number: replace(door, locked_down=locked_down) for door in doors})
        change.log(_what(locked_down), note=f"door {only.number}" if only else "all doors")
    if heard is None:
        return Reach(doors, [])
    others = [door for door in doors if door.number != store.door and not door.revoked and door.role is not Role.DESK]
    recent = {door for door, at in heard.heard_at.items() if heard.server_time - at <= _HEARD_WITHIN}
    return Reach(doors, [door for door in others if door.number not in recent])


def _what(locked_down: bool) -> str:
    return "lock down" if locked_down else "end lockdown"
