"""What happens to a job after it is closed: the auditor's questions, new keys, retention and erasure."""

import base64
import json
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
from confluent_kafka import Producer
from tlog_scales import tlog

from paperseal.apps.janitor.cleaning import Cleaner
from paperseal.core.lifecycle.commands import Command
from paperseal.core.lifecycle.events import Released
from paperseal.core.record import digest
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.merkle import leaf_hash
from paperseal.evidence.verify import verify_folder
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.storage import layout
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views.database import connect
from tests.faults.rig import Rig
from tests.harness import digital_pdf, eventually


@pytest.fixture(scope="module")
def local(kafka, tmp_path_factory):
    quick = {"janitor_interval_s": 1, "upload_expiry_s": 4, "checkpoint_interval_s": 1}
    with Rig(tmp_path_factory.mktemp("custody"), kafka, **quick) as rig:
        yield rig


def stored(local, tenant):
    """The tenant's objects that can hold content."""
    folders = (f"tenants/{tenant}/{name}" for name in ("jobs", "inbox", "envelopes"))
    return sorted(each.key for folder in folders for each in local.objects.list(folder))


def kinds(local, tenant):
    return {key.rpartition("/")[2].partition("-")[0] for key in stored(local, tenant) if "/jobs/" in key}


def test_the_auditors_question(local, tmp_path):
    file = digital_pdf(tmp_path / "a.pdf")
    (line,) = local.process(file, out=tmp_path)
    trust = ("--trust", local.settings.trust_file)
    as_auditor = {"PAPERSEAL_TOKEN": local.token(roles=["auditor"])}
    text = local.cli("provenance", file, *trust, "--html", tmp_path / "report.html", **as_auditor).stdout
    output = digest(Path(line["dir"], "output-1.pdf").read_bytes())
    for said, review in ((text, "none was needed"), ((tmp_path / "report.html").read_text(), "Nobody reviewed it")):
        assert all(fact in said for fact in (line["job_id"], "local-user", output, review))
    answer = json.loads(local.cli("provenance", output.upper(), *trust, "--json", **as_auditor).stdout)
    assert [job["job_id"] for job in answer["jobs"]] == [line["job_id"]]
    assert "No job" in local.cli("provenance", file, *trust, PAPERSEAL_TOKEN=local.token(local.add_tenant())).stderr


def test_the_served_proofs_satisfy_an_outside_library_and_the_export_is_one_tenants(local, tmp_path):
    tenant = local.add_tenant()
    client, http = local.client(tenant, subject="examiner"), local.http(tenant)
    heads = []
    for name in ("old", "new"):
        client.wait(client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id)
        assert local.cli("checkpoint", "--out", tmp_path / name, PAPERSEAL_TOKEN=client.token).returncode == 0
        heads.append(tlog.Checkpoint.from_text((tmp_path / name).read_text()))
    old, new = heads

    def hashes(route, **query):
        return [base64.b64decode(each) for each in http.get(f"/v1/log/{route}", params=query).json()["hashes"]]

    tlog.ConsistencyProof(old.size, new.size, hashes("consistency", old=old.size, new=new.size)).check(
        old.root_hash, new.root_hash
    )
    local.cli("export", "--out", tmp_path / "export", PAPERSEAL_TOKEN=client.token)
    leaf = base64.b64decode(json.loads((tmp_path / "export").read_text().splitlines()[3])["payload"])
    tlog.InclusionProof(3, new.size, hashes("inclusion", index=3, size=new.size)).check(leaf_hash(leaf), new.root_hash)

    arguments = (
        "--trust",
        local.settings.trust_file,
        "--export",
        tmp_path / "export",
        "--checkpoint",
        tmp_path / "old",
    )
    report = json.loads(local.cli("audit", *arguments, "--json").stdout)
    assert (report["findings"], list(report["tenants"])) == ([], [tenant])
    assert (report["tenants"][tenant]["jobs"], report["tenants"][tenant]["complete_through"]) == (2, old.size)
    (access,) = http.get("/v1/access-log", params={"day": datetime.now(UTC).date().isoformat()}).json()
    assert (access["subject"], access["what"]) == ("examiner", "export")


def test_an_idle_log_still_gets_fresh_checkpoints(local):
    client = local.client(local.add_tenant())

    def latest():
        return Checkpoint.verify(client.request("GET", "/v1/log/checkpoint").text, local.trust)

    first = latest()
    assert eventually(lambda: (later := latest()).time_ms > first.time_ms and later).size == first.size == 0


def test_a_bundle_verifies_after_rotation_and_erasure_and_nothing_comes_back(local, tmp_path):
    tenant = local.add_tenant()
    client, producer = local.client(tenant), local.upstream(tenant)
    as_them = {"PAPERSEAL_TOKEN": client.token}
    file = digital_pdf(tmp_path / "a.pdf")
    job = client.wait(client.submit([file]).job_id).job_id
    old_ledger = local.signer("ledger").keyid
    assert "First run" in local.cli("keys", "revoke", old_ledger).stderr
    for role in ("ledger", "projector"):
        assert local.cli("keys", "rotate", role).returncode == 0
    assert local.cli("keys", "revoke", old_ledger[:16]).returncode == 0

    assert "under a legal hold" in local.cli("hold", job, **as_them).stdout
    assert "legal hold" in local.cli("erase", job, **as_them).stderr
    assert local.cli("release", job, **as_them).returncode == local.cli("erase", job, **as_them).returncode == 0
    eventually(lambda: stored(local, tenant) == [])
    assert local.http(tenant).get(f"/v1/jobs/{job}/outputs/output-1.pdf").status_code == 410

    producer.to_tenant("intake", tenant, local.submission(tenant, file)).result()
    again = local.cli("process", file, "--out", tmp_path, "--json", **as_them)
    assert (again.returncode, json.loads(again.stdout)["reason"]) == (1, "content_gone")
    eventually(lambda: stored(local, tenant) == [])
    verified = verify_folder(Path(json.loads(again.stdout)["dir"]), local.trust)
    assert verified.job.erased and verified.outputs_checked == 0
    assert local.cli("audit", "--trust", local.settings.trust_file).returncode == 0


def test_a_late_worker_brings_nothing_back(local, tmp_path):
    tenant = local.add_tenant()
    client = local.client(tenant)
    with local.during("slow_engine"):
        job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
        eventually(lambda: client.status(job).state == "processing")
        assert client.act(job, "erase").state == "cancelled"
        eventually(lambda: stored(local, tenant) == [])
    eventually(lambda: local.metric("processing", "paperseal_task_failures_total", reason="cancelled_on_request"))
    assert stored(local, tenant) == []


def test_content_expires_by_kind_and_rejected_originals_too(local, tmp_path):
    tenant = local.add_tenant(retention="{ originals_days = 0, results_days = 0 }")
    client = local.client(tenant)
    job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
    eventually(lambda: len(client.status(job).expired) == 2 and kinds(local, tenant) == {"outputs"})
    client.download(client.status(job), tmp_path / "out")
    assert verify_folder(tmp_path / "out", local.trust).outputs_checked == 3

    strict = local.client(tenant := local.add_tenant(retention="{ rejected_days = 0 }"))
    (tmp_path / "junk").write_text("not a document")
    job = strict.submit([tmp_path / "junk"]).job_id
    eventually(lambda: strict.status(job).expired and stored(local, tenant) == [])


def test_what_nothing_refers_to_expires_but_an_open_jobs_content_stays(local, tmp_path):
    tenant = local.add_tenant(review='"all"')
    client = local.client(tenant)
    job = client.wait(client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id).job_id
    before = [key for key in stored(local, tenant) if "/jobs/" in key]
    local.objects.put(layout.inbox(tenant, "abandoned"), b"never submitted")
    eventually(lambda: stored(local, tenant) == before)

    local.content.of(tenant, job).put("results", b"from an attempt that lost its lease")
    client.act(job, "cancel")
    eventually(lambda: stored(local, tenant) == before)


def test_two_jobs_can_share_an_upload_and_erasure_spares_the_other_and_outlives_a_bad_reference(local, tmp_path):
    tenant = local.add_tenant(review='"all"')
    client, producer = local.client(tenant), local.upstream(tenant)
    first = local.submission(tenant, digital_pdf(tmp_path / "a.pdf"))
    second = first.model_copy(update={"reference_sha256": "1" * 64})
    below_a_file = first.inputs[0].model_copy(update={"ref": f"{first.inputs[0].ref}/x"})
    odd = first.model_copy(update={"reference_sha256": "2" * 64, "inputs": (below_a_file,)})
    for each in (odd, first, second):
        producer.to_tenant("intake", tenant, each).result()
    eventually(lambda: [job.settled for job in client.jobs()] == [True] * 3)
    erased = [client.act(local.job_of(each), "erase").job_id for each in (odd, first)]
    eventually(lambda: not any(job in key for job in erased for key in stored(local, tenant)))
    assert (
        client.request("GET", f"/v1/jobs/{local.job_of(second)}/inputs/0").content == (tmp_path / "a.pdf").read_bytes()
    )


def test_a_shared_upload_is_kept_for_a_job_that_waits_past_its_expiry(local, tmp_path):
    tenant = local.add_tenant()
    client, producer = local.client(tenant), local.upstream(tenant)
    first = local.submission(tenant, digital_pdf(tmp_path / "a.pdf"))
    second = first.model_copy(update={"reference_sha256": "1" * 64})
    producer.to_tenant("intake", tenant, first).result()
    eventually(lambda: local.objects.exists(layout.taken_upload(tenant, first.inputs[0].ref)))
    with local.during("stall_admission"):
        producer.to_tenant("intake", tenant, second).result()
        local.objects.put(later := layout.inbox(tenant, "abandoned"), b"x")
        eventually(lambda: not local.objects.exists(later))
    assert client.wait(local.job_of(second)).state == "published"


def test_a_hold_is_not_taken_for_granted_while_a_release_is_on_its_way(local, tmp_path):
    client, http = local.client(), local.http()
    job = client.wait(client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id).job_id
    events = client.act(job, "hold").events
    projector = local.running("projector")
    projector.suspend()
    try:
        release = Command(tenant="local", job=job, actor="tester", seen_events=events, body=Released())
        Sender(local.settings, lambda: local.signer("api")).command(release).result()
    finally:
        threading.Timer(1, projector.resume).start()
    answer = http.post(f"/v1/jobs/{job}/hold").json()
    assert (answer["held"], answer["events"]) == (True, events + 2)


def test_an_erasure_looks_at_its_own_job_alone_and_waits_for_no_halted_tenant(local, tmp_path, monkeypatch):
    """It leaves a tenant halted, so it comes last."""
    halted, tenant = local.add_tenant(), local.add_tenant()
    client = local.client(tenant)
    job, other = (client.wait(client.submit([digital_pdf(tmp_path / "a.pdf")])).job_id for _ in range(2))
    producer = Producer(local.settings.kafka())
    producer.produce(local.settings.topic("evidence"), b"forged", f"{halted}/0", partition=0)
    producer.flush(60)
    local.wait_until_replaced("ledger", local.kill("ledger"))
    eventually(lambda: local.metric("ledger", "paperseal_halted_tenants") == 1)
    client.act(job, "erase")
    eventually(lambda: not any(job in key for key in stored(local, tenant)))
    assert any(other in key for key in stored(local, tenant))

    listed, list_objects = [], ObjectStore.list
    monkeypatch.setattr(ObjectStore, "list", lambda store, folder: listed.append(folder) or list_objects(store, folder))
    monkeypatch.setattr(layout, "janitor_cursor", lambda *_: "another-cursor")
    Cleaner(local.content, connect(local.settings.database_url), tenant).carry_out_removals()
    assert listed and all(folder.endswith(job) for folder in listed)
