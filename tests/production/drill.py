"""Three secured brokers, PostgreSQL, S3 and two of each service are hurt under load, and must lose nothing."""

import os
import shutil
import signal
import tempfile
import threading
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx

from paperseal.cli.connect import SERVICES
from paperseal.core.options import Options
from paperseal.documents.specimens import scan
from paperseal.evidence.verify import verify_folder
from paperseal.infra.runtime.config_files import read_trust
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.objects import ObjectStore
from tests.checker import Told, check, committed_entries
from tests.harness import digital_pdf, eventually
from tests.production.release import POLICY, TENANTS, Release
from tests.production.servers import S3, Kafka, Postgres, pointed_at

OUTAGE_S = 8
PATIENCE_S = 600
STARTED = time.monotonic()


def say(message):
    print(f"{time.monotonic() - STARTED:5.0f} s  {message}", flush=True)


class Load:
    """Each tenant sends scans to one api and text PDFs to the other, each job as soon as the last is published."""

    def __init__(self, release, tokens):
        self._release, self._tokens = release, tokens
        self._stopping, self._seeds = threading.Event(), count()
        # PyMuPDF serves one thread at a time.
        self._drawing = threading.Lock()
        self.told, self.published = {}, Counter()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(2 * len(TENANTS))
        self._clients = [self._pool.submit(self._send, tenant, api) for tenant in TENANTS for api in (0, 1)]
        return self

    def __exit__(self, failure, *_):
        self._stopping.set()
        self._pool.shutdown(wait=not failure)
        for client in self._clients if not failure else ():
            client.result()

    def wait_for_progress(self):
        """Two more jobs from every client, as the first may have been finished already."""
        before = self.published.copy()

        def moved():
            for client in self._clients:
                if client.done():
                    client.result()
            return all(self.published[name, api] >= before[name, api] + 2 for name in TENANTS for api in (0, 1))

        eventually(moved, PATIENCE_S)

    def _send(self, tenant, api):
        file = self._release.folder / f"{tenant}-{api}.pdf"
        with self._release.client(self._tokens[tenant], f"api-{api}") as client:
            while not self._stopping.is_set():
                with self._drawing:
                    digital_pdf(file) if api else file.write_bytes(scan(3, seed=next(self._seeds)))
                job = client.submit([file], Options(skip_review=True)).job_id
                self.told[tenant, job] = Told()
                status = client.wait(job, timeout_s=PATIENCE_S)
                assert status.state == "published", status
                self.told[tenant, job] = Told(status.state, status.manifest_sha256)
                self.published[tenant, api] += 1


def pod_that_shows(release, service, sign):
    """One that has work, going by its metrics. The loss of an idle one would prove little."""

    def found():
        metrics = {pod: httpx.get(release.url(pod, "metrics"), trust_env=False).text for pod in release.pods(service)}
        return next((pod for pod, text in metrics.items() if sign in text), None)

    return eventually(found)


def leader_in_full_sync(kafka, topic):
    """Two in sync must be left when it dies."""
    topics = kafka.admin().list_topics(timeout=60).topics
    if all(len(each.isrs) == 3 for found in topics.values() for each in found.partitions.values()):
        return f"kafka-{topics[topic].partitions[0].leader}"
    return None


def faults(release, kafka, postgres, s3):
    for topic, duty in (
        ("__consumer_offsets", "coordinates the groups"),
        (release.settings.topic("evidence"), "leads evidence"),
    ):
        leader = eventually(lambda: leader_in_full_sync(kafka, topic), PATIENCE_S)  # noqa: B023
        yield f"kill -9 {leader}, which {duty}", kafka.processes.outage(leader), True
    for service, sign in (
        ("ledger", "paperseal_backlog{"),
        ("projector", "paperseal_checkpoint_timestamp_seconds{"),
        ("processing", "paperseal_task_seconds_count{"),
    ):
        pod = pod_that_shows(release, service, sign)
        yield f"kill -9 {pod}", release.processes.outage(pod), True
    yield "restart PostgreSQL, with no checkpoint", postgres.processes.outage("postgres", signal.SIGQUIT), False
    yield "restart the S3 server", s3.processes.outage("s3", signal.SIGTERM), False


def hurt(release, load, servers):
    for name, outage, has_spare in faults(release, *servers):
        say(name)
        with outage:
            if has_spare:
                load.wait_for_progress()
                say("  both tenants go on without it")
            else:
                time.sleep(OUTAGE_S)
        release.wait_until_ready()
        load.wait_for_progress()
        say(f"  it is back; {load.published.total()} jobs are published")


def run(release, *arguments, **settings):
    result = release.cli(*arguments, **settings)
    say(f"paperseal {' '.join(map(str, arguments[:2]))}: {(result.stdout or result.stderr).strip()}")
    assert result.returncode == 0, result.stdout + result.stderr


def judge(release, told, trust_file, kept):
    wrong = check(release.settings, told)
    say(f"fault checker: {len(told)} acknowledged jobs, {len(wrong)} faults")
    assert not wrong, wrong
    run(release, "audit", "--trust", trust_file, *(f"--checkpoint={file}" for file in kept))


def keep_checkpoints(release):
    """As an auditor would. The restored log must extend them too."""
    archive = Archive(ObjectStore(release.settings.store_url))
    for tenant in TENANTS:
        (release.folder / tenant).write_text(archive.checkpoint(tenant))
    return [release.folder / tenant for tenant in TENANTS]


def require_shared_reading(release):
    readers = defaultdict(Counter)
    for entry in committed_entries(release.settings, read_trust(release.settings.trust_file)):
        if entry.event.kind == "pages_read":
            readers[entry.event.tenant][entry.event.actor] += 1
    for tenant, tasks in readers.items():
        say(f"pages of {tenant} were read by: {dict(tasks)}")
    assert any(len(tasks) == 2 for tasks in readers.values())


def require_working(release, tokens, told, trust_file):
    """The old tokens work, old jobs still verify, and new jobs continue the old logs."""
    for tenant in TENANTS:
        old = next(job for name, job in told if name == tenant)
        with release.client(tokens[tenant]) as client:
            new = client.wait(client.submit([digital_pdf(release.folder / "new.pdf")]).job_id, timeout_s=PATIENCE_S)
            told[tenant, new.job_id] = Told("published")
            for status in (client.status(old), new):
                client.download(status, release.folder / status.job_id)
                assert verify_folder(release.folder / status.job_id, read_trust(trust_file)).outputs_checked == 3


def drill(folder):
    with ExitStack() as stack:
        kafka = stack.enter_context(Kafka(folder / "kafka", brokers=3))
        postgres, s3 = stack.enter_context(Postgres(folder / "postgres")), stack.enter_context(S3(folder / "s3"))
        stack.enter_context(pointed_at(s3))
        say("three brokers, PostgreSQL and S3 are up")
        with Release(folder / "first", kafka, postgres, s3, replicas=dict.fromkeys(SERVICES, 2)) as first:
            tokens, trust_file = first.create_home(), first.settings.trust_file
            # Some of the made-up scans have a doubtful word, and nobody is here to review them.
            first.settings.policy_file.write_text(POLICY.replace("[defaults]", "[defaults]\nallow_skip_review = true"))
            first.run_setup_job()
            first.start()
            say(f"{len(first.addresses)} services are ready")
            with Load(first, tokens) as load:
                load.wait_for_progress()
                hurt(first, load, (kafka, postgres, s3))
                kept, backed_up = keep_checkpoints(first), dict.fromkeys(load.told.copy(), Told("published"))
                run(first, "backup", "create", folder / "backup", user=f"{first.prefix}backup")
                load.wait_for_progress()
            judge(first, load.told, trust_file, kept)
            require_shared_reading(first)
            run(first, "topics", "check")
        say("restoring under a new prefix, with a new database, store and home")
        with Release(folder / "second", kafka, postgres, s3, replicas={}) as second:
            run(second, "backup", "restore", folder / "backup")
            second.run_setup_job()
            second.start()
            for tenant in TENANTS:
                with second.client(tokens[tenant]) as client:
                    assert {client.wait(job, timeout_s=PATIENCE_S).state for job in client.jobs()} == {"published"}
            require_working(second, tokens, backed_up, trust_file)
            say("the restored deployment serves old jobs and publishes new ones")
            judge(second, backed_up, trust_file, kept)


if __name__ == "__main__":
    work = Path(tempfile.mkdtemp(prefix="paperseal-drill-"))
    say(f"logs and data are in {work}, which is kept if the drill fails")
    try:
        drill(work)
    except BaseException:
        traceback.print_exc()
        # The clients' threads would go on waiting for servers that are gone.
        os._exit(1)
    shutil.rmtree(work)
    say("the drill passed")
