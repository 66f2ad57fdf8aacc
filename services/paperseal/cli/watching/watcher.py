"""One round of a watch. Every step can be repeated, so a watch may be killed at any moment."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from paperseal.cli.batch import JOBS_AT_ONCE
from paperseal.cli.job_flags import JobFlags
from paperseal.cli.job_report import JobReport, collect, refusal
from paperseal.cli.output import say
from paperseal.cli.watching.arrivals import Arrival, Arrivals
from paperseal.cli.watching.journal import LOST, SENT, Entry, Journal
from paperseal.client import ApiError, Client
from paperseal.core.media import type_claimed_by
from paperseal.core.reasons import Reason
from paperseal.core.record import digest
from paperseal.errors import UserError
from paperseal.hashing import file_sha256

# These are the file's own fault. Any other refusal is that of the options or the token, and would meet every file.
_FILE_AT_FAULT = (Reason.REQUEST_TOO_LARGE, Reason.TOO_LARGE, Reason.INPUT_COUNT, Reason.MEDIA_TYPE_NOT_ALLOWED)
# Of the jobs that wait for a person, so many are asked after in a round.
_WAITING_ASKED = 20


class Watcher:
    def __init__(self, client: Client, folder: Path, journal: Journal, flags: JobFlags, *, settle_s: float) -> None:
        self._client, self._journal, self._flags, self._options = client, journal, flags, flags.options()
        self._arrivals = Arrivals(folder, out=flags.out, merge=flags.merge, settle_s=settle_s, note=self._note)
        self._said: set[str] = set()
        self._still_so: set[str] = set()
        self._last_asked: dict[str, float] = {}

    def look(self) -> bool:
        """Returns whether jobs are under way."""
        with self._through_outages():
            for entry in self._due():
                with self._through_faults_of(entry.name):
                    self._follow(entry)
        complete = self._arrivals.complete(time.monotonic(), is_known=lambda each: self._journal.knows(each.version))
        with self._through_outages():
            for arrival in complete:
                if len(self._under_way()) >= JOBS_AT_ONCE:
                    break
                with self._through_faults_of(arrival.name):
                    self._send(arrival)
        self._said, self._still_so = self._still_so, set()
        return bool(self._under_way())

    def _under_way(self) -> list[Entry]:
        return [each for each in self._journal.open.values() if each.state == SENT]

    def _due(self) -> list[Entry]:
        waiting = (each for each in self._journal.open.values() if each.state != SENT)
        longest_ago = sorted(waiting, key=lambda each: self._last_asked.get(each.version, 0))
        return [*self._under_way(), *islice(longest_ago, _WAITING_ASKED)]

    def _send(self, arrival: Arrival) -> None:
        flags, entry = (
            self._flags,
            Entry(name=arrival.name, version=arrival.version, files=list(map(str, arrival.files))),
        )
        try:
            job = self._client.submit(
                arrival.files,
                self._options,
                idempotency_key=self._key_of(arrival),
                reference=flags.reference,
                consent=flags.consent,
            )
        except ApiError as error:
            if error.status != 413 and error.code not in _FILE_AT_FAULT:
                raise
            self._report(entry, refusal(arrival.files, error))
        else:
            sent_before = job.sent_before and not flags.again
            self._journal.record(entry.model_copy(update={"job_id": job.job_id, "sent_before": sent_before}))

    def _key_of(self, arrival: Arrival) -> str:
        """Follows from what is sent, so that neither a kill just after the upload nor a move makes a second job."""
        contents = [(file_sha256(file), type_claimed_by(file.name)) for file in arrival.files]
        place = [str(self._flags.out.resolve()), arrival.name] if self._flags.again else []
        return digest(json.dumps([contents, self._options.model_dump(), self._flags.reference, place]).encode())

    def _follow(self, entry: Entry) -> None:
        assert entry.job_id
        self._last_asked[entry.version] = time.monotonic()
        try:
            status = self._client.status(entry.job_id)
        except ApiError as error:
            if error.code != "no_such_job":
                raise
            say(
                f"{entry.name}: the deployment does not know job {entry.job_id}. The file is sent again if it is there."
            )
            self._journal.record(entry.model_copy(update={"state": LOST}))
            return
        if status.settled and status.state != entry.state:
            files = list(map(Path, entry.files))
            self._report(entry, collect(self._client, status, files, self._flags.out, sent_before=entry.sent_before))

    def _report(self, entry: Entry, report: JobReport) -> None:
        """The folder is written before the journal says so."""
        report.show(list(map(Path, entry.files)), as_json=self._flags.as_json)
        outcome = {"state": str(report.state), "reason": report.reason, "message": report.message}
        self._journal.record(entry.model_copy(update=outcome | {"sent_before": False}))

    def _note(self, message: str) -> None:
        """Says it once, however long it stays so."""
        if message not in self._said | self._still_so:
            say(message)
        self._still_so.add(message)

    @contextmanager
    def _through_outages(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.status not in (0, 429) and error.status < 500:
                raise
            self._note(f"{str(error).rstrip('.')}. The watch goes on trying.")

    @contextmanager
    def _through_faults_of(self, name: str) -> Iterator[None]:
        """One file's trouble does not hold up the others."""
        try:
            yield
        except (OSError, UserError) as error:
            # The job, or the file, may have changed between two steps.
            if (
                isinstance(error, ApiError)
                and error.status not in (409, 410, 500)
                and error.code != Reason.IDEMPOTENCY_CONFLICT
            ):
                raise
            self._note(f"{name}: {str(error).rstrip('.')}. It is tried again.")
