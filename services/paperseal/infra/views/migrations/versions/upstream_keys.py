"""The key that submitted each job. No earlier event names one, so there is nothing to fill in."""

import sqlalchemy as sa
from alembic import op

revision = "upstream_keys"
down_revision = "1"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("upstream_key", sa.String()))
