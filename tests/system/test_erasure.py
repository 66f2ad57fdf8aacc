"""After an erasure no trace is left, whenever it comes and whatever crashes."""

import json
import random
import secrets
import socket
import time
from urllib.parse import urlsplit

import psutil
import pytest

from paperseal.client import Correction, Options
from paperseal.core.identity import plain_identity
from paperseal.core.record import digest
from paperseal.core.search.blinding import Blinder
from paperseal.core.submission import Details, Upload, idempotency_digest, reference_digest
from paperseal.infra.kafka.codec import encode
from paperseal.infra.storage import layout
from tests.faults.rig import Rig
from tests.harness import Deployment, digital_pdf, eventually
from tests.traces import traces


class Marked:
    """A job with a marker of its own in its document, its file's name, its reference and its correction."""

    def __init__(self, folder, pages=2):
        self.markers = self.text, self.name, self.reference, self.correction = [
            f"Zq{secrets.token_hex(8)}" for _ in range(4)
        ]
        self.file = digital_pdf(folder / f"{self.name}.pdf", *[f"Pupil {self.text}"] * pages)

    def submit(self, client, **options):
        self.id = client.submit([self.file], Options(**options), reference=self.reference).job_id
        return self

    def correct_and_publish(self, client, reviewer):
        added = Correction(page=0, box=(0.1, 0.5, 0.6, 0.55), text=self.correction)
        reviewer.approve(self.id, client.wait(self.id).draft_sha256, [added])
        assert client.wait(self.id).state == "published"
        return self


@pytest.fixture
def local(tmp_path):
    with Rig(tmp_path / "home") as rig:
        yield rig


def found_of(local, *jobs):
    processes = psutil.Process(local.parent.pid).children(recursive=True) if local.parent else ()
    return traces(local.settings, [marker for job in jobs for marker in job.markers], processes=processes)


def begin_upload(local, token, data):
    """Sends most of a file, and leaves the request open."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(local.url).port))
    lines = [
        "POST /v1/jobs HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {token}",
        f"Content-Length: {2 * len(data)}",
        "Content-Type: multipart/form-data; boundary=b",
        "",
        "--b",
        'Content-Disposition: form-data; name="file"',
    ]
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + data)
    return connection


def kill_everything(local):
    children = psutil.Process(local.parent.pid).children(recursive=True)
    local.parent.kill()
    local.parent.communicate()
    local.parent = None
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children))


def test_no_trace_in_the_home_in_open_files_or_in_a_restored_backup(local, tmp_path):
    client, reviewer, chance = local.client(), local.client(subject="reviewer"), random.Random(15)
    kept, published = (
        Marked(tmp_path).submit(client, review=True).correct_and_publish(client, reviewer) for _ in range(2)
    )
    # The search can fail: it finds all four, and only by decrypting.
    assert {marker for marker, _ in found_of(local, published)} == set(published.markers)
    eventually(lambda: all(place.endswith(".enc") for _, place in found_of(local, published)))
    assert "have no backup" in local.cli("doctor").stdout
    assert local.cli("backup", "create", tmp_path / "old").returncode == 0

    def is_in_the_index(job):
        token = Blinder(local.content.naming, "local").token(job.text.lower()).encode()
        return any(token in file.read_bytes() for file in (local.home / "views").glob("search.db*"))

    assert {hit.job_id for hit in client.search(published.text)} == {published.id} and is_in_the_index(published)
    erased = [published]
    client.act(published.id, "erase")
    assert [list(client.search(marker)) for marker in published.markers] == [[]] * 4
    eventually(lambda: not is_in_the_index(published))
    assert is_in_the_index(kept)
    for _ in range(6):
        erased.append(Marked(tmp_path, pages=chance.choice([1, 12])).submit(client, review=chance.random() < 0.5))
        eventually(lambda: client.status(erased[-1].id).events)
        time.sleep(chance.random() ** 2)
        client.act(erased[-1].id, "erase")
    eventually(lambda: not found_of(local, *erased))

    local.switch_on("slow_engine")
    being_read = Marked(tmp_path, pages=12).submit(client)
    eventually(lambda: any("/scratch/" in place for _, place in found_of(local, being_read)))
    with begin_upload(local, client.token, being_read.file.read_bytes() + bytes(12 << 20)):
        eventually(lambda: any((local.home / "objects" / layout.inbox("local")).glob("*#*")))
        kill_everything(local)
    local.switch_off("slow_engine")
    assert "its content is erased" in local.cli("erase", being_read.id).stdout
    erased.append(being_read)
    assert found_of(local, *erased) == set()

    assert local.cli("keys", "rotate", "content").returncode == local.cli("keys", "rewrap").returncode == 0
    assert "content key has changed" in local.cli("doctor").stdout
    assert local.cli("backup", "keys", tmp_path / "newest").returncode == 0
    home = tmp_path / "restored"
    said = local.cli("backup", "restore", tmp_path / "old", "--keys", tmp_path / "newest", PAPERSEAL_HOME=str(home))
    assert f"Job {published.id} of local has since lost its content" in said.stdout, said.stderr
    restored = Deployment(home)
    assert "last backed up at" in restored.cli("doctor").stdout
    assert found_of(restored, *erased) == set()
    assert {marker for marker, _ in found_of(restored, kept)} == set(kept.markers)


def test_no_guess_at_a_reference_or_a_key_can_be_tested_against_the_evidence(system, tmp_path):
    """This producer is as careless as the contract lets it be: nothing that it sends is random."""
    tenant = system.add_tenant()
    details = Details(reference="4410237", file_names=("a.pdf",)).model_dump_json().encode()
    system.objects.put(layout.inbox(tenant, "details"), details)
    words = {
        "reference_sha256": reference_digest(tenant, "4410237"),
        "idempotency_key_sha256": idempotency_digest("77"),
    }
    file, named = (
        digital_pdf(tmp_path / "a.pdf"),
        Upload(ref="details", sha256=digest(details), size_bytes=len(details)),
    )
    sent = system.submission(tenant, file, details=named, **words)
    system.upstream(tenant).to_tenant("intake", tenant, sent).result()
    client = system.client(tenant)
    (job,) = eventually(lambda: list(client.jobs(reference="4410237")))
    assert client.wait(job).state == "published"
    assert client.submit([file], reference="4410237", idempotency_key="77").job_id == job.job_id
    assert not list(system.objects.list(layout.inbox(tenant)))

    evidence = json.dumps(client.request("GET", f"{job.status_url}/events").json())
    plain, without_words = plain_identity(sent), sent.model_copy(update=dict.fromkeys(words))
    guesses = [
        *words.values(),
        plain.job,
        plain.request_sha256,
        named.sha256,
        *map(digest, map(encode, (sent, without_words))),
    ]
    assert digest(file.read_bytes()) in evidence
    assert [guess for guess in guesses if guess in evidence] == []
