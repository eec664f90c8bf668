"""People, their enrolments, and the log of attempts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("site", sa.Column("key_check", sa.LargeBinary, nullable=False))
    op.create_table(
        "people",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("enrolled_at", sa.DateTime, nullable=False),
        sa.Column("consent", sa.Text, nullable=False),
        sa.Column("takes", sa.Integer, nullable=False),
        sa.Column("same_phrase", sa.Boolean, nullable=False),
        sa.Column("with_networks", sa.Boolean, nullable=False),
        sa.Column("pin_hash", sa.Text, nullable=False),
        sa.Column("pin_failures", sa.Integer, nullable=False),
        sa.Column("pin_tried_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "enrolments",
        sa.Column("number", sa.Integer, sa.ForeignKey("people.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("templates", sa.LargeBinary, nullable=False),
        sa.Column("features", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("trial", sa.Boolean, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("trace", sa.LargeBinary, nullable=False),
        sa.Column("drops", sa.Text, nullable=False),
    )
