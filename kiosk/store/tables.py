"""The schema as it stands. `migrations/` builds it, and a test holds the two together."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0003"


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

# One row, which every writer locks.
site = Table(
    "site",
    metadata,
    Column("key_check", LargeBinary, nullable=False),
    Column("version", BigInteger, nullable=False),  # of the latest change to `records`
    Column("chain", LargeBinary),  # the log's two ends, signed
)

# People, their templates, the rules: each sealed under its kind and key. A removed one stays as an empty row, so that
# the removal reaches other doors, and a member number is never given twice.
records = Table(
    "records",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("version", BigInteger, nullable=False, index=True),
    Column("sealed", LargeBinary),
)

# What concerns this machine alone, sealed.
local = Table("local", metadata, Column("name", Text, primary_key=True), Column("sealed", LargeBinary, nullable=False))

# What a shared site's machines leave for each other: signs of life, and new keys that only one of them can unwrap.
notes = Table(
    "notes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("uid", LargeBinary, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("kind", Text, nullable=False),
    Column("what", Text, nullable=False),
    Column("door", Integer),
    Column("member", Integer),
    Column("outcome", Text),
    Column("actor", Text),
    Column("note", Text, nullable=False),
    *(Column(name, Integer) for name in ("day", "hour", "subject", "face", "voice", "lips", "light")),
    Column("mac", LargeBinary, nullable=False),  # over this event and the one before
    Column("detail", LargeBinary, nullable=False),
    Index("ix_events_uid", "uid", unique=True),
    Index("ix_events_at", "at", "id"),
    Index("ix_events_member", "member", "at", "id"),
    Index("ix_events_kind", "kind", "at", "id"),
    Index("ix_events_outcome", "outcome", "at", "id"),
    Index("ix_events_door", "door", "at", "id"),
    Index("ix_events_door_outcome", "door", "outcome", "at", "id"),
    Index("ix_events_by_day", "day", "outcome", "door", "subject"),
    Index("ix_events_by_hour", "door", "hour", "day", "outcome", "face", "voice", "lips", "light"),
    Index("ix_events_by_subject", "subject", "day", "door", "member", "face"),
)
