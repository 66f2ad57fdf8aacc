"""How a job that was made from a published one names it."""

from typing import Literal

from paperseal.core.record import Actor, Digest, JobId, Record

Relation = Literal["amends", "redacts"]


class Removed(Record):
    """How many areas a redaction blacked out, and on how many pages."""

    areas: int
    pages: int


class Parent(Record):
    job: JobId
    relation: Relation
    manifest_sha256: Digest
    # Of an amendment: who first sent the documents, and so cannot approve it.
    submitter: Actor | None = None
    # Of a redaction.
    removed: Removed | None = None
