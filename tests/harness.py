"""Real deployments for the tests: each is `paperseal up` in a home of its own."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pymupdf
from prometheus_client.parser import text_string_to_metric_families

from paperseal.client import Client
from paperseal.core.record import digest
from paperseal.core.submission import Submission, Upload
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.runtime.config_files import read_key, read_trust
from paperseal.infra.runtime.home import Home, write_atomically
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage import layout
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.storage.requests import identify
from paperseal.tools.credentials import create_key, issue_token
from paperseal.tools.local.setup import set_up
from tests.models import MODELS

PAPERSEAL = [sys.executable, "-m", "paperseal"]
ALL_ROLES = ("submitter", "reviewer", "operator", "auditor")


def eventually(check, timeout_s=90):
    """Returns the first truthy result. The limit only ends a test that would hang; it measures nothing."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {timeout_s} s"
        time.sleep(0.1)
    return result


def digital_pdf(path, *texts):
    """A page for each text; an empty text gives a blank page. No two files are the same."""
    with pymupdf.open() as pdf:
        for text in texts or ["A referral for the clinic"]:
            page = pdf.new_page()
            if text:
                page.insert_text((72, 100), text, fontsize=14)
        pdf.set_metadata({"subject": secrets.token_hex(8)})
        pdf.save(path)
    return path


def pdftotext(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout


def clean_environment():
    """None of the user's settings, and the tests' copy of the models, so that nothing asks the hub or the cache."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PAPERSEAL_", "OTEL_"))}
    return kept | {"PAPERSEAL_MODELS": str(MODELS)}


@contextmanager
def paused(deployment, service):
    process = deployment.kill(service, signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


class Deployment:
    def __init__(self, home, bootstrap=None, *, environment=None, **settings):
        """With no `bootstrap` it runs its own broker. `settings` become PAPERSEAL_* variables."""
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        if bootstrap:
            settings = {"kafka_bootstrap": bootstrap, "topic_prefix": f"test{secrets.token_hex(4)}."} | settings
        settings = {"slots": 2} | settings
        self.environment = clean_environment() | (environment or {}) | {"PAPERSEAL_HOME": str(self.home)}
        self.environment |= {f"PAPERSEAL_{name.upper()}": str(value) for name, value in settings.items()}
        self.settings = Settings(home_folder=self.home, instance="test", **settings)
        self.parent = None
        self._extras = []
        set_up(self.settings)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [*PAPERSEAL, "up"]
        self.parent = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)
        line = self.parent.stdout.readline()
        assert "ready" in line, self.logs()
        self.url = line.split()[-1]
        return self

    def stop(self):
        for process in self._extras:
            process.kill()
            process.wait()
        if self.parent:
            self.parent.terminate()
            self.parent.communicate(timeout=120)
        self.parent, self._extras = None, []

    def cli(self, *arguments, **environment):
        command = [*PAPERSEAL, *map(str, arguments)]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True, timeout=600)

    def process(self, *arguments, out):
        """The lines that `paperseal process --json` prints."""
        result = self.cli("process", *arguments, "--out", out, "--json")
        assert result.stdout, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def add_tenant(self, name=None, **policy):
        """Values in `policy` are TOML, or else numbers and booleans."""
        name = name or f"tenant-{secrets.token_hex(4)}"
        lines = [f"{key} = {value if isinstance(value, str) else json.dumps(value)}" for key, value in policy.items()]
        file = self.settings.policy_file
        write_atomically(file, "\n".join([file.read_text(), f"[tenants.{name}]", *lines, ""]).encode())
        return name

    def token(self, tenant="local", roles=ALL_ROLES, subject="tester"):
        return issue_token(self.settings.tokens_file, tenant, subject, roles)

    def client(self, tenant="local", roles=ALL_ROLES, subject="tester"):
        token = self.token(tenant, roles, subject)
        client = Client(self.url, token)
        client.token = token
        return client

    def http(self, tenant="local", roles=ALL_ROLES, subject="tester"):
        headers = {"Authorization": f"Bearer {self.token(tenant, roles, subject)}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    @property
    def trust(self):
        return read_trust(self.settings.trust_file)

    @property
    def objects(self):
        return ObjectStore(self.settings.store_url)

    @property
    def content(self):
        return ContentStore(self.settings)

    def signer(self, role):
        return read_key(self.settings.key_file(role))

    def upstream_signer(self, tenant):
        """A new key that is trusted for the tenant."""
        file = self.home / f"upstream-{secrets.token_hex(4)}.pem"
        create_key(self.settings.trust_file, file, "upstream", tenant=tenant)
        return read_key(file)

    def upstream(self, tenant):
        signer = self.upstream_signer(tenant)
        return Sender(self.settings, lambda: signer)

    def submission(self, tenant, *files, **fields):
        """Puts the files in the tenant's inbox, and returns a record for `intake` that refers to them."""
        uploads = []
        for data in (file.read_bytes() for file in files):
            uploads.append(Upload(ref=secrets.token_hex(8), sha256=digest(data), size_bytes=len(data)))
            self.objects.put(layout.inbox(tenant, uploads[-1].ref), data)
        defaults = {"tenant": tenant, "submitter": "upstream", "inputs": uploads, "document_count": len(files)}
        return Submission(**defaults | fields)

    def job_of(self, submission):
        return identify(self.content, submission).job

    def running(self, name):
        """The process of one of `up`'s children, or None while it is being restarted."""
        wanted = "kafka.Kafka" if name == "kafka" else name
        for child in psutil.Process(self.parent.pid).children(recursive=True):
            try:
                if wanted in " ".join(child.cmdline()).split()[-2:]:
                    return child
            except psutil.Error:
                continue
        return None

    def kill(self, name, how=signal.SIGKILL):
        process = eventually(lambda: self.running(name))
        process.send_signal(how)
        return process

    def run_another(self, service, instance, *, command=None):
        """A second process of a service, beside the one that `up` runs."""
        own = {"PAPERSEAL_INSTANCE": instance, "PAPERSEAL_RUN_DIR": str(Home(self.home).run)}
        with (self.home / "logs" / f"{service}.{instance}.log").open("ab") as log:
            command = command or [*PAPERSEAL, "run", service]
            self._extras.append(subprocess.Popen(command, env=self.environment | own, stdout=log, stderr=log))
        return self._extras[-1]

    def metrics_url(self, service, instance="local"):
        target = Home(self.home).run / f"{service}.{instance}.target.json"
        eventually(target.exists)
        return "http://" + json.loads(target.read_text())[0]["targets"][0]

    def metrics_text(self, service, instance="local"):
        def scrape():
            # After a restart the file names the old port until the service is ready again.
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.metrics_url(service, instance)}/metrics", trust_env=False).text

        return eventually(scrape)

    def metric(self, service, name, *, instance="local", **labels):
        families = text_string_to_metric_families(self.metrics_text(service, instance))
        samples = (each for family in families for each in family.samples)
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def logs(self):
        return "".join(file.read_text(errors="replace") for file in sorted((self.home / "logs").glob("*.log")))
