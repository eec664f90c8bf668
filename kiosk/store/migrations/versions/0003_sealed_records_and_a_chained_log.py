"""People become sealed records, beside the rules; attempts become events of a tamper-evident log."""

import json
import os
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from kiosk.domain.events import Event, Kind
from kiosk.store.chain import Ends, link
from kiosk.store.vault import Vault

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("site", sa.Column("version", sa.BigInteger, nullable=False, server_default="1"))
    op.add_column("site", sa.Column("chain", sa.LargeBinary))
    records = op.create_table(
        "records",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False, index=True),
        sa.Column("sealed", sa.LargeBinary),
    )
    op.create_table(
        "local", sa.Column("name", sa.Text, primary_key=True), sa.Column("sealed", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "notes",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    events = op.create_table(
        "events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
        sa.Column("uid", sa.LargeBinary, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("what", sa.Text, nullable=False),
        sa.Column("door", sa.Integer),
        sa.Column("member", sa.Integer),
        sa.Column("outcome", sa.Text),
        sa.Column("actor", sa.Text),
        sa.Column("note", sa.Text, nullable=False),
        *(sa.Column(name, sa.Integer) for name in ("day", "hour", "subject", "face", "voice", "lips", "light")),
        sa.Column("mac", sa.LargeBinary, nullable=False),
        sa.Column("detail", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_events_uid", "events", ["uid"], unique=True)
    op.create_index("ix_events_at", "events", ["at", "id"])
    op.create_index("ix_events_door_outcome", "events", ["door", "outcome", "at", "id"])
    op.create_index("ix_events_by_day", "events", ["day", "outcome", "door", "subject"])
    op.create_index("ix_events_by_hour", "events", ["door", "hour", "day", "outcome", "face", "voice", "lips", "light"])
    op.create_index("ix_events_by_subject", "events", ["subject", "day", "door", "member", "face"])
    for column in ("member", "kind", "outcome", "door"):
        op.create_index(f"ix_events_{column}", "events", [column, "at", "id"])
    if vault := context.config.attributes["vault"]:  # only SQLite has held a site in the earlier formats
        connection = op.get_bind()
        for kind, key, sealed in _records(connection, vault):
            connection.execute(records.insert().values(kind=kind, key=str(key), version=2, sealed=sealed))
        chain = _chain_attempts(connection, events, vault).signed(vault)
        connection.execute(sa.text("UPDATE site SET version = 2, chain = :chain"), {"chain": chain})
    for table in ("attempts", "enrolments", "people"):
        op.drop_table(table)


def _records(connection: sa.Connection, vault: Vault) -> Iterator[tuple[str, object, bytes | None]]:
    def sealed(kind: str, key: object, value: object) -> tuple[str, object, bytes]:
        label = f"{kind} of member {key}" if kind in ("person", "pin") else f"{kind} '{key}'"
        return kind, key, vault.seal(json.dumps(value, default=str).encode(), label)

    yield sealed("door", 1, {"number": 1, "name": "Main door"})
    yield sealed("group", "everyone", {"name": "everyone"})
    yield sealed("last", "backup", datetime.now(UTC))
    yield sealed("last", "retention", datetime.now(UTC))
    people = {row["number"]: row for row in connection.execute(sa.text("SELECT * FROM people")).mappings()}
    for number, row in people.items():
        kept = ("number", "name", "consent", "takes", "same_phrase", "with_digits", "networks")
        yield sealed("person", number, {name: row[name] for name in kept} | {"enrolled_at": _utc(row["enrolled_at"])})
        yield sealed("pin", number, {"usual": row["pin_hash"]})
        yield sealed("guesses", number, {"count": row["pin_failures"], "last_at": _utc(row["pin_tried_at"])})
        archives = connection.execute(sa.text("SELECT * FROM enrolments WHERE number = :n"), {"n": number}).mappings()
        yield from ((kind, number, found[kind]) for found in archives for kind in ("features", "readings", "templates"))
        yield "sketch", number, None  # made from the features when it is first needed
    given = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'people'")) or 0
    yield from (("person", number, None) for number in range(1, given + 1) if number not in people)


def _chain_attempts(connection: sa.Connection, events: sa.Table, vault: Vault) -> Ends:
    ends = Ends()
    for row in connection.execute(sa.text("SELECT * FROM attempts ORDER BY id")):
        decision = json.loads(row.decision)
        detail = {"decision": decision, "trace": json.loads(zlib.decompress(row.trace)), "drops": json.loads(row.drops)}
        known = decision["outcome"] == "granted" or decision["reason"] in ("wrong_pin", "pin_paused")
        columns = {
            "kind": Kind.TRIAL if row.trial else Kind.ATTEMPT,
            "what": decision["reason"],
            "door": 1,
            "member": decision["candidate"] if known else None,
            "outcome": decision["outcome"],
            "note": "",
            "detail": zlib.compress(json.dumps(detail).encode()),
            "at": _utc(row.at),
            "uid": os.urandom(12),
            "id": ends.last + 1,
        }
        if not row.trial:
            local = columns["at"].astimezone()
            columns |= {"day": local.toordinal(), "hour": local.hour, "subject": columns["member"]}
        ends = Ends(last=ends.last + 1, last_mac=link(ends.last_mac, Event(**columns), vault))
        connection.execute(events.insert().values(**columns, mac=ends.last_mac))
    return ends


def _utc(text: str | None) -> Any:
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC)
