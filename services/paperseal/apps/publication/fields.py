"""Writes the fields of the forms that an output holds. That needs only our own JSON, and so no child."""

from collections.abc import Iterator
from pathlib import Path

from paperseal.core.forms.copies import FormPages
from paperseal.core.forms.output import FormCopy, fields_file, form_copy
from paperseal.core.lifecycle.events import FormVersion


def write_fields(pages: FormPages, path: Path, *, approved: bool) -> tuple[FormVersion, ...]:
    """Returns the forms of which it wrote a copy."""
    forms: dict[FormVersion, None] = {}

    def copies() -> Iterator[FormCopy]:
        for copy in pages.copies():
            forms[FormVersion(name=copy.form.name, version=copy.version)] = None
            yield form_copy(copy, approved=approved)

    with path.open("wb") as file:
        file.writelines(fields_file(copies()))
    return tuple(forms)
