"""The logins, refusals and defaults of managed Kafka services."""

import base64
import json
import time

import pytest
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from paperseal.infra.kafka.acls import Grant, create_grants, roles
from tests.apps.api.loopback import Loopback
from tests.harness import Deployment, digital_pdf, eventually
from tests.production.managed_kafka import managed_kafka


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with managed_kafka(tmp_path_factory.mktemp("managed")) as started:
        yield started


@pytest.fixture
def deploy_on(cluster, tmp_path):
    made = []

    def make(listener, **settings):
        home = tmp_path / f"home{len(made)}"
        made.append(Deployment(home, cluster.addresses[listener], kafka_ca_file=cluster.ca_file, slots=1, **settings))
        return made[-1]

    yield make
    for each in made:
        each.stop()


def plain(user):
    return {"kafka_mechanism": "PLAIN", "kafka_username": user, "kafka_password": f"{user}=secret#"}


def assert_works_throughout(local, folder):
    (line,) = local.start().process(digital_pdf(folder / "a.pdf"), out=folder)
    assert line["state"] == "published"
    # The monitor has a Kafka client of its own.
    eventually(lambda: local.http().get("/v1/latency").json().get("jobs"))


def test_plain_from_a_file_as_a_provider_hands_it_out(cluster, tmp_path):
    lines = [
        "# Required connection configs",
        f"bootstrap.servers={cluster.addresses['PLAIN']}",
        "security.protocol=SASL_SSL",
        "sasl.mechanisms=PLAIN",
        "sasl.username=KEY7",
        "sasl.password=KEY7=secret#",
        "",
        "session.timeout.ms=45000",
    ]
    (tmp_path / "client.properties").write_text("\r\n".join(lines), encoding="utf-8-sig")
    local = Deployment(
        tmp_path / "home", kafka_config_file=tmp_path / "client.properties", kafka_ca_file=cluster.ca_file
    )
    try:
        assert_works_throughout(local, tmp_path)
    finally:
        local.stop()
    assert not (local.home / "kafka").exists() and "secret#" not in local.logs()


@pytest.mark.long
def test_mutual_tls(cluster, deploy_on, tmp_path):
    (tmp_path / "own.pem").write_bytes(cluster.certificates.for_client("clinic"))
    assert_works_throughout(deploy_on("MUTUAL", kafka_cert_file=tmp_path / "own.pem"), tmp_path)
    refused = deploy_on("MUTUAL").cli("topics", "check")
    assert refused.returncode == 1 and "_CERT_FILE" in refused.stderr


@pytest.mark.long
def test_oauth_for_both_kafka_clients(deploy_on, tmp_path):
    def issue_token(request):
        if request.headers["authorization"] != f"Basic {base64.b64encode(b'clinic:secret').decode()}":
            return 401, {}, b""
        parts = ({"alg": "none"}, {"sub": "clinic", "iat": int(time.time()), "exp": int(time.time()) + 3600})
        token = "".join(
            base64.urlsafe_b64encode(json.dumps(each).encode()).decode().rstrip("=") + "." for each in parts
        )
        return 200, {"Content-Type": "application/json"}, json.dumps({"access_token": token}).encode()

    with Loopback(issue_token) as issuer:
        oauth = {"method": "oidc", "client.id": "clinic", "client.secret": "secret", "token.endpoint.url": issuer.url}
        lines = ["sasl.mechanism=OAUTHBEARER", *(f"sasl.oauthbearer.{name}={value}" for name, value in oauth.items())]
        (tmp_path / "oauth.properties").write_text("\n".join(lines))
        assert_works_throughout(deploy_on("OAUTH", kafka_config_file=tmp_path / "oauth.properties"), tmp_path)


def test_a_setting_that_librdkafka_lacks_is_named(deploy_on, tmp_path):
    (tmp_path / "java.properties").write_text("client.dns.lookups=all")
    local = deploy_on("PLAIN", kafka_config_file=tmp_path / "java.properties", **plain("admin"))
    for command in (("topics", "check"), ("run", "ledger"), ("up",)):
        result = local.cli(*command)
        assert result.returncode == 1 and "client.dns.lookups" in result.stderr and "Traceback" not in result.stderr


def test_a_cluster_that_allows_everyone_does_not_pass_until_it_is_closed(cluster, deploy_on, tmp_path):
    (tmp_path / "ledger.pem").write_bytes(cluster.certificates.for_client("ledger"))
    names = {"PAPERSEAL_KAFKA_PRINCIPALS": json.dumps({role: f"CN={role}" for role in roles(outside=False)})}
    operator = deploy_on("PLAIN", environment=names, **plain("admin"))
    prefix = operator.settings.topic_prefix
    stranger = AdminClient(deploy_on("PLAIN", **plain("stranger")).settings.kafka())

    applied = operator.cli("topics", "apply")
    assert applied.returncode == 1 and applied.stdout.startswith("The cluster has no ACL of its own"), applied.stderr
    create_grants(stranger, [Grant("User:stranger", "READ", "TOPIC", "proof-that-it-was-open")])

    assert operator.cli("topics", "grant", "admin", "admin").returncode == 0
    again = operator.cli("topics", "apply")
    assert again.returncode == 0, again.stdout + again.stderr
    with pytest.raises(KafkaException, match="CLUSTER_AUTHORIZATION_FAILED"):
        create_grants(stranger, [Grant("User:stranger", "WRITE", "TOPIC", f"{prefix}evidence")])
    ledger = deploy_on("MUTUAL", kafka_cert_file=tmp_path / "ledger.pem", topic_prefix=prefix)
    assert "It works, but one broker's loss" in ledger.cli("doctor", "ledger").stdout
    assert f"{prefix}evidence" not in stranger.list_topics(timeout=60).topics

    create_grants(AdminClient(operator.settings.kafka()), [Grant("User:*", "ALTER", "BROKER", "kafka-cluster")])
    eventually(lambda: "User:* ALTER on cluster" in operator.cli("topics", "check").stdout)
