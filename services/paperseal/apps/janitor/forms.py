"""Removes the blanks that no form and no job needs, and what a crash left of an errand."""

from sqlalchemy import Engine

from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.errands import DEADLINE_S, Errand
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.views.form_jobs import registers_still_needed


def sweep_blanks(forms: FormStore, views: Engine, tenant: str, *, before_ms: int) -> None:
    """Call it only while the views hold everything that was submitted by then."""
    if not (unused := forms.blanks_stored_before(tenant, before_ms)):
        return
    for register in forms.registers_since(tenant, before_ms):
        unused -= {version.blank_sha256 for form in register.forms.values() for version in form.versions}
    for sha256 in registers_still_needed(views, tenant) if unused else ():
        unused -= {forms.definition(tenant, each).blank_sha256 for each in forms.versions_in_force(tenant, sha256)}
    forms.remove_blanks(tenant, unused)


def sweep_errands(store: ContentStore, now_ms: int) -> None:
    for errand in Errand.listed(store, asked_before_ms=now_ms - 2 * DEADLINE_S * 1000):
        errand.remove()
