"""Who has enrolled digits, and which networks each person was enrolled with."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("enrolments", sa.Column("readings", sa.LargeBinary))
    op.add_column("people", sa.Column("with_digits", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("people", sa.Column("networks", sa.Text, nullable=False, server_default=""))
    op.execute("UPDATE people SET networks = 'face-reidentification-retail-0095 campplus-zh-en' WHERE with_networks")
    # In place: a table that is rebuilt would take its enrolments with it, by their foreign key.
    op.drop_column("people", "with_networks")
