"""What an outside auditor can hold a running deployment to: its witnesses, its access log and its report."""

import json
import signal
from datetime import UTC, datetime

import pytest

from paperseal.infra.kafka.sender import Sender
from paperseal.infra.storage.access_log import BATCHES
from tests.harness import Deployment, digital_pdf, eventually
from tests.witnesses import OwnWitness, write_list


@pytest.fixture(scope="module")
def local(kafka, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("proof"), kafka, access_log_interval_s=1) as deployment:
        yield deployment


def publish(local, client, path):
    return client.wait(client.submit(digital_pdf(path)).job_id)


def test_witnesses_cosign_through_a_stall_a_kill_and_a_new_key(local, tmp_path):
    trust, client = ("--trust", local.settings.trust_file), local.client()

    def verified(job, listed):
        client.download(job, tmp_path / job.job_id)
        result = local.cli("verify", tmp_path / job.job_id, *trust, "--witnesses", listed)
        return result.stdout if result.returncode == 0 else ""

    with (
        OwnWitness(tmp_path / "one", "district.example", trust[1]) as one,
        OwnWitness(tmp_path / "two", "insurer.example", trust[1]) as two,
    ):
        both, either = write_list(tmp_path / "both", one, two), write_list(tmp_path / "either", one, two, threshold=1)
        write_list(local.settings.witnesses_file, one, two)
        first = publish(local, client, tmp_path / "a.pdf")
        assert "insurer.example vouched on" in eventually(lambda: verified(first, both))
        assert "the operator's word was taken" in local.cli("verify", tmp_path / first.job_id, *trust).stdout

        two.process.send_signal(signal.SIGSTOP)
        second = publish(local, client, tmp_path / "b.pdf")
        assert "insurer.example" not in eventually(lambda: verified(second, either))
        assert verified(first, both) and not verified(second, both)

        two.kill()
        assert local.cli("keys", "rotate", "projector").returncode == 0
        third = publish(local, client, tmp_path / "c.pdf")
        two.start()
        eventually(lambda: verified(third, both))
        assert local.metric("projector", "paperseal_witnessed_timestamp_seconds", witness="insurer.example") > 0
        assert two.cli("show").returncode == 0

        local.cli("export", "--out", tmp_path / "log")
        for source in (("--export", tmp_path / "log"), ()):
            said = local.cli("audit", *trust, *source, "--witnesses", both).stdout
            assert "witnessed by district.example at" in said and "The audit passed" in said
    local.settings.witnesses_file.unlink()


def test_the_access_log_cannot_lose_an_entry_unseen(local, tmp_path):
    tenant, trust = local.add_tenant(), ("--trust", local.settings.trust_file)
    client, export = local.client(tenant, subject="nosy"), tmp_path / "log"
    job = publish(local, client, tmp_path / "a.pdf")
    for _ in range(3):
        client.download(job, tmp_path / "job")

    def audit():
        local.cli("export", "--out", export, PAPERSEAL_TOKEN=client.token)
        return json.loads(local.cli("audit", *trust, "--export", export, "--json").stdout)

    eventually(lambda: not list(local.objects.list(f"access/{tenant}")))
    report = eventually(lambda: (each := audit())["tenants"][tenant]["accesses"] >= 3 and each)
    assert report["findings"] == [] and report["tenants"][tenant]["accesses_checked"]
    listed = client.request("GET", "/v1/access-log", params={"day": str(datetime.now(UTC).date())}).json()
    assert [each["what"] for each in listed].count("bundle") == 3

    batches = export.with_name("log.accesses")
    batches.write_text(batches.read_text().replace("nosy", "else"))
    assert "FAULT access_log" in local.cli("audit", *trust, "--export", export).stdout
    batches.unlink()
    assert "NOT CHECKED" in local.cli("audit", *trust, "--export", export).stdout

    key = next(each.key for each in local.objects.list(f"{BATCHES}/{tenant}"))
    kept = local.objects.get(key)
    local.objects.delete(key)
    assert [each["code"] for each in audit()["findings"]] == ["access_log"]
    assert "FAULT access_log" in local.cli("audit", *trust).stdout
    local.objects.put(key, kept)


def test_a_bundle_with_its_inputs_and_the_reports(local, tmp_path):
    client, trust, folder = local.client(), ("--trust", local.settings.trust_file), tmp_path / "job"
    job = publish(local, client, tmp_path / "<b>Müller.pdf")
    local.cli("download", job.job_id, "--out", folder, "--inputs")
    said = local.cli("verify", folder, *trust, "--html", tmp_path / "report.html").stdout
    assert "under inputs/ are those that came in" in said and "NOT COVERED" not in said
    for page in ((tmp_path / "report.html").read_text(), client.report(job.job_id)):
        assert "record is intact" in page and "“&lt;b&gt;Müller.pdf” was a PDF of 1 page" in page
    auditor = local.client(roles=["auditor"])
    assert "Müller" not in auditor.report(job.job_id)
    assert local.http(roles=["auditor"]).get(f"{job.status_url}/bundle?inputs=true").status_code == 403

    (original,) = folder.glob("inputs/1-*.pdf")
    original.write_bytes(original.read_bytes() + b" ")
    assert (
        "FAILED (altered): inputs/1-" in local.cli("verify", folder, *trust, "--html", tmp_path / "report.html").stderr
    )
    page = (tmp_path / "report.html").read_text()
    assert "did not pass" in page and "intact" not in page


def test_the_jobs_of_a_leaked_key_can_be_listed(local, tmp_path):
    signer, other = (local.upstream_signer("local") for _ in range(2))
    client, sent = local.client(), {}
    for key in (signer, other):
        submission = local.submission("local", digital_pdf(tmp_path / "a.pdf"))
        sender = Sender(local.settings, lambda key=key: key)
        sender.to_tenant("intake", "local", submission).result()
        sender.close()
        sent[key.keyid] = local.job_of(submission)
    eventually(lambda: set(sent.values()) <= {job.job_id for job in client.jobs(state="published")})
    listed = local.cli("jobs", "--upstream-key", signer.keyid[:16], "--json").stdout
    assert [json.loads(line)["job_id"] for line in listed.splitlines()] == [sent[signer.keyid]]
    client.download(sent[signer.keyid], tmp_path / "job")
    assert (
        f"with the key {signer.keyid}"
        in local.cli("verify", tmp_path / "job", "--trust", local.settings.trust_file).stdout
    )
