"""Clients that keep sending jobs, and remember what they were told."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from confluent_kafka import KafkaException
from sqlalchemy import func, select

from paperseal.client import ApiError, Marks
from paperseal.core.options import Options
from paperseal.core.record import digest
from paperseal.documents.forms.specimen import blank_form, filled_form
from paperseal.documents.specimens import scan
from paperseal.infra.views.database import connect
from paperseal.infra.views.tables import jobs
from paperseal.tools.loadtest.correspondence import chat_export, mail_with, word_letter
from tests.checker import Told
from tests.faults.rig import QUICK
from tests.harness import digital_pdf, eventually


class Traffic:
    def __init__(self, rig, folder, seed, *, every_kind=False):
        """With `every_kind` it also sends forms and mail, and amends, redacts and erases some of what is published."""
        self.rig = rig
        self.told = {}
        self.expected = {}
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(32)
        self._sending = []
        self._sequel_pool, self._later, self.erased = ThreadPoolExecutor(8), [], set()
        self.tenants = [rig.add_tenant(name, **QUICK) for name in ("north", "south", "west")]
        self.clients = {tenant: rig.client(tenant) for tenant in self.tenants}
        self.producers = {tenant: rig.upstream(tenant) for tenant in self.tenants}
        (folder / "scan.pdf").write_bytes(scan(2, seed=seed))
        (folder / "junk.pdf").write_text("<html>Please sign in</html>")
        letter, batch = digital_pdf(folder / "letter.pdf"), digital_pdf(folder / "batch.pdf", "One", "Two", "Three")
        self._letter = (digest(letter.read_bytes()),)
        plain, split = Options(skip_review=True), Options(split="every:1")
        self._kinds = [
            *[([letter], plain, "published")] * 4,
            *[([folder / "scan.pdf"], plain, "published")] * 2,
            *[([batch], split, "published")] * 2,
            ([letter, batch], plain, "published"),
            ([folder / "junk.pdf"], plain, "rejected"),
        ]
        self._sequels = [None] * 17 + [self._amend, self._redact, self._erase] if every_kind else [None]
        if every_kind:
            self._add_kinds(folder, letter)

    @property
    def sent(self):
        return len(self._sending)

    def send(self, count=1, *, copies=1):
        for _ in range(count):
            tenant, kind = self._random.choice(self.tenants), self._random.choice(self._kinds)
            way = self._random.choice([self._upload, self._upload, self._produce])
            # Only the api knows a file by its name.
            way = way if kind[0][0].suffix == ".pdf" else self._upload
            sequel = self._random.choice(self._sequels) if kind[0][0].name == "letter.pdf" else None
            self._sending.append(self._pool.submit(self._job, way, tenant, *kind, f"key-{self.sent}", copies, sequel))

    def wait_until_open(self, most):
        views = connect(self.rig.settings.database_url)
        with views.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            settled = select(func.count()).where(jobs.c.settled, jobs.c.parent.is_(None))
            eventually(lambda: self.sent - db.scalar(settled) <= most, timeout_s=600)
        views.dispose()

    def settle(self):
        """Waits for every job, replaying those that ran out of attempts. Returns the jobs that ended wrongly."""
        for each in chain(self._sending, self._later):
            each.result()
        list(self._pool.map(self._follow, list(self.told)))
        return [f"job {key[1]} is {told.state}" for key, told in self.told.items() if told.state != self.expected[key]]

    def _add_kinds(self, folder, letter):
        made = {"blank.pdf": blank_form(), "form.pdf": filled_form(), "chat.json": chat_export(".json", 20)}
        for name, data in (made | {"mail.eml": mail_with([("letter.docx", word_letter())])}).items():
            (folder / name).write_bytes(data)
        for client in self.clients.values():
            client.add_form("plan", folder / "blank.pdf")
        self._kinds += [([letter], Options(skip_review=True), "published")] * 16
        self._kinds += [
            ([folder / name], Options(skip_review=True), "published") for name in ("form.pdf", "chat.json", "mail.eml")
        ]
        self._kinds += [([letter], Options(pdfa=True), "published")]
        self.reviewers = {tenant: self.rig.client(tenant, subject="reviewer") for tenant in self.tenants}

    def _job(self, way, tenant, files, options, expected, key, copies, sequel):
        (job,) = {way(tenant, files, options, key) for _ in range(copies)}
        self._expect(tenant, job, expected)
        if sequel:
            self._later.append(self._sequel_pool.submit(sequel, tenant, job))

    def _expect(self, tenant, job, state):
        with self._lock:
            self.told[tenant, job], self.expected[tenant, job] = Told(), state

    def _amend(self, tenant, job):
        self._follow((tenant, job))
        self._expect(tenant, child := self.clients[tenant].amend(job).job_id, "published")
        self.reviewers[tenant].approve(child, self._follow((tenant, child)).draft_sha256)

    def _redact(self, tenant, job):
        self._follow((tenant, job))
        self._expect(tenant, self.reviewers[tenant].redact(job, Marks(phrases=["clinic"])).job_id, "published")

    def _erase(self, tenant, job):
        self._follow((tenant, job))
        eventually(lambda: _is_erased(self.clients[tenant], job), timeout_s=300)
        self.erased.add(job)

    def search_faults(self):
        """Of the letters, each that is published, and neither erased nor superseded, must be found, and no other."""
        for tenant, client in self.clients.items():
            letters = [job for job in client.jobs(state="published") if tuple(job.inputs) == self._letter or job.parent]
            wanted = {job.job_id for job in letters if not (job.erased or job.superseded_by)}
            found = {hit.job_id for hit in client.search('"a referral for the"', exact=True)}
            yield from (f"job {job} of {tenant} is not found" for job in wanted - found)
            yield from (f"job {job.job_id} is still found" for job in letters if job.job_id in found - wanted)
            yield from (
                f"job {job.job_id} is not erased" for job in letters if job.job_id in self.erased and not job.erased
            )

    def _upload(self, tenant, files, options, key):
        return self.clients[tenant].submit(files, options, idempotency_key=key).job_id

    def _produce(self, tenant, files, options, key):
        submission = self.rig.submission(tenant, *files, options=options, idempotency_key_sha256=digest(key.encode()))
        while True:
            try:
                self.producers[tenant].to_tenant("intake", tenant, submission).result()
            except KafkaException:
                continue
            return self.rig.job_of(submission)

    def _follow(self, key):
        client, job = self.clients[key[0]], key[1]
        eventually(lambda: _is_known(client, job), timeout_s=300)
        while (status := client.wait(job, timeout_s=600)).state == "dead_lettered":
            _replay(client, job)
        self.told[key] = Told(status.state, status.manifest_sha256)
        return status


def _is_erased(client, job):
    try:
        return client.act(job, "erase").erased
    except ApiError as error:
        if error.status != 202:
            raise
        return False


def _replay(client, job):
    """While no ledger serves the job, a replay is only asked for. It may then be recorded before the next is sent."""
    try:
        client.act(job, "replay")
    except ApiError as error:
        if error.status not in (202, 409):
            raise


def _is_known(client, job):
    """A job that came through Kafka has no status until the ledger has recorded it."""
    try:
        return client.status(job)
    except ApiError as error:
        if error.status != 404:
            raise
        return None
