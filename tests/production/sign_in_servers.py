"""Keycloak, and nginx to end TLS before it and before the api. Both listen on loopback alone."""

import json
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from paperseal.tools.local.broker import free_ports, listens
from tests.harness import eventually
from tests.production.servers import Processes, program

KEYCLOAK = Path("/usr/local/lib/paperseal-tools-keycloak")


@contextmanager
def keycloak(folder, public_url, realm):
    """Yields its plain address. `realm` is in the form of Keycloak's own exports."""
    assert KEYCLOAK.exists(), "Keycloak is not installed. Run scripts/install-production-tools."
    home = shutil.copytree(KEYCLOAK, folder / "keycloak")
    (home / "data" / "import").mkdir(parents=True)
    (home / "data" / "import" / "realm.json").write_text(json.dumps(realm))
    (port,) = free_ports(1)
    options = [f"--hostname={public_url}", "--http-enabled=true", "--http-host=127.0.0.1", f"--http-port={port}"]
    command = [home / "bin" / "kc.sh", "start", "--optimized", "--import-realm", "--cache=local", *options]
    environment = {
        "JAVA_OPTS": "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true",
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none",
    }

    def has_realm():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/realms/{realm['realm']}", trust_env=False).is_success

    processes = Processes(folder)
    try:
        processes.start("keycloak", command, os.environ | environment, folder=folder)
        eventually(has_realm, 300)
        yield f"http://127.0.0.1:{port}"
    finally:
        processes.close()
        shutil.rmtree(home)


@contextmanager
def https_proxy(folder, certificates, upstreams):
    """`upstreams` maps each port to the address behind it. As by default, nginx passes on neither host nor scheme."""
    (folder / "server.pem").write_bytes(certificates.key_and_certificate)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    servers = "".join(
        f"server {{ listen 127.0.0.1:{port} ssl; location / {{ proxy_pass {url}; }} }}"
        for port, url in upstreams.items()
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {scratch} ssl_certificate server.pem; ssl_certificate_key server.pem; {servers} }}"
    )
    processes = Processes(folder)
    try:
        command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        processes.start("nginx", command, os.environ, folder=folder)
        eventually(lambda: all(map(listens, upstreams)))
        yield
    finally:
        processes.close()
