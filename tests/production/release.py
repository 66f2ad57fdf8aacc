"""A release of the chart without Kubernetes: each pod is a process with a loopback address of its own."""

import os
import secrets
import subprocess
from contextlib import suppress

import httpx

from paperseal.client import Client
from paperseal.infra.kafka.acls import roles
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.access import ROLES, role_policy
from paperseal.tools.credentials import issue_token
from paperseal.tools.local.setup import set_up
from tests.harness import ALL_ROLES, PAPERSEAL, eventually
from tests.models import MODELS
from tests.production.chart import RELEASE, container_environment, render, workloads
from tests.production.servers import Processes

# With two partitions, one tenant is at home in each.
TENANTS = ("north", "south")
POLICY = "running_tasks = 8\n[defaults]\nrunning_tasks = 4\n" + "".join(f"[tenants.{name}]\n" for name in TENANTS)
_INHERITED = {name: os.environ[name] for name in ("PATH", "TESSDATA_PREFIX") if name in os.environ}
# In place of those that the image is built with.
_INHERITED["PAPERSEAL_MODELS"] = str(MODELS)


class Release:
    def __init__(self, folder, kafka, postgres, s3, *, replicas):
        """`replicas` maps a service to its number of pods. The default is one."""
        self.folder, self.kafka, self._postgres, self._s3 = folder, kafka, postgres, s3
        self.prefix, self.database = f"test{secrets.token_hex(4)}.", postgres.add_database()
        self.passwords = kafka.add_users(*(self.prefix + role for role in roles(outside=False)))
        self._operator = kafka.login() | {
            "topic_prefix": self.prefix,
            "partitions": 2,
            "task_partitions": 4,
            "replicas": len(kafka.ports),
            "store_url": s3.new_url(),
            "database_url": postgres.url(self.database, self.database),
        }
        # The operator's own: they hold every key, and log in to Kafka as its administrator.
        self.settings = Settings(home_folder=folder / "home", **self._operator)
        self.s3_keys = {role: s3.add_identity(role_policy(self.settings.store_url, role)) for role in ROLES}
        self.resources = render(self._values(replicas))
        self.processes = Processes(folder / "logs")
        self._network = f"127.{secrets.randbelow(200) + 1}.{secrets.randbelow(256)}"
        pods = [
            (name, number) for name, spec in workloads(self.resources).items() for number in range(spec["replicas"])
        ]
        self.addresses = {f"{name}-{n}": f"{self._network}.{at + 2}" for at, (name, n) in enumerate(pods)}
        self.environments = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.processes.close()

    def create_home(self):
        self.settings.home.mkdir(parents=True)
        self.settings.policy_file.write_text(POLICY)
        set_up(self.settings)
        return {tenant: issue_token(self.settings.tokens_file, tenant, "tester", ALL_ROLES) for tenant in TENANTS}

    def run_setup_job(self):
        pod = self.resources["Job", "setup"]["spec"]["template"]["spec"]
        for container in pod["containers"]:
            result = _run(container["args"], self._environment(pod, container, "setup", f"{self._network}.1"))
            assert result.returncode == 0, result.stdout + result.stderr

    def start(self):
        for name, address in self.addresses.items():
            pod = self._pod(name)
            self.environments[name] = self._environment(pod, pod["containers"][0], name, address)
            command = [*PAPERSEAL, *pod["containers"][0]["args"]]
            self.processes.start(name, command, self.environments[name], folder=self.folder / name)
        self.wait_until_ready()

    def wait_until_ready(self):
        for name in self.addresses:
            eventually(lambda: self._is_ready(name), 300)  # noqa: B023

    def pods(self, service):
        return [name for name in self.addresses if name.rpartition("-")[0] == service]

    def url(self, pod, port="http"):
        ports = {each["name"]: each["containerPort"] for each in self._pod(pod)["containers"][0]["ports"]}
        return f"http://{self.addresses[pod]}:{ports[port]}"

    def client(self, token, pod="api-0"):
        return Client(self.url(pod), token, patience_s=300)

    def cli(self, *arguments, user=None, **settings):
        """As the operator, or as one of the declared Kafka users."""
        login = self.kafka.login(user, self.passwords[user]) if user else {}
        chosen = {"home": self.settings.home} | self._operator | login | settings
        environment = {f"PAPERSEAL_{name.upper()}": str(value) for name, value in chosen.items()}
        if user and (keys := self.s3_keys.get(user.removeprefix(self.prefix))):
            environment |= dict(zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), keys, strict=True))
        return _run(arguments, _INHERITED | self._s3.environment | environment)

    def run_in(self, pod, *arguments):
        return _run(arguments, self.environments[pod])

    def logs(self):
        return "".join(file.read_text(errors="replace") for file in sorted((self.folder / "logs").glob("*.log")))

    def _pod(self, name):
        return workloads(self.resources)[name.rpartition("-")[0]]["template"]["spec"]

    def _is_ready(self, name):
        assert self.processes.children[name].deaths < 10, self.processes.children[name].log.read_text()[-2000:]
        probe = self._pod(name)["containers"][0]["readinessProbe"]["httpGet"]
        with suppress(httpx.TransportError):
            return httpx.get(self.url(name, probe["port"]) + probe["path"], trust_env=False, verify=False).is_success
        return False

    def _environment(self, pod, container, name, address):
        place = {"name": name, "address": address, "folder": self.folder / name}
        found = container_environment(pod, container, **place, stored=self._stored())
        # In place of the cluster's DNS.
        monitor = f"//{RELEASE}-monitor:", f"//{self.addresses['monitor-0']}:"
        return _INHERITED | {variable: value.replace(*monitor) for variable, value in found.items()}

    def _stored(self):
        """The Secrets and the ConfigMap that docs/production.md asks for."""

        def files(*paths):
            return {path.name: path.read_bytes() for path in paths if path.exists()}

        settings, s3, database_password = self.settings, self._s3, self._postgres.password.encode()
        return {
            "paperseal-files": files(settings.policy_file, settings.trust_file),
            "paperseal-keys": files(*settings.keys_dir.glob("*")),
            "paperseal-tokens": files(settings.tokens_file),
            "paperseal-kafka": {user.removeprefix(self.prefix): word.encode() for user, word in self.passwords.items()},
            "paperseal-kafka-admin": {"username": b"admin", "password": self.kafka.password.encode()},
            "paperseal-s3": {
                f"{role}.{name}": key.encode()
                for role, keys in self.s3_keys.items()
                for name, key in zip(("accessKeyId", "secretAccessKey"), keys, strict=True)
            },
            "paperseal-database": dict.fromkeys(("writer", "reader", "search"), database_password),
            "kafka-ca": files(self.kafka.ca_file),
            "store-ca": files(s3.ca_file),
            "database-ca": {"ca.crt": self._postgres.authority},
        }

    def _values(self, replicas):
        settings = self.settings
        services = {role: {"replicas": replicas.get(role, 1)} for role in roles(outside=False) if role != "backup"}
        for stage in ("admission", "processing", "validation", "publication"):
            services[stage]["slots"] = 1
        return {
            "kafka": {
                "bootstrap": settings.kafka_bootstrap,
                "topicPrefix": self.prefix,
                "partitions": settings.partitions,
                "taskPartitions": settings.task_partitions,
                "replicas": settings.replicas,
                "caSecret": "kafka-ca",
            },
            "store": {"url": settings.store_url, "endpoint": self._s3.endpoint, "caSecret": "store-ca"},
            "database": {
                "host": "127.0.0.1",
                "port": self._postgres.port,
                "name": self.database,
                "writer": self.database,
                "reader": f"{self.database}_reader",
                "caSecret": "database-ca",
            },
            "services": services,
        }


def _run(arguments, environment):
    command = [*PAPERSEAL, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
