"""A tenant's uploads, and the stored submissions that say which job each is for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from paperseal.core.lifecycle.events import Received
from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import digest
from paperseal.core.submission import Submission, Upload
from paperseal.infra.kafka.codec import decode, encode
from paperseal.infra.storage import cipher, layout
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.storage.objects import checked

_UPLOAD_KEY = "upload key"


class Inbox:
    def __init__(self, store: ContentStore, tenant: str) -> None:
        self._store, self._objects, self._tenant = store, store.objects, tenant

    def seal_upload_key(self, job: str, key: bytes) -> str:
        """The api encrypts uploads before it knows their job. Sealed so, their key goes when the job's does."""
        return cipher.seal(key, self._store.of(self._tenant, job).key("originals"), _UPLOAD_KEY)

    def keep(self, job: str, submission: Submission) -> str:
        """Stores a submission, without the digests that could be guessed. Returns its name in the evidence."""
        guessable = dict.fromkeys(("idempotency_key_sha256", "reference_sha256", "split_phrase_sha256"))
        record = encode(submission.model_copy(update=guessable))
        name = self._store.naming.keyed(digest(record))
        self._objects.put(layout.submission(self._tenant, job, name), record)
        return name

    def take(
        self,
        job: str,
        inputs: tuple[str, ...],
        request: Received,
        *,
        watch: Callable[[Iterable[bytes]], Iterator[bytes]] = iter,
    ) -> dict[str, Reason]:
        """Moves a job's uploads into its content. Returns what is wrong with each that it lacks, by its name there.

        The job keeps the very bytes that were checked: the caller could still overwrite those in the inbox.
        Each upload passes through `watch`, which may break the copy off.
        """
        content, names = self._store.of(self._tenant, job), [*inputs, *filter(None, [request.details_sha256])]
        if all(content.has("originals", name) for name in names):
            return {}
        submission = self._stored_submission(job, request.envelope_sha256)
        faults: dict[str, Reason] = {}
        taken = []
        for name, upload in zip(names, submission.uploads, strict=True):
            try:
                plain = watch(self._plain_bytes(job, upload, submission.upload_key))
                content.put_named("originals", name, checked(plain, sha256=upload.sha256, size=upload.size_bytes))
            except Failure as failure:
                if failure.reason not in (Reason.OBJECT_MISSING, Reason.CHECKSUM_MISMATCH):
                    raise
                # An earlier attempt may have moved it.
                if not content.has("originals", name):
                    faults[name] = failure.reason
            else:
                taken.append((name, upload))
        for name, upload in taken:
            if submission.upload_key is None:
                self._objects.put(layout.taken_upload(self._tenant, upload.ref), f"{job} {name}".encode())
            self._objects.delete(layout.inbox(self._tenant, upload.ref))
        return faults

    def submissions(self, job: str = "") -> Iterator[tuple[str, str, int]]:
        """Of one job, or of all: each one's job, its object's key, and when it was stored."""
        for each in list(self._objects.list(layout.submission(self._tenant, job))):
            yield each.key.split("/")[-2], each.key, each.modified_ms

    def uploads_of(self, submission_key: str) -> set[str]:
        return {layout.inbox(self._tenant, ref) for ref in self._refs(submission_key)}

    def needed_by(self, submission_key: str) -> set[str]:
        """Its uploads, and the notes that lead to them if another job has taken them."""
        places = layout.inbox, layout.taken_upload
        return {place(self._tenant, ref) for ref in self._refs(submission_key) for place in places}

    def _refs(self, submission_key: str) -> list[str]:
        record = self._objects.get_if_present(submission_key)
        return [each.ref for each in decode(record, Submission).uploads] if record else []

    def _stored_submission(self, job: str, name: str) -> Submission:
        record = self._objects.get_if_present(layout.submission(self._tenant, job, name))
        if record is None or name not in self._store.naming.spellings(digest(record)):
            raise Failure(Reason.STORAGE_FAULT)
        return decode(record, Submission)

    def _plain_bytes(self, job: str, upload: Upload, sealed_key: str | None) -> Iterator[bytes]:
        place = layout.inbox(self._tenant, upload.ref)
        stored = self._objects.open(place)
        if stored is None:
            return self._taken_earlier(upload)
        if sealed_key is None:
            return stored
        key = cipher.unseal(sealed_key, self._store.of(self._tenant, job).key("originals"), _UPLOAD_KEY)
        return cipher.decrypted(stored, key, place)

    def _taken_earlier(self, upload: Upload) -> Iterator[bytes]:
        """A producer may name one upload in several jobs. The first leaves a note, and the others copy from it."""
        if note := self._objects.get_if_present(layout.taken_upload(self._tenant, upload.ref)):
            job, name = note.decode().split()
            with suppress(ContentErased):
                yield from self._store.of(self._tenant, job).named_chunks("originals", name)
                return
        raise Failure(Reason.OBJECT_MISSING)
