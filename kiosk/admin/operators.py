"""Operators' accounts. A recovery code sets a new password, and is then replaced."""

import secrets
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeAlias

from kiosk.domain.access import Guesses, Operator
from kiosk.domain.errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidValueError,
    NotFoundError,
    NotSignedInError,
)
from kiosk.domain.events import Event, Kind, operator_actor
from kiosk.domain.outputs import Alert
from kiosk.door.hashing import hashed, matches
from kiosk.door.limits import paused
from kiosk.store.directory import Directory
from kiosk.store.site import Site
from kiosk.store.store import Store
from kiosk.store.transaction import OPERATOR, RecordKind
from kiosk.store.vault import SealError
from kiosk.text.names import clean_name

SHORTEST_PASSWORD = 10
_LONGEST_PASSWORD = 1000
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that pass for another
_GUESSES = RecordKind("password guesses", dict[str, Guesses])  # by the operator's number
_ANYONE = "anyone"  # the count of wrong names and recovery codes, which raises an alert and pauses nobody

RaiseAlert: TypeAlias = Callable[[Alert, str], object]


def add_operator(store: Store, actor: str | None, name: str, password: str) -> tuple[Operator, str]:
    """Add an operator, and return them with their recovery code. Only the first may be added with no actor."""
    name, password_hash, (code, code_hash) = clean_name(name), _password_hash(password), _new_code()
    with store.change(actor or "first run") as change:
        if actor is None and change.records.keys(OPERATOR):
            raise AlreadyExistsError("this site has an operator already; sign in")
        if _named(change.site, name):
            raise AlreadyExistsError(f"the site has an operator called {name} already")
        operator = Operator(change.records.next_number(OPERATOR), name, password_hash, code_hash)
        change.records.put(OPERATOR, operator.number, operator)
        change.log("add operator", note=operator_actor(operator.number))
    return operator, code


def remove_operator(store: Store, actor: str, name: str) -> None:
    """Remove an operator. One whose record is damaged has no name left, and is removed by number."""
    with store.change(actor) as change:
        if change.site.is_damaged(OPERATOR, name.strip()):
            number = int(name)
        else:
            operator = _found(change.site, name)
            if len(change.site.all(OPERATOR)) == 1:
                raise ConflictError(f"{operator.name} is the only operator; add another first")
            number = operator.number
        change.records.erase([OPERATOR.name], number)
        change.log("remove operator", note=operator_actor(number))
    store.scrub()


def set_password(store: Store, actor: str, name: str, password: str) -> str:
    """Returns a new recovery code."""
    password_hash, (code, code_hash) = _password_hash(password), _new_code()
    with store.change(actor) as change:
        operator = replace(_found(change.site, name), password_hash=password_hash, recovery_hash=code_hash)
        change.records.put(OPERATOR, operator.number, operator)
        change.log("set password", note=operator_actor(operator.number))
    _clear_guesses(store, str(operator.number))
    return code


def sign_in(site: Site, name: str, password: str, alert: RaiseAlert, now: datetime | None = None) -> Operator:
    """Check a password against this machine's copy, so that an operator can sign in at a door that is cut off."""
    operator, now = _named(site.store.rules(), name), now or datetime.now(UTC)
    is_right = matches(_as_bytes(password), operator.password_hash if operator else None)
    key = str(operator.number) if operator else _ANYONE
    if operator and is_right and not paused(_guesses(site.store).get(key, Guesses()), now):
        return _admit(site.store, operator, "sign in")
    _count_wrong(site.store, operator, "sign in", key, alert, now)
    raise NotSignedInError("the name or the password is wrong; after several tries, wait a while")


def recover(site: Site, name: str, code: str, password: str, alert: RaiseAlert) -> tuple[Operator, str]:
    """Set a new password by a recovery code, and return the operator with their next code.

    A code is too long to guess, so it is never paused: a stranger's guesses cannot shut an operator out.
    """
    _password_hash(password)
    operator = _named(site.store.rules(), name)
    if not matches(_plain_code(code), operator.recovery_hash if operator else None) or operator is None:
        _count_wrong(site.store, operator, "recover", _ANYONE, alert, datetime.now(UTC))
        raise NotSignedInError("the name or the code is wrong")
    _admit(site.store, operator, "recover")
    new_code = set_password(site.store, operator_actor(operator.number), name, password)
    return _found(site.store.rules(), name), new_code


def _admit(store: Store, operator: Operator, what: str) -> Operator:
    store.journal.write([_try_event(store, operator, what, "granted")])
    _clear_guesses(store, str(operator.number))
    return operator


def _count_wrong(
    store: Store, operator: Operator | None, what: str, key: str, alert: RaiseAlert, now: datetime
) -> None:
    """A guess during a pause is logged, and does not lengthen it."""
    with store.journal.turn():
        guesses = _guesses(store)
        if not paused(so_far := guesses.get(key, Guesses()), now):
            guesses[key] = Guesses(so_far.count + 1, now)
            if paused(guesses[key], now):
                alert(Alert.LOCK_OUT, "Someone is guessing at an operator's password")
        store.journal.write([_try_event(store, operator, what, "denied")], {_GUESSES: guesses})


def _clear_guesses(store: Store, key: str) -> None:
    with store.journal.turn():
        others = {other: guesses for other, guesses in _guesses(store).items() if other not in (key, _ANYONE)}
        store.journal.write(values={_GUESSES: others})


def _guesses(store: Store) -> dict[str, Guesses]:
    """Damaged counts start afresh: an operator must be able to sign in, to mend whatever else is damaged."""
    try:
        return store.journal.read(_GUESSES) or {}
    except SealError:
        return {}


def _try_event(store: Store, operator: Operator | None, what: str, outcome: str) -> Event:
    actor = operator_actor(operator.number) if operator else None
    return Event(Kind.ACTION, what, store.door, outcome=outcome, actor=actor)


def _named(site: Directory, name: str) -> Operator | None:
    wanted = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    return next((operator for operator in site.all(OPERATOR) if operator.name.casefold() == wanted), None)


def _found(site: Directory, name: str) -> Operator:
    if (operator := _named(site, name)) is None:
        raise NotFoundError(f"there is no operator called {name}")
    return operator


def _password_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= _LONGEST_PASSWORD:
        raise InvalidValueError(f"the password must have {SHORTEST_PASSWORD} to {_LONGEST_PASSWORD} characters")
    return hashed(_as_bytes(password))


def _new_code() -> tuple[str, str]:
    code = "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(5)) for _ in range(4))
    return code, hashed(_plain_code(code))


def _plain_code(code: str) -> bytes:
    return _as_bytes("".join(filter(str.isalnum, code.upper())))


def _as_bytes(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).encode(errors="surrogateescape")
