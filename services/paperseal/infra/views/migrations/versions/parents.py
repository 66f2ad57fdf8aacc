"""Jobs that are made from jobs."""

import sqlalchemy as sa
from alembic import op

revision = "parents"
down_revision = "upstream_keys"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("parent", sa.String(), nullable=True))
    op.create_index("jobs_by_parent", "jobs", ["parent"], unique=False)
