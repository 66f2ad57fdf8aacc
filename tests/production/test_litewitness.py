"""Against a witness that others wrote: torchwood's litewitness."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from paperseal.evidence.merkle import consistency_proof
from paperseal.evidence.notes import TIMESTAMPED, NoteKey
from paperseal.evidence.witnesses import format_request
from paperseal.infra.runtime.service_context import now_ms
from tests.harness import digital_pdf, eventually
from tests.histories import History
from tests.witnesses import write_list

NAME = "insurer.example/litewitness"


@contextmanager
def litewitness(folder):
    def run(*command, **environment):
        return subprocess.run(command, cwd=folder, env=environment or None, check=True, capture_output=True, text=True)

    def start(*command):
        process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
        stack.callback(process.kill)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", "key")
        start("ssh-agent", "-D", "-a", "agent")
        eventually((folder / "agent").exists)
        run("ssh-add", "key", SSH_AUTH_SOCK="agent")
        fingerprint = run("ssh-keygen", "-l", "-f", "key.pub").stdout.split()[1]
        start("litewitness", "-name", NAME, "-key", fingerprint, "-ssh-agent", "agent", "-listen", f"127.0.0.1:{port}")
        eventually(listens)
        public = load_ssh_public_key((folder / "key.pub").read_bytes()).public_bytes_raw()
        yield SimpleNamespace(key=NoteKey(NAME, TIMESTAMPED, public), url=f"http://127.0.0.1:{port}", run=run)


def test_it_cosigns_the_true_log_and_no_other(deploy, tmp_path):
    local = deploy().start()
    trust, client = ("--trust", local.settings.trust_file), local.client()

    def witnessed(name):
        job = client.wait(client.submit(digital_pdf(tmp_path / f"{name}.pdf")).job_id)

        def verified():
            client.download(job, tmp_path / name)
            return local.cli("verify", tmp_path / name, *trust, "--witnesses", listed).stdout

        return eventually(verified)

    with litewitness(tmp_path) as witness:
        listed = write_list(local.settings.witnesses_file, witness)
        origin, key = local.cli("witness", "log-keys", "local", *trust).stdout.split()
        witness.run("witnessctl", "add-log", "-origin", origin)
        witness.run("witnessctl", "add-key", "-origin", origin, "-key", key)
        assert f"{NAME} vouched on" in witnessed("first")

        local.cli("keys", "rotate", "projector")
        key = local.cli("witness", "log-keys", "local", *trust).stdout.split()[-1]
        witness.run("witnessctl", "add-key", "-origin", origin, "-key", key)
        assert f"{NAME} vouched on" in witnessed("second")
        local.stop()

        false = History({role: local.signer(role) for role in ("ledger", "projector")}, local.trust, now_ms())
        job_id = [false.run("local") for _ in range(5)][-1]
        tree, nodes = false.tree("local")

        def offer(old):
            request = format_request(old, consistency_proof(old, tree.size, nodes), false.checkpoint("local"))
            return httpx.post(f"{witness.url}/add-checkpoint", content=request, trust_env=False)

        assert offer(int(offer(0).text)).status_code == 422
    bundle = false.write_folder(job_id, tmp_path / "false")
    assert local.cli("verify", bundle, *trust).returncode == 0
    assert "FAILED (not_witnessed)" in local.cli("verify", bundle, *trust, "--witnesses", listed).stderr
