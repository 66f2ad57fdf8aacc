"""Checkpoints are stamped by an authority that `openssl ts` plays, and `openssl ts` verifies the stamp."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.harness import digital_pdf, eventually

CONFIG = """
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = cert.pem
signer_key = key.pem
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256
ess_cert_id_alg = sha256
[req]
distinguished_name = name
[name]
"""


def openssl(folder, arguments):
    return subprocess.run(["openssl", *arguments.split()], cwd=folder, capture_output=True)


@pytest.fixture
def authority(tmp_path):
    (tmp_path / "tsa.conf").write_text(CONFIG)
    (tmp_path / "serial").write_text("01\n")
    usage = "-addext extendedKeyUsage=critical,timeStamping"
    openssl(
        tmp_path,
        f"req -config tsa.conf -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=tsa {usage}",
    )

    class Authority(BaseHTTPRequestHandler):
        def do_POST(self):
            (tmp_path / "query").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(openssl(tmp_path, "ts -reply -config tsa.conf -queryfile query").stdout)

    with HTTPServer(("127.0.0.1", 0), Authority) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_openssl_verifies_a_stamped_checkpoint(deploy, authority, tmp_path):
    local = deploy(timestamp_url=authority, checkpoint_interval_s=1).start()
    local.process(digital_pdf(tmp_path / "a.pdf"), out=tmp_path)
    eventually(lambda: local.cli("checkpoint", "--stamped", "--out", tmp_path / "kept").returncode == 0, 30)
    check = "ts -verify -data kept -in kept.tsr -CAfile cert.pem"
    assert b"Verification: OK" in openssl(tmp_path, check).stdout
    (tmp_path / "kept").write_bytes((tmp_path / "kept").read_bytes() + b"\n")
    assert openssl(tmp_path, check).returncode != 0
