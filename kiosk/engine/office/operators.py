"""Operators' accounts. A recovery code sets a new password, and is then replaced."""

import secrets
import unicodedata
from dataclasses import replace
from datetime import UTC, datetime

from kiosk.access.guessing import hashed, matches, paused
from kiosk.domain.access import Guesses, Operator
from kiosk.domain.errors import KioskError
from kiosk.domain.events import Event, Kind, operator_actor
from kiosk.domain.person import clean_name
from kiosk.engine.site import Site
from kiosk.store.directory import Directory
from kiosk.store.store import Store
from kiosk.store.transaction import OPERATOR
from kiosk.store.transaction import Kind as RecordKind

SHORTEST_PASSWORD = 10
_LONGEST_PASSWORD = 1000
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that pass for another
_GUESSES = RecordKind("password guesses", dict[str, Guesses])


def add_operator(store: Store, actor: str | None, name: str, password: str) -> tuple[Operator, str]:
    """With their recovery code. Only the first may be added with no actor."""
    name, password_hash, (code, code_hash) = clean_name(name), _password_hash(password), _new_code()
    with store.change(actor or "first run") as change:
        if actor is None and change.records.keys(OPERATOR):
            raise KioskError("this site has an operator already; sign in")
        if _named(change.site, name):
            raise KioskError(f"the site has an operator called {name} already")
        operator = Operator(change.records.next_number(OPERATOR), name, password_hash, code_hash)
        change.records.put(OPERATOR, operator.number, operator)
        change.log("add operator", note=operator_actor(operator.number))
    return operator, code


def remove_operator(store: Store, actor: str, name: str) -> None:
    with store.change(actor) as change:
        operator = _found(change.site, name)
        if len(change.site.all(OPERATOR)) == 1:
            raise KioskError(f"{operator.name} is the only operator; add another first")
        change.records.erase([OPERATOR.name], operator.number)
        change.log("remove operator", note=operator_actor(operator.number))
    store.copy.scrub()


def set_password(store: Store, actor: str, name: str, password: str) -> str:
    """Returns a new recovery code."""
    password_hash, (code, code_hash) = _password_hash(password), _new_code()
    with store.change(actor) as change:
        operator = replace(_found(change.site, name), password_hash=password_hash, recovery_hash=code_hash)
        change.records.put(OPERATOR, operator.number, operator)
        change.log("set password", note=operator_actor(operator.number))
    _count(store, str(operator.number), None)
    return code


def sign_in(site: Site, name: str, password: str, now: datetime | None = None) -> Operator:
    """It needs no shared database, so that an operator can sign in at a door that is cut off."""
    return _prove(site, name, _as_bytes(password), False, now or datetime.now(UTC))


def recover(site: Site, name: str, code: str, password: str) -> tuple[Operator, str]:
    _password_hash(password)
    operator = _prove(site, name, _plain_code(code), True, datetime.now(UTC))
    return operator, set_password(site.store, operator_actor(operator.number), name, password)


def _prove(site: Site, name: str, secret: bytes, by_code: bool, now: datetime) -> Operator:
    """A code is too long to guess, so it is never paused: a stranger's guesses cannot shut an operator out."""
    operator = _named(site.store.directory(), name)
    allowed = operator is not None and (by_code or _count(site.store, str(operator.number), now))
    right = matches(secret, getattr(operator, "recovery_hash" if by_code else "password_hash", None))
    actor = operator_actor(operator.number) if operator else None
    what = "recover" if by_code else "sign in"
    site.log.add(
        Event(Kind.ACTION, what, site.store.door, outcome="granted" if right and allowed else "denied", actor=actor)
    )
    if operator is None or not (right and allowed):
        raise KioskError(
            f"the name or the {'code' if by_code else 'password'} is wrong; after several tries, wait a while"
        )
    _count(site.store, str(operator.number), None)
    return operator


def _count(store: Store, key: str, now: datetime | None) -> bool:
    """One more guess, or without `now` back to none; False while they are paused."""
    with store.copy.write() as transaction:
        guesses = transaction.local(_GUESSES) or {}
        so_far = guesses.get(key, Guesses())
        if now and paused(so_far, now):
            return False
        transaction.put_local(_GUESSES, {**guesses, key: Guesses(so_far.count + 1, now) if now else Guesses()})
    return True


def _named(site: Directory, name: str) -> Operator | None:
    wanted = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    return next((operator for operator in site.all(OPERATOR) if operator.name.casefold() == wanted), None)


def _found(site: Directory, name: str) -> Operator:
    if (operator := _named(site, name)) is None:
        raise KioskError(f"there is no operator called {name}")
    return operator


def _password_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= _LONGEST_PASSWORD:
        raise KioskError(f"the password must have {SHORTEST_PASSWORD} to {_LONGEST_PASSWORD} characters")
    return hashed(_as_bytes(password))


def _new_code() -> tuple[str, str]:
    code = "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(5)) for _ in range(4))
    return code, hashed(_plain_code(code))


def _plain_code(code: str) -> bytes:
    return _as_bytes("".join(filter(str.isalnum, code.upper())))


def _as_bytes(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).encode(errors="surrogateescape")
