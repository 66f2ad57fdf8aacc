"""A real deployment tells real receivers."""

import json
import shutil
import ssl
import threading

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from paperseal.client import Client
from tests.apps.api.loopback import Loopback
from tests.apps.api.reviewing import REVIEW_ALL, dead_letters
from tests.harness import Deployment, digital_pdf, eventually
from tests.production.certificates import new_certificates

CERTIFICATES = new_certificates()
SETTINGS = {
    "PAPERSEAL_WEBHOOK_NETWORKS": "127.0.0.0/8",
    "PAPERSEAL_WEBHOOK_ALLOW_HTTP": "true",
    "PAPERSEAL_WEBHOOK_RETRY_S": ",".join(["0.5"] * 600),
    "PAPERSEAL_WEBHOOK_TIMEOUT_S": "600",
}


@pytest.fixture(scope="module")
def deployment(kafka, tmp_path_factory):
    home = tmp_path_factory.mktemp("webhooks")
    (home / "ca.crt").write_bytes(CERTIFICATES.authority)
    with Deployment(home, kafka, environment=SETTINGS | {"SSL_CERT_FILE": str(home / "ca.crt")}, slots=1) as made:
        yield made


@pytest.fixture
def receiver():
    with Loopback() as server:
        yield server


@pytest.fixture
def client(deployment):
    with deployment.client(deployment.add_tenant()) as made:
        yield made


def add(client, receiver):
    return client.request("POST", "/v1/webhooks", json={"url": f"{receiver.url}/hook"}).json()


def log(client, endpoint, **query):
    return client.request("GET", f"/v1/webhooks/{endpoint['id']}/deliveries", params=query).json()["deliveries"]


def states(client, endpoint):
    return [each["state"] for each in log(client, endpoint)]


def publish(client, folder):
    return client.wait(client.submit([digital_pdf(folder / "letter.pdf")]).job_id).job_id


def jobs_heard(receiver):
    return [json.loads(each.body)["data"]["job_id"] for each in receiver.seen]


def test_over_https_only_a_receiver_with_a_trusted_certificate_is_told(client, tmp_path):
    def receiver_with(certificates):
        (tmp_path / "server.pem").write_bytes(certificates.key_and_certificate)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "server.pem")
        return Loopback(tls=tls)

    with receiver_with(CERTIFICATES) as trusted, receiver_with(new_certificates()) as stranger:
        good, bad = (
            client.request("POST", "/v1/webhooks", json={"url": f"https://localhost:{each.port}/hook"}).json()
            for each in (trusted, stranger)
        )
        job = publish(client, tmp_path)
        eventually(lambda: states(client, good) == ["delivered"])
        attempts = eventually(lambda: [each for delivery in log(client, bad) for each in delivery["attempts"]])
        client.request("DELETE", f"/v1/webhooks/{bad['id']}")
    assert Webhook(good["secret"]).verify(trusted.seen[0].body, trusted.seen[0].headers)["data"]["job_id"] == job
    assert (attempts[0]["error"], stranger.seen) == ("unreachable", [])


def test_each_outcome_is_delivered_signed_and_holds_only_identifiers(deployment, receiver, tmp_path):
    tenant = deployment.add_tenant(max_attempts=1, **REVIEW_ALL)
    sender, reviewer = deployment.client(tenant, subject="sender"), deployment.client(tenant, subject="checker")
    endpoint = add(sender, receiver)
    (tmp_path / "empty.pdf").touch()
    empty = sender.submit([tmp_path / "empty.pdf"]).job_id
    (dead,) = (job.job_id for job in dead_letters(deployment, tenant, tmp_path))
    good = sender.wait(sender.submit([digital_pdf(tmp_path / "Private name.pdf")], reference="CASE-9").job_id)
    reviewer.approve(good.job_id, good.draft_sha256)
    sender.wait(dead)
    sender.act(dead, "cancel")
    eventually(lambda: states(sender, endpoint) == ["delivered"] * 5)

    messages = [Webhook(endpoint["secret"]).verify(each.body, each.headers) for each in receiver.seen]
    assert {(each["type"], each["data"]["job_id"], each["data"]["reason"]) for each in messages} == {
        ("job.rejected", empty, "empty_file"),
        ("job.dead_lettered", dead, "language_missing"),
        ("job.cancelled", dead, "cancelled_on_request"),
        ("job.needs_review", good.job_id, "policy_review"),
        ("job.published", good.job_id, None),
    }
    keys = ("tenant", "job_id", "state", "reason", "left_out", "status_url")
    assert {frozenset(each["data"]) for each in messages} == {frozenset(keys)}
    assert len({each.headers["webhook-id"] for each in receiver.seen}) == 5
    with pytest.raises(WebhookVerificationError):
        Webhook(endpoint["secret"]).verify(receiver.seen[0].body + b" ", receiver.seen[0].headers)
    assert "secret" not in sender.request("GET", "/v1/webhooks").text
    everything = log(sender, endpoint)
    assert log(sender, endpoint, after=everything[1]["number"], limit=2) == everything[2:4]


def test_a_receiver_that_was_down_gets_each_delivery_even_if_the_sender_was_killed(
    deployment, client, receiver, tmp_path
):
    endpoint = add(client, receiver)
    receiver.stop()
    jobs = [publish(client, tmp_path) for _ in range(2)]
    eventually(lambda: [bool(each["attempts"]) for each in log(client, endpoint)] == [True, True])
    deployment.kill("webhooks")
    jobs.append(publish(client, tmp_path))
    receiver.start()
    eventually(lambda: states(client, endpoint) == ["delivered"] * 3)
    assert sorted(jobs_heard(receiver)) == sorted(jobs)
    assert all(Webhook(endpoint["secret"]).verify(each.body, each.headers) for each in receiver.seen)
    assert log(client, endpoint)[-1]["attempts"][0]["error"] == "unreachable"


def test_retries_and_redelivery_keep_the_id(deployment, receiver, tmp_path):
    token = deployment.token(deployment.add_tenant())
    client = Client(deployment.url, token)
    receiver.answer = lambda _: (500 if len(receiver.seen) == 1 else 200, {}, b"")
    secret = deployment.cli("webhooks", "add", receiver.url, PAPERSEAL_TOKEN=token).stdout.strip()
    (endpoint,) = client.request("GET", "/v1/webhooks").json()
    job = publish(client, tmp_path)
    eventually(lambda: states(client, endpoint) == ["delivered"])
    number, *row = (
        deployment.cli("webhooks", "log", endpoint["id"], PAPERSEAL_TOKEN=token).stdout.splitlines()[1].split()
    )
    assert row == ["job.published", job, "delivered", "2", "200"]
    assert deployment.cli("webhooks", "redeliver", endpoint["id"], number, PAPERSEAL_TOKEN=token).returncode == 0
    eventually(lambda: [each["status"] for each in log(client, endpoint)[0]["attempts"]] == [500, 200, 200])
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.seen}) == 1
    assert Webhook(secret).verify(receiver.seen[-1].body, receiver.seen[-1].headers)


def test_a_receiver_that_hangs_delays_no_other(client, receiver, tmp_path):
    release = threading.Event()
    with Loopback(lambda _: (release.wait(), (204, {}, b""))[1]) as stuck:
        hanging, healthy = add(client, stuck), add(client, receiver)
        try:
            publish(client, tmp_path)
            eventually(lambda: stuck.seen)
            publish(client, tmp_path)
            eventually(lambda: states(client, healthy) == ["delivered"] * 2)
            assert len(stuck.seen) == 1
        finally:
            release.set()
        eventually(lambda: states(client, hanging) == ["delivered"] * 2)


def test_an_answer_of_410_disables_the_endpoint_until_it_is_enabled(client, receiver, tmp_path):
    receiver.answer = lambda _: (410 if len(receiver.seen) == 1 else 204, {}, b"")
    endpoint = add(client, receiver)
    publish(client, tmp_path)
    eventually(lambda: client.request("GET", "/v1/webhooks").json()[0]["disabled"])
    publish(client, tmp_path)
    eventually(lambda: states(client, endpoint) == ["pending"] * 2)
    assert len(receiver.seen) == 1
    client.request("POST", f"/v1/webhooks/{endpoint['id']}/enable")
    eventually(lambda: states(client, endpoint) == ["delivered"] * 2)


def test_an_endpoint_hears_only_of_its_tenant_and_only_while_it_exists(deployment, client, receiver, tmp_path):
    publish(client, tmp_path)
    with Loopback() as former:
        client.request("DELETE", f"/v1/webhooks/{add(client, former)['id']}")
        endpoint = add(client, receiver)
        publish(deployment.client(), tmp_path)
        job = publish(client, tmp_path)
        eventually(lambda: states(client, endpoint) == ["delivered"])
    assert (jobs_heard(receiver), former.seen) == ([job], [])


def test_rebuilding_the_views_sends_nothing_again_and_loses_nothing(deployment, receiver, tmp_path):
    tenant = deployment.add_tenant()
    client = deployment.client(tenant)
    endpoint = add(client, receiver)
    delivered = publish(client, tmp_path)
    eventually(lambda: states(client, endpoint) == ["delivered"])
    receiver.stop()
    undelivered = publish(client, tmp_path)
    deployment.stop()
    shutil.rmtree(deployment.home / "views")
    receiver.start()
    client = deployment.start().client(tenant)
    later = publish(client, tmp_path)
    eventually(lambda: states(client, endpoint) == ["delivered"] * 3)
    assert sorted(jobs_heard(receiver)) == sorted([delivered, undelivered, later])


def test_a_deployment_with_the_default_settings_refuses_an_internal_address(system, receiver):
    for url in (receiver.url, f"https://127.0.0.1:{receiver.port}/"):
        answer = system.http().post("/v1/webhooks", json={"url": url})
        assert (answer.status_code, answer.json()["code"]) == (422, "destination_refused")
