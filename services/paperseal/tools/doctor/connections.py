"""The servers that the services use."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from typing import get_args

from paperseal.apps.admission.clamd import CHUNK_BYTES, NotScanned, scan_stream
from paperseal.apps.api.auth.claims import NotAdmitted
from paperseal.apps.api.auth.grants import read_grants
from paperseal.apps.api.auth.oidc_settings import OidcSettings
from paperseal.apps.api.auth.provider import Provider
from paperseal.core.lifecycle.events import Stage
from paperseal.errors import UserError
from paperseal.infra.kafka.admin import kafka_admin
from paperseal.infra.kafka.retention_check import require_lasting_history
from paperseal.infra.kafka.topics import missing_topics, topic_config
from paperseal.infra.runtime.config_files import read_policy
from paperseal.infra.runtime.environment import load
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.faults import StorageFault
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect, faults_in_words, is_up_to_date
from paperseal.tools.doctor.findings import Caution

MOST_CLOCK_SKEW_S = 60


def clamd(settings: Settings) -> str:
    """Has it scan a small file, and one as large as any tenant may send."""
    address, tenants = str(settings.clamd), read_policy(settings.policy_file).tenants
    try:
        version = scan_stream([bytes(1000)], address=address, timeout_s=30)
    except NotScanned as failure:
        raise UserError(failure.cause) from None
    most = max((each.max_bytes for each in tenants.values()), default=0)
    chunks = (bytes(min(CHUNK_BYTES, most - sent)) for sent in range(0, most, CHUNK_BYTES))
    try:
        scan_stream(chunks, address=address, timeout_s=300)
    except NotScanned as failure:
        raise Caution(f"A file of max_bytes, {most} bytes, would not be scanned: {failure.cause}") from None
    return f"{version}; it scans {most} bytes, and says when it gives up"


def store(settings: Settings, services: Collection[str]) -> str:
    objects, folder = ObjectStore(settings.store_url), f"doctor/{secrets.token_hex(8)}"
    try:
        kept = [objects.put_if_absent(f"{folder}/probe", data) for data in (b"first", b"second")]
        listed = list(objects.list(folder))
        objects.delete(f"{folder}/probe")
        objects.tidy("doctor")
    except StorageFault as fault:
        raise UserError(f"{settings.store_url}: {fault.cause}") from None
    if kept != [b"first", b"first"] or not listed:
        raise UserError("The store ignores If-None-Match, or its listings lag. Idempotency keys and audits need both.")
    if (skew_s := abs(listed[0].modified_ms - now_ms()) // 1000) > MOST_CLOCK_SKEW_S:
        raise Caution(f"The store's clock is {skew_s} s from this machine's, so the janitor misjudges ages.")
    if settings.store_url.startswith("s3:") and set(services) <= set(get_args(Stage)):
        with suppress(StorageFault):
            objects.delete(f"archive/{folder}")
            raise Caution("This worker's identity can change the archive. See `paperseal store policy`.")
    return settings.store_url


def kafka(settings: Settings, services: Collection[str]) -> str:
    with kafka_admin(settings) as admin:
        if missing := {name for each in services for name in missing_topics(settings, admin, each, timeout_s=30)}:
            names = ", ".join(sorted(missing))
            raise UserError(f"Missing, or hidden from this Kafka user: {names}. Run `paperseal topics apply`.")
        config = topic_config(admin, settings.topic("evidence"))
        brokers = len(admin.list_topics(timeout=30).brokers)
    require_lasting_history(config)
    if settings.kafka_bootstrap and not (settings.kafka_uses_tls and settings.kafka_logs_in):
        raise Caution("It works, but without TLS or without a user. Set PAPERSEAL_KAFKA_USERNAME and _PASSWORD.")
    if settings.kafka_bootstrap and int(config.get("min.insync.replicas", 1)) < 2:
        raise Caution("It works, but one broker's loss can lose evidence. Use three replicas.")
    return f"brokers: {brokers}; the evidence topic keeps its history"


def views(settings: Settings) -> str:
    engine = connect(settings.database_url)
    with faults_in_words(), engine.connect() as db:
        if not is_up_to_date(db):
            raise UserError("The tables are missing, or are another version's. Run `paperseal views migrate`.")
        if halted := sorted(queries.halted_tenants(db)):
            raise UserError(f"Halted, as their evidence is not whole: {', '.join(halted)}. Run `paperseal audit`.")
    return f"{engine.dialect.name}; the tables are up to date"


def sign_in(settings: Settings) -> str:
    oidc = load(OidcSettings)
    if not oidc.oidc_issuer:
        return "by token alone"
    grants = read_grants(oidc.oidc_grants_file) if oidc.oidc_grants_file else {}
    named = {*grants, *filter(None, [oidc.oidc_tenant])}
    if unknown := sorted(named - read_policy(settings.policy_file).tenants.keys()):
        raise UserError(f"Sign-in names a tenant that the policy lacks: {', '.join(unknown)}.")
    provider = Provider(oidc)
    try:
        provider.discover()
    except NotAdmitted as refusal:
        raise UserError(refusal.detail) from None
    return f"{oidc.oidc_issuer} answers; it must allow the redirect to {provider.redirect_uri}"
