"""A tenant's forms. Each change makes a new revision of the register, and no revision ever changes."""

from typing import Self

from paperseal.core.forms.definition import BadForm, FormDefinition, FormName
from paperseal.core.record import Actor, Digest, Record, canonical, digest

MAX_FORMS = 500


class Version(Record):
    version: Digest
    blank_sha256: Digest
    added_ms: int
    added_by: Actor


class Registered(Record):
    pages: int
    fields: int
    # Since the name was last registered, newest first.
    versions: tuple[Version, ...]

    @property
    def current(self) -> Version:
        return self.versions[0]


class Register(Record):
    # Revision 0 is the empty register, and is not stored.
    revision: int = 0
    since_ms: int = 0
    forms: dict[FormName, Registered] = {}  # noqa: RUF012

    def in_force(self) -> bytes:
        """Each form's name and version. A job names this by its digest."""
        return canonical({name: form.current.version for name, form in self.forms.items()})

    @property
    def sha256(self) -> str | None:
        return digest(self.in_force()) if self.forms else None

    def with_form(self, form: FormDefinition, *, actor: str, now_ms: int) -> Self:
        """Itself, if that version is in force already."""
        for name, other in self.forms.items():
            if name != form.name and name.lower() == form.name.lower():
                raise BadForm(f"There is a form called {name}. Use that name to replace it, or choose another.")
            if name != form.name and other.current.blank_sha256 == form.blank_sha256:
                raise BadForm(f"That blank is registered as {name}, and a page can be only one form. Remove {name}.")
        earlier = self.forms[form.name].versions if form.name in self.forms else ()
        if not earlier and len(self.forms) >= MAX_FORMS:
            raise BadForm(f"A tenant can have {MAX_FORMS} forms. Remove one first.")
        added = Version(version=form.version, blank_sha256=form.blank_sha256, added_ms=now_ms, added_by=actor)
        if earlier and earlier[0].version == added.version:
            return self
        versions = (added, *(each for each in earlier if each.version != added.version))
        entry = Registered(pages=len(form.pages), fields=len(form.fields), versions=versions)
        return self._next(self.forms | {form.name: entry}, now_ms)

    def without(self, name: str, *, now_ms: int) -> Self:
        if name not in self.forms:
            return self
        return self._next({other: form for other, form in self.forms.items() if other != name}, now_ms)

    def _next(self, forms: dict[str, Registered], now_ms: int) -> Self:
        return type(self)(revision=self.revision + 1, since_ms=max(now_ms, self.since_ms), forms=forms)
