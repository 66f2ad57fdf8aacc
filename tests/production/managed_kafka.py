"""A real broker that behaves as managed ones do.

It takes PLAIN, client certificates and OAUTHBEARER, each on a listener of its own. It refuses some topic settings,
has no super user but itself, and allows everyone on a resource with no ACL.
"""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from paperseal.tools.local.broker import Broker, free_ports, install_kafka, listens
from paperseal.tools.local.jars import jars_folder
from tests.harness import eventually
from tests.production.certificates import Certificates, new_certificates
from tests.production.servers import Processes

PLAIN_USERS = ("admin", "stranger", "KEY7")
_MODULES = "org.apache.kafka.common.security"


@dataclass
class ManagedKafka:
    addresses: dict[str, str]
    certificates: Certificates
    ca_file: Path


@contextmanager
def managed_kafka(folder):
    """A PLAIN user's password is its name and `=secret#`."""
    install_kafka(print)
    certificates = new_certificates()
    (folder / "ca.crt").write_bytes(certificates.authority)
    (folder / "server.pem").write_bytes(certificates.key_and_certificate)
    policy = Path(__file__).with_name("RefuseSettings.java")
    subprocess.run(["javac", "-cp", f"{jars_folder()}/*", "-d", folder, policy], check=True, timeout=300)
    protocols = {
        "PLAIN": "SASL_SSL",
        "MUTUAL": "SSL",
        "OAUTH": "SASL_SSL",
        "OWN": "PLAINTEXT",
        "CONTROLLER": "PLAINTEXT",
    }
    ports = dict(zip(protocols, free_ports(len(protocols)), strict=True))
    users = " ".join(f'user_{name}="{name}=secret#"' for name in PLAIN_USERS)
    properties = {
        "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
        "listener.security.protocol.map": ",".join(f"{name}:{each}" for name, each in protocols.items()),
        "inter.broker.listener.name": "OWN",
        "listener.name.plain.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.plain.plain.sasl.jaas.config": f"{_MODULES}.plain.PlainLoginModule required {users};",
        "listener.name.mutual.ssl.client.auth": "required",
        # Kafka's own validator, which takes a token with no signature.
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.oauth.oauthbearer.sasl.jaas.config": (
            f'{_MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": "ca.crt",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
        "log.flush.interval.messages": 2**63 - 1,
    }
    broker = Broker(folder, ports["OWN"], ports["CONTROLLER"], **properties)
    broker.prepare()
    processes = Processes(folder)
    try:
        command = [f"{each}:." if each.endswith("/*") else each for each in broker.command]
        command += [f"--override={kind}.policy.class.name=RefuseSettings" for kind in ("create.topic", "alter.config")]
        processes.start("kafka", command, os.environ, folder=folder)
        eventually(lambda: all(map(listens, ports.values())), 180)
        yield ManagedKafka({name: f"127.0.0.1:{port}" for name, port in ports.items()}, certificates, folder / "ca.crt")
    finally:
        processes.close()
