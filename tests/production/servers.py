"""The servers that production needs, real and on loopback: Kafka with TLS, SCRAM and ACLs, PostgreSQL, and S3."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import psycopg
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from paperseal.infra.runtime.settings import Settings
from paperseal.tools.local.broker import Broker, free_ports, install_kafka, listens, new_cluster_id
from paperseal.tools.local.supervisor import Supervisor
from tests.harness import eventually
from tests.production.certificates import new_certificates

BUCKET = "paperseal"


def program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"{name} is not installed. Run scripts/install-production-tools."
    return str(found)


class Processes(Supervisor):
    """It restarts whatever dies, as Kubernetes would, except during an outage."""

    def __init__(self, logs):
        super().__init__(logs, say=print)

    @contextmanager
    def outage(self, name, how=signal.SIGKILL):
        with self._lock:
            child = self.children.pop(name)
        assert child.process.poll() is None, f"{name} was not running"
        child.process.send_signal(how)
        child.process.wait()
        try:
            yield
        finally:
            self._keep_running(name, child.launch)


class Kafka:
    def __init__(self, folder, brokers):
        folder.mkdir(parents=True, exist_ok=True)
        certificates, ports = new_certificates(), free_ports(2 * brokers)
        self.ports, self.password = ports[:brokers], secrets.token_hex(16)
        self.bootstrap = ",".join(f"127.0.0.1:{port}" for port in self.ports)
        self.ca_file = folder / "ca.crt"
        self.ca_file.write_bytes(certificates.authority)
        (folder / "server.pem").write_bytes(certificates.key_and_certificate)
        self._folder, self._controller_ports = folder, ports[brokers:]
        self.processes = Processes(folder)

    def __enter__(self):
        install_kafka(print)
        cluster = new_cluster_id()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: self._start(node, cluster), range(len(self.ports))))
        eventually(lambda: all(map(listens, self.ports)), 180)
        eventually(lambda: self.broker_count() == len(self.ports), 180)
        return self

    def __exit__(self, *_):
        self.processes.close()

    def login(self, user="admin", password=None):
        """As arguments for Settings."""
        return {
            "kafka_bootstrap": self.bootstrap,
            "kafka_ca_file": self.ca_file,
            "kafka_username": user,
            "kafka_password": password or self.password,
        }

    def admin(self, *login):
        return AdminClient(Settings(**self.login(*login)).kafka() | {"error_cb": lambda _: None})

    def broker_count(self, *login):
        with suppress(KafkaException):
            return len(self.admin(*login).list_topics(timeout=3).brokers)
        return 0

    def add_users(self, *names):
        """Returns their passwords."""
        passwords, admin = {name: secrets.token_hex(16) for name in names}, self.admin()
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        changes = [UserScramCredentialUpsertion(name, scram, word.encode()) for name, word in passwords.items()]
        for change in admin.alter_user_scram_credentials(changes).values():
            change.result()
        eventually(lambda: self.broker_count(names[-1], passwords[names[-1]]))
        return passwords

    def _start(self, node, cluster):
        port, controller_port, count = self.ports[node], self._controller_ports[node], len(self.ports)
        login = f'org.apache.kafka.common.security.scram.ScramLoginModule required username="admin" password="{self.password}";'  # noqa: E501
        properties = {
            "node.id": node,
            "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in enumerate(self._controller_ports)),
            "listeners": f"SASL_SSL://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
            "inter.broker.listener.name": "SASL_SSL",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "sasl.mechanism.inter.broker.protocol": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "../server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": "../ca.crt",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            # Only the controllers are anonymous: the clients' listener lets nobody in without a password.
            "super.users": "User:admin;User:ANONYMOUS",
            "offsets.topic.replication.factor": count,
            "transaction.state.log.replication.factor": count,
            "transaction.state.log.min.isr": count // 2 + 1,
            "min.insync.replicas": count // 2 + 1,
            # Kafka's own defaults, in place of those for a single node.
            "log.flush.interval.messages": 2**63 - 1,
            "broker.session.timeout.ms": 9000,
            "broker.heartbeat.interval.ms": 2000,
        }
        folder = self._folder / str(node)
        broker = Broker(folder, port, controller_port, **properties)
        scram = f"SCRAM-SHA-512=[name=admin,password={self.password}]"
        broker.prepare(cluster=cluster, format_options=["--add-scram", scram])
        self.processes.start(f"kafka-{node}", broker.command, os.environ, folder=folder)


class Postgres:
    def __init__(self, logs):
        (self.port,), self.password = free_ports(1), secrets.token_hex(16)
        # PostgreSQL will not run as root, and its own user could not enter root's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="paperseal-postgres-"))
        self._as_owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] * (os.getuid() == 0)
        self.processes = Processes(logs)

    def __enter__(self):
        certificates = new_certificates()
        self.authority = certificates.authority
        for name, data in {"password": self.password.encode(), "server.pem": certificates.key_and_certificate}.items():
            (self._folder / name).write_bytes(data)
            (self._folder / name).chmod(0o600)
        for path in (self._folder, *self._folder.iterdir()) if self._as_owner else ():
            shutil.chown(path, "nobody")
        create = ["-D", "data", "-U", "admin", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([*self._as_owner, program("initdb"), *create], cwd=self._folder, check=True, capture_output=True)
        options = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", "ssl": "on"}
        options |= {"ssl_cert_file": "../server.pem", "ssl_key_file": "../server.pem"}
        command = [program("postgres"), "-D", "data", *(f"--{name}={value}" for name, value in options.items())]
        self.processes.start("postgres", [*self._as_owner, *command], os.environ, folder=self._folder)
        eventually(self.answers)
        return self

    def __exit__(self, *_):
        self.processes.children["postgres"].process.send_signal(signal.SIGINT)
        self.processes.stop(["postgres"])
        self.processes.close()
        shutil.rmtree(self._folder)

    def url(self, database="postgres", user="admin"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def add_database(self):
        """As docs/production.md says to. Its owner has its name, and the others add `_reader` and `_search`."""
        name = f"paperseal_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as db:
            for user in (name, f"{name}_reader", f"{name}_search"):
                db.execute(f"CREATE USER {user} PASSWORD '{self.password}'")
            db.execute(f"CREATE DATABASE {name} OWNER {name}")
        with psycopg.connect(self.url(name, name), autocommit=True) as db:
            db.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {name}_reader")
        with psycopg.connect(self.url(name), autocommit=True) as db:
            db.execute(f"""
                GRANT {name}_reader TO {name}_search;
                CREATE SCHEMA search AUTHORIZATION {name}_search;
                GRANT USAGE ON SCHEMA search TO {name}_reader;
                ALTER DEFAULT PRIVILEGES FOR ROLE {name}_search IN SCHEMA search GRANT SELECT ON TABLES TO {name}_reader
            """)
        return name


class S3:
    """SeaweedFS, with TLS."""

    def __init__(self, folder):
        self.folder = folder / "data"
        self.folder.mkdir(parents=True)
        parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        self._ports = dict(zip(parts, free_ports(len(parts)), strict=True))
        self.endpoint = f"https://127.0.0.1:{self._ports['s3.port']}"
        self.ca_file = folder / "ca.crt"
        self.access_key, self.secret_key = secrets.token_hex(8), secrets.token_hex(16)
        self.processes = Processes(folder)

    def __enter__(self):
        certificates = new_certificates()
        self.ca_file.write_bytes(certificates.authority)
        (self.folder / "server.pem").write_bytes(certificates.key_and_certificate)
        keys = [{"accessKey": self.access_key, "secretKey": self.secret_key}]
        identity = {"name": "paperseal", "credentials": keys, "actions": ["Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = self._ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 32,
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.cert.file": "server.pem",
            "s3.key.file": "server.pem",
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
        }
        command = [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
        environment = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "WEED_S3_SSE_KEY": secrets.token_hex(32)}
        self.processes.start("s3", command, environment, folder=self.folder)
        eventually(self.answers)
        filer = f"http://127.0.0.1:{self._ports['filer.port']}"
        httpx.post(f"{filer}/buckets/{BUCKET}/", trust_env=False, timeout=60).raise_for_status()
        return self

    def __exit__(self, *_):
        self.processes.close()

    def answers(self):
        return listens(self._ports["s3.port"])

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT": self.endpoint,
            "AWS_CA_BUNDLE": str(self.ca_file),
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
        }

    def new_url(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}"

    def add_identity(self, _policy):
        """This server is run with one identity for all."""
        return self.access_key, self.secret_key


class MinIO(S3):
    """With TLS, no key service, and a policy for each identity."""

    def __enter__(self):
        certificates, folder = new_certificates(), self.folder.parent
        self.ca_file.write_bytes(certificates.authority)
        (folder / "certs").mkdir()
        key, begins, certificate = certificates.key_and_certificate.partition(b"-----BEGIN CERTIFICATE")
        (folder / "certs" / "private.key").write_bytes(key)
        (folder / "certs" / "public.crt").write_bytes(begins + certificate)
        own = {"ROOT_USER": self.access_key, "ROOT_PASSWORD": self.secret_key, "BROWSER": "off", "UPDATE": "off"}
        environment = {"HOME": str(folder)} | {f"MINIO_{name}": value for name, value in own.items()}
        address = self.endpoint.removeprefix("https://")
        command = [program("minio"), "server", "--quiet", f"--address={address}", "--certs-dir=certs", "data"]
        self.processes.start("s3", command, environment, folder=folder)
        eventually(lambda: self.answers() and self._administer("mb", f"here/{BUCKET}", check=False))
        return self

    def new_versioned_url(self):
        bucket = f"versioned-{secrets.token_hex(4)}"
        self._administer("mb", "--with-versioning", f"here/{bucket}")
        return f"s3://{bucket}"

    def add_identity(self, policy):
        name, secret = secrets.token_hex(8), secrets.token_hex(16)
        (self.folder.parent / "policy.json").write_text(json.dumps(policy))
        self._administer("admin", "user", "add", "here", name, secret)
        self._administer("admin", "policy", "create", "here", name, self.folder.parent / "policy.json")
        self._administer("admin", "policy", "attach", "here", name, "--user", name)
        return name, secret

    def _administer(self, *arguments, check=True):
        login = self.endpoint.replace("//", f"//{self.access_key}:{self.secret_key}@")
        environment = {"HOME": str(self.folder.parent), "MC_HOST_here": login, "SSL_CERT_FILE": str(self.ca_file)}
        command = [program("mc"), "--config-dir", self.folder.parent / "mc", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, timeout=60, check=check).returncode == 0


@contextmanager
def pointed_at(s3):
    """For this process. No other AWS variable is left to lead a client elsewhere."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with patch.dict(os.environ, others | s3.environment, clear=True):
        yield
