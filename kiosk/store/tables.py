"""The schema as it stands. `migrations/` builds it, and a test holds the two together."""

from datetime import UTC, datetime

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0002"


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

# One row: a known text under the site's key, by which a wrong key is told from damaged templates.
site = Table("site", metadata, Column("key_check", LargeBinary, nullable=False))

people = Table(
    "people",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("enrolled_at", UtcTime, nullable=False),
    Column("consent", Text, nullable=False),
    Column("takes", Integer, nullable=False),
    Column("same_phrase", Boolean, nullable=False),
    Column("with_digits", Boolean, nullable=False),
    Column("networks", Text, nullable=False),
    Column("pin_hash", Text, nullable=False),
    Column("pin_failures", Integer, nullable=False),
    Column("pin_tried_at", UtcTime),
    sqlite_autoincrement=True,  # a number is never given twice, so the log never credits the wrong person
)

enrolments = Table(
    "enrolments",
    metadata,
    Column("number", ForeignKey("people.number", ondelete="CASCADE"), primary_key=True),
    Column("templates", LargeBinary, nullable=False),
    Column("features", LargeBinary, nullable=False),
    Column("readings", LargeBinary),  # the features of the digits
)

# People appear here by number alone, so removing someone takes their name out of the log.
attempts = Table(
    "attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("trial", Boolean, nullable=False),
    Column("decision", Text, nullable=False),
    Column("trace", LargeBinary, nullable=False),
    Column("drops", Text, nullable=False),
)
