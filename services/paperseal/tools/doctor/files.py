"""The operator's files."""

from collections.abc import Collection
from contextlib import suppress

from paperseal.core.reasons import Failure
from paperseal.errors import UserError
from paperseal.infra.runtime.config_files import own_witnesses, read_key, read_policy, read_trust
from paperseal.infra.runtime.home import Home
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.cosigned import cosigned, size_of
from paperseal.infra.storage.objects import ObjectStore
from paperseal.tools.doctor.findings import Caution
from paperseal.tools.local.troubles import waiting_services


def policy(settings: Settings) -> str:
    if not (tenants := read_policy(settings.policy_file).tenants):
        raise Caution("There is no tenant. Add one with `paperseal tenants add`.")
    if not settings.clamd and (strict := [name for name, each in tenants.items() if each.require_malware_scan]):
        raise Caution(f"Tenant {strict[0]} requires a malware scan, so admission needs PAPERSEAL_CLAMD.")
    return f"tenants: {len(tenants)}"


def witnesses(settings: Settings) -> str:
    if not (listed := own_witnesses(settings.witnesses_file).witness):
        return "none, so auditors must keep checkpoints or take your word"
    with suppress(Failure):  # The check of the store says why.
        archive = Archive(objects := ObjectStore(settings.store_url))
        for tenant in archive.tenants():
            notes, size = cosigned(objects, tenant), size_of(archive.checkpoint(tenant) or "")
            for key in (each.note_key for each in listed):
                if (seen := max((size_of(note) for note in notes if key.line_in(note)), default=0)) < size:
                    lag = f"{key.name} has cosigned {seen} of the {size} events of {tenant}"
                    raise Caution(f"{lag}. If it stays behind, see `checkpoint_not_witnessed` in the projector's log.")
    return f"up to date: {', '.join(each.note_key.name for each in listed)}"


def keys(settings: Settings, roles: Collection[str]) -> str:
    trust = read_trust(settings.trust_file)
    for role in roles:
        key = trust.by_id.get(read_key(settings.key_file(role)).keyid)
        if key is None or key.role != role or not key.in_period(now_ms()):
            raise UserError(f"{settings.trust_file} does not trust {settings.key_file(role)} as the {role}'s key now.")
    for file in map(settings.key_file, roles):
        if file.stat().st_mode & 0o007:
            raise Caution(f"Every user can read {file}. Run: chmod o= {file}")
    return f"trusted: {', '.join(roles)}"


def waiting(settings: Settings) -> str:
    """A service that has met a newer release's record leaves a file that says so."""
    if found := waiting_services(settings.run_dir or Home(settings.home).run):
        raise UserError(" ".join(found))
    return "no service here waits for an upgrade"
