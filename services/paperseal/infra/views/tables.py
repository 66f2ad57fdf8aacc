"""The tables as they are today. Every change to them needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()

# How far the rows have got. It is committed with them.
positions = Table(
    "positions",
    metadata,
    Column("partition", Integer, primary_key=True, autoincrement=False),
    Column("topic_id", String, nullable=False),
    Column("next_offset", BigInteger, nullable=False),
)

logs = Table(
    "logs",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("peaks", LargeBinary, nullable=False),
    # The offset of the first record that did not follow from the tenant's history.
    Column("halted_at", BigInteger),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("time_ms", BigInteger, nullable=False),
    Column("note", Text, nullable=False),
)

nodes = Table(
    "nodes",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("level", Integer, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("hash", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("tenant_seq", BigInteger, primary_key=True),
    Column("job", String, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Column("keyid", String, nullable=False),
    Column("sig", LargeBinary, nullable=False),
    Index("events_of_job", "tenant", "job", "tenant_seq"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("job", String, primary_key=True),
    Column("tenant", String, nullable=False),
    # The tenant's sequence number of the job's first event: a stable order for paging.
    Column("first_seq", BigInteger, nullable=False),
    # Likewise of the event that recorded its manifest, and of the last that erased or expired content.
    Column("closed_seq", BigInteger),
    Column("removal_seq", BigInteger),
    Column("state", String, nullable=False),
    Column("events", Integer, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("settled", Boolean, nullable=False),
    Column("awaits_manifest", Boolean, nullable=False),
    Column("reference_sha256", String),
    Column("updated_ms", BigInteger, nullable=False),
    # When the next part of its content is due to expire.
    Column("expires_ms", BigInteger),
    Column("backlog_pages", Integer, nullable=False),
    Column("backlog_bytes", BigInteger, nullable=False),
    Column("backlog_fan_out", Integer, nullable=False),
    Column("folded", Text, nullable=False),
    Column("manifest", LargeBinary),
    # The job that this one amends or redacts.
    Column("parent", String),
    Column("upstream_key", String),
    Index("jobs_in_order", "tenant", "first_seq"),
    Index("jobs_by_state", "state", "tenant", "first_seq"),
    Index("jobs_by_reference", "reference_sha256"),
    Index("jobs_active", "active", "tenant"),
    Index("jobs_awaiting_manifest", "awaits_manifest"),
    Index("jobs_by_closing", "tenant", "closed_seq"),
    Index("jobs_by_removal", "tenant", "removal_seq"),
    Index("jobs_by_expiry", "expires_ms"),
    Index("jobs_by_parent", "parent"),
)

# Every file that came in or went out.
files = Table(
    "files",
    metadata,
    Column("sha256", String, primary_key=True),
    Column("job", String, primary_key=True),
)

# From `receipts`, so a rebuild has only those that the topic still keeps.
refusals = Table(
    "refusals",
    metadata,
    Column("partition", Integer, primary_key=True),
    Column("time_ms", BigInteger, primary_key=True),
    Column("offset", BigInteger, primary_key=True),
    Column("tenant", String),
    Column("receipt", Text, nullable=False),
    Index("refusals_of_tenant", "tenant", "time_ms"),
)
