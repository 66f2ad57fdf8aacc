"""Settings, from PAPERSEAL_* environment variables. Those left unset describe the local deployment."""

import math
import socket
import time
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import structlog
from pydantic import Field, FilePath, PositiveInt, SecretStr, ValidationInfo, field_validator

from paperseal.errors import UserError
from paperseal.infra.runtime.environment import Environment
from paperseal.infra.runtime.home import Home, cores
from paperseal.infra.runtime.kafka_config import read_kafka_config


def _in_home(name: str) -> Any:
    return Field(default_factory=lambda settings: settings["home"] / name)


class Settings(Environment):
    # PAPERSEAL_HOME reaches this field through Home, which expands it.
    home: Path = Field(default_factory=lambda: Home.from_environment().root, validation_alias="home_folder")
    # Tells this process from others of its service, and stays the same when it restarts.
    instance: str = Field(default_factory=socket.gethostname, pattern=r"^[A-Za-z0-9._-]{1,100}$")

    # Any other settings of librdkafka's.
    kafka_config_file: FilePath | None = None
    kafka_bootstrap: str | None = Field(
        default_factory=lambda settings: _file_config(settings.get("kafka_config_file")).get("bootstrap.servers")
    )
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    kafka_ca_file: FilePath | None = None
    # This client's own key and certificate.
    kafka_cert_file: FilePath | None = None
    kafka_tls: bool | None = None
    # By role, and for `admin`: the name in ACLs, where that is not the prefix and the role.
    kafka_principals: dict[str, str] = Field(default_factory=dict)
    topic_prefix: str = Field(default="paperseal.", pattern=r"^[A-Za-z0-9._-]{0,200}$")
    partitions: PositiveInt = 1
    task_partitions: PositiveInt = 4
    # Unless it is set: three, or one on a cluster of a single broker.
    replicas: PositiveInt | None = None

    store_url: str = Field(default_factory=lambda settings: (settings["home"] / "objects").as_uri())
    # For the documents' keys, if the store's bucket keeps old versions.
    key_store_url: str | None = None
    database_url: str = Field(
        default_factory=lambda settings: f"sqlite:///{quote(str(settings['home']))}/views/views.db", repr=False
    )

    policy_file: Path = _in_home("policy.toml")
    trust_file: Path = _in_home("trust.json")
    # Need not exist.
    witnesses_file: Path = _in_home("witnesses.toml")
    tokens_file: Path = _in_home("tokens.json")
    keys_dir: Path = _in_home("keys")
    content_key_file: Path = Field(default_factory=lambda settings: settings["keys_dir"] / "content.key")
    scratch_dir: Path = _in_home("scratch")
    state_dir: Path = _in_home("state")
    # Each service leaves a file here that names its metrics port.
    run_dir: Path | None = None

    host: str = "127.0.0.1"
    port: int = 8750
    metrics_port: int = 0
    # Where other monitors reach this one, if that is not `host`.
    advertised_host: str | None = None
    monitor_url: str | None = None
    monitor_window_s: PositiveInt = 900

    slots: PositiveInt = Field(default_factory=cores)
    child_memory_mb: PositiveInt = 4096
    engine: Literal["tesserocr", "system"] = "tesserocr"
    models: Path | None = None
    clamd: str | None = None

    checkpoint_interval_s: PositiveInt = 60
    # An RFC 3161 authority.
    timestamp_url: str | None = None
    scratch_expiry_s: PositiveInt = 120
    upload_expiry_s: PositiveInt = 86_400
    access_log_interval_s: PositiveInt = 30
    janitor_interval_s: PositiveInt = 300

    @field_validator("kafka_password")
    @classmethod
    def _paired(cls, password: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if (password is None) != (info.data.get("kafka_username") is None):
            raise ValueError("set it together with PAPERSEAL_KAFKA_USERNAME, or set neither")
        return password

    @property
    def kafka_uses_tls(self) -> bool:
        return self._kafka_security()["security.protocol"].upper().endswith("SSL")

    @property
    def kafka_logs_in(self) -> bool:
        security = self._kafka_security()
        has_certificate = any(name.startswith(("ssl.certificate.", "ssl.keystore.")) for name in security)
        return has_certificate or security["security.protocol"].upper().startswith("SASL")

    @property
    def kafka_administrator(self) -> str | None:
        """The name that ACLs know this login by, if it can be told."""
        return self.kafka_principals.get("admin") or self._kafka_security().get("sasl.username")

    def kafka_user(self, role: str) -> str:
        return self.kafka_principals.get(role) or self.topic(role)

    def topic(self, name: str) -> str:
        return self.topic_prefix + name

    def key_file(self, role: str) -> Path:
        return self.keys_dir / f"{role}.pem"

    def kafka(self) -> dict[str, Any]:
        """What every Kafka client is given."""
        bootstrap = self.kafka_bootstrap or Home(self.home).addresses().get("bootstrap")
        if not bootstrap:
            raise UserError(
                "No Kafka broker is known. Start one with `paperseal up`, or set PAPERSEAL_KAFKA_BOOTSTRAP."
            )
        defaults = {
            "client.id": self.instance,
            "reconnect.backoff.max.ms": 1000,
            "enable.metrics.push": False,
            "log_level": 0,
            "error_cb": _log_kafka_error,
        }
        return defaults | self._kafka_security() | {"bootstrap.servers": bootstrap}

    def _kafka_security(self) -> dict[str, str]:
        """With whatever else the operator's file holds."""
        named = {
            "ssl.ca.location": self.kafka_ca_file,
            "ssl.certificate.location": self.kafka_cert_file,
            "ssl.key.location": self.kafka_cert_file,
            "sasl.username": self.kafka_username,
            "sasl.password": self.kafka_password and self.kafka_password.get_secret_value(),
        }
        config = {name: str(value) for name, value in named.items() if value} | _file_config(self.kafka_config_file)
        sasl, ssl = (any(name.startswith(kind) for name in config) for kind in ("sasl.", "ssl."))
        # A login or an authority turns it on, so that nobody logs in unprotected by an oversight.
        transport = "SSL" if (sasl or ssl if self.kafka_tls is None else self.kafka_tls) else "PLAINTEXT"
        if not sasl:
            return {"security.protocol": transport} | config
        return {"security.protocol": f"SASL_{transport}", "sasl.mechanism": self.kafka_mechanism} | config


def _file_config(file: Path | None) -> dict[str, str]:
    return read_kafka_config(file) if file else {}


_last_logged: dict[str, float] = {}


def _log_kafka_error(error: Any) -> None:
    """While the broker is away, every client reports it several times a second."""
    if time.monotonic() - _last_logged.get(error.name(), -math.inf) > 10:
        _last_logged[error.name()] = time.monotonic()
        structlog.get_logger().warning("kafka_error", error=error.name(), detail=error.str())
