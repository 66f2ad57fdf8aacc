"""The services, started from what the chart renders, on Kafka with TLS, SCRAM and ACLs, PostgreSQL and S3."""

import json
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import httpx
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource
from sqlalchemy import text

from paperseal.apps.projector.fold import ViewUpdate, load_log
from paperseal.client.intake import IntakeClient
from paperseal.core.lifecycle.job import State
from paperseal.core.submission import Submission, Upload
from paperseal.documents.specimens import scan
from paperseal.evidence.verify import verify_folder
from paperseal.infra.kafka.acls import Grant, cluster_grant, create_grants, grants_on_cluster
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.kafka.topics import home_partition
from paperseal.infra.runtime.config_files import read_key, read_trust
from paperseal.infra.runtime.home import write_atomically
from paperseal.infra.runtime.monitor_access import signed_request
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.requests import identify
from paperseal.infra.views.database import connect, migrate
from paperseal.infra.views.tables import metadata
from paperseal.tools.credentials import create_key
from tests.checker import Told, check, committed_entries
from tests.harness import digital_pdf, eventually
from tests.production.release import TENANTS


@pytest.fixture(scope="module")
def release(new_release):
    with new_release(monitor=2) as release:
        release.tokens, release.told = release.create_home(), {}
        release.run_setup_job()
        release.start()
        for number, tenant in enumerate(TENANTS):
            (release.folder / "scan.pdf").write_bytes(scan(1, seed=number, marker="Zanzibar"))
            publish(release, tenant, release.folder / "scan.pdf")
        yield release


def publish(release, tenant, file=None):
    file = file or digital_pdf(release.folder / f"{secrets.token_hex(4)}.pdf")
    with release.client(release.tokens[tenant]) as client:
        status = client.wait(client.submit([file]).job_id, timeout_s=120)
    assert status.state == "published", release.logs()
    release.told[tenant, status.job_id] = Told("published")
    return status


def succeeds(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def fails(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stdout + result.stderr
    return result.stdout + result.stderr


def settings_of(release, user):
    return Settings(topic_prefix=release.prefix, partitions=2, **release.kafka.login(user, release.passwords[user]))


def test_a_scan_comes_out_searchable_and_verifies(release, tmp_path):
    tenant, job = next(iter(release.told))
    with release.client(release.tokens[tenant]) as client:
        client.download(client.status(job), tmp_path)
    assert "Zanzibar" in (tmp_path / "output-1.txt").read_text()
    assert verify_folder(tmp_path, read_trust(release.settings.trust_file)).outputs_checked == 3


def test_either_monitor_answers_for_every_tenant(release):
    assert {home_partition(tenant, 2) for tenant in TENANTS} == {0, 1}

    def jobs(pod, path):
        proof = signed_request(path, read_key(release.settings.key_file("api")), now_ms())
        return httpx.get(release.url(pod) + path, headers=proof, trust_env=False).json().get("jobs")

    for pod, tenant in product(release.pods("monitor"), TENANTS):
        eventually(partial(jobs, pod, f"/tenants/{tenant}"))
    with release.client(release.tokens["south"]) as client:
        assert client.request("GET", "/v1/latency").json()["jobs"] >= 1


def test_doctor_passes_in_a_pod_and_for_the_operator(release):
    for result in (release.run_in("janitor-0", "doctor", "janitor"), release.cli("doctor")):
        verdicts = {line.split()[1]: line.split()[0] for line in succeeds(result).splitlines()}
        # There is one broker here.
        assert verdicts.items() >= {"keys": "ok", "store": "ok", "views": "ok", "kafka": "warning"}.items()


def test_doctor_names_each_wrong_setting(release, postgres):
    wrong = {"kafka_password": "not-the-password", "store_url": "s3://absent", "keys_dir": release.folder}
    said = fails(release.cli("doctor", "projector", **wrong, database_url=postgres.url(postgres.add_database())))
    for hint in ("PAPERSEAL_KAFKA_USERNAME", "NoSuchBucket", "projector.pem cannot be read", "paperseal views migrate"):
        assert hint in said
    assert "not-the-password" not in said and postgres.password not in said


def test_a_broker_with_another_authority_is_refused(release, postgres, tmp_path):
    (tmp_path / "other.crt").write_bytes(postgres.authority)
    assert "PAPERSEAL_KAFKA_CA_FILE" in fails(release.cli("topics", "check", kafka_ca_file=tmp_path / "other.crt"))


def write_error(settings, topic):
    errors, producer = [], Producer(settings.kafka())
    producer.produce(settings.topic(topic), b"x", partition=0, on_delivery=lambda error, _: errors.append(error))
    producer.flush(60)
    return errors[0] and errors[0].code()


def test_outsiders_get_only_their_part(release):
    release.passwords |= release.kafka.add_users("clinic", "inspector")
    succeeds(release.cli("topics", "grant", "upstream", "clinic"))
    succeeds(release.cli("topics", "grant", "auditor", "inspector"))
    clinic, inspector = settings_of(release, "clinic"), settings_of(release, "inspector")
    succeeds(release.cli("audit", "--trust", release.settings.trust_file, user="inspector"))
    key_file, file = release.folder / "clinic.pem", digital_pdf(release.folder / "clinic.pdf")
    create_key(release.settings.trust_file, key_file, "upstream", tenant="north")
    for copy in release.folder.glob("*/etc/paperseal/files/trust.json"):
        write_atomically(copy, release.settings.trust_file.read_bytes())
    place = {"store_url": release.settings.store_url, "topic_prefix": release.prefix, "partitions": 2}
    with IntakeClient(clinic.kafka(), **place, tenant="north", key_file=key_file, submitter="clinic") as upstream:
        job = upstream.submit([file]).job
    release.told["north", job] = Told("published")
    with release.client(release.tokens["north"]) as client:
        eventually(lambda: job in {each.job_id for each in client.jobs(state=State.PUBLISHED)})
    for settings, topic in ((clinic, "commands"), (clinic, "evidence"), (inspector, "evidence"), (inspector, "intake")):
        assert write_error(settings, topic) == KafkaError.TOPIC_AUTHORIZATION_FAILED
    assert set(AdminClient(clinic.kafka()).list_topics(timeout=60).topics) == set(
        map(clinic.topic, ("intake", "receipts"))
    )
    with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
        list(read_to_end(clinic, "intake", "upstream.clinic", 0))


def test_no_service_but_the_ledger_can_write_evidence_or_tasks(release):
    others = [settings_of(release, user) for user in release.passwords if user != f"{release.prefix}ledger"]
    with ThreadPoolExecutor(len(others)) as pool:
        for topic in ("evidence", "tasks.processing"):
            errors = pool.map(write_error, others, [topic] * len(others))
            assert set(errors) == {KafkaError.TOPIC_AUTHORIZATION_FAILED}


def test_a_worker_can_neither_fence_the_ledger_nor_move_its_offsets(release):
    worker = settings_of(release, f"{release.prefix}processing")
    with pytest.raises(KafkaException, match="TRANSACTIONAL_ID_AUTHORIZATION_FAILED"):
        Producer(worker.kafka() | {"transactional.id": worker.topic("ledger.0")}).init_transactions(60)
    admin, start = AdminClient(worker.kafka()), TopicPartition(worker.topic("commands"), 0, 0)
    (change,) = admin.alter_consumer_group_offsets(
        [ConsumerGroupTopicPartitions(worker.topic("ledger"), [start])]
    ).values()
    with pytest.raises(KafkaException, match="GROUP_AUTHORIZATION_FAILED"):
        change.result()


def test_drift_is_reported_and_apply_mends_what_it_safely_can(release):
    admin, chosen = release.kafka.admin(), {"topic_prefix": "drift."}
    assert "drift.evidence: it does not exist" in fails(release.cli("topics", "check", **chosen))
    succeeds(release.cli("topics", "apply", **chosen))
    change = ConfigEntry("min.compaction.lag.ms", "1", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", "drift.evidence", incremental_configs=[change])
    admin.incremental_alter_configs([resource])[resource].result()
    create_grants(admin, [Grant("User:stranger", "WRITE", "TOPIC", "drift.ev", "PREFIXED")])
    said = fails(release.cli("topics", "check", **chosen, task_partitions=6))
    assert "min.compaction.lag.ms is 1, not 315576000000" in said and "partitions are 4, not 6" in said
    left = fails(release.cli("topics", "apply", **chosen, task_partitions=6))
    assert left.splitlines() == ["ACL not declared: User:stranger WRITE on topic drift.ev*"]


def test_apply_gave_the_cluster_an_acl_of_its_own(release):
    assert cluster_grant("admin") in grants_on_cluster(release.kafka.admin())


def test_projectors_that_start_together_migrate_once(release, postgres):
    url = postgres.url(postgres.add_database())
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: release.cli("views", "migrate", database_url=url), range(3)):
            succeeds(result)
    with connect(url).connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_projector_that_lost_its_partition_cannot_set_a_log_back(release, postgres):
    entries = committed_entries(release.settings, read_trust(release.settings.trust_file))
    first, second, *_ = (entry for entry in entries if entry.event.tenant == "north")
    engine = connect(postgres.url(postgres.add_database()))
    migrate(engine)

    def fold(entry):
        with engine.begin() as db:
            batch = ViewUpdate(db)
            batch.add(entry, 0)
            batch.write()

    fold(first)
    with engine.begin() as db:
        stale = ViewUpdate(db)
        stale.add(first, 0)
        fold(second)
        stale.write()
        assert load_log(db, "north").tree.size == 2


def test_the_api_cannot_write_the_views(release, postgres):
    with psycopg.connect(postgres.url(release.database, f"{release.database}_reader")) as db:
        assert db.execute("SELECT count(*) FROM jobs").fetchone()[0] == len(release.told)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute("DELETE FROM jobs")


def test_a_rebuild_mends_the_views_while_jobs_go_on(release):
    with connect(release.settings.database_url).begin() as db:
        db.execute(text("UPDATE jobs SET state = 'rejected'"))
    assert check(release.settings, release.told) == ["the view jobs differs from a fresh rebuild"]
    projector = release.processes.children["projector-0"].process
    with ThreadPoolExecutor(1) as pool:
        rebuild = pool.submit(release.run_in, "projector-0", "views", "rebuild")
        while not rebuild.done():
            publish(release, "north")
    succeeds(rebuild.result())
    publish(release, "north")
    assert check(release.settings, release.told) == []
    assert projector.poll() is None


def test_a_rebuild_keeps_views_that_hold_more_than_the_topic(release):
    chosen = {"topic_prefix": "emptied."}
    succeeds(release.cli("topics", "apply", **chosen))
    assert "whole history of: north, south" in fails(release.cli("views", "rebuild", **chosen))
    assert check(release.settings, release.told) == []


def test_a_backup_is_refused_while_a_submission_is_only_on_intake(release, tmp_path):
    signer = read_key(release.settings.key_file("api"))
    upload = Upload(ref="absent", sha256="0" * 64, size_bytes=1)
    submission = Submission(tenant="north", submitter="tester", inputs=[upload], document_count=1)
    with release.processes.outage("admission-0"):
        sender = Sender(release.settings, lambda: signer)
        sender.to_tenant("intake", "north", submission).result()
        sender.close()
        said = fails(release.cli("backup", "create", tmp_path / "backup", "--wait", 0))
    assert "that admission has not read" in said
    assert not (tmp_path / "backup").exists()
    job = identify(ContentStore(release.settings), submission).job
    release.told["north", job] = Told()
    # A later backup would rightly hold it as it stood, and the checker wants every job settled.
    with release.client(release.tokens["north"]) as client:
        eventually(lambda: any(each.job_id == job and each.settled for each in client.jobs()))


def test_a_backup_comes_back_whole_and_only_into_an_empty_deployment(release, new_release, tmp_path):
    backup, damaged = tmp_path / "backup", tmp_path / "damaged"
    succeeds(release.cli("backup", "create", backup, "--wait", 120, user=f"{release.prefix}backup"))
    assert "the store is not empty" in fails(release.cli("backup", "restore", backup))
    shutil.copytree(backup, damaged)
    next(damaged.glob("objects/*/*")).write_bytes(b"damaged")
    with new_release() as restored:
        assert "is damaged" in fails(restored.cli("backup", "restore", damaged))
        succeeds(restored.cli("backup", "restore", backup))
        report = succeeds(restored.cli("audit", "--trust", release.settings.trust_file, "--json"))
        assert json.loads(report)["findings"] == []
        assert check(restored.settings, release.told) == []


def test_the_logs_hold_no_secret_and_no_refusal_by_kafka_or_s3(release, postgres):
    logs = release.logs()
    assert '"started"' in logs
    for word in (*release.passwords.values(), postgres.password, *release.tokens.values(), "Zanzibar", "AUTHORIZATION"):
        assert word not in logs
    assert "storage_fault" not in logs
