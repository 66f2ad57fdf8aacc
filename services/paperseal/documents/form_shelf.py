"""A tenant's forms as a reading child gets them: one file, however many forms there are."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from paperseal.core.forms.definition import FormDefinition


@dataclass(frozen=True)
class Shelf:
    """The file can be read only during a request. Shelves that are equal hold the same forms."""

    path: Path

    def definitions(self) -> dict[str, FormDefinition]:
        """By version. It parses them all, so keep the result."""
        with ZipFile(self.path) as files:
            versions = [name.removesuffix(".json") for name in files.namelist() if name.endswith(".json")]
            return {each: FormDefinition.model_validate_json(files.read(f"{each}.json")) for each in versions}

    def template(self, form: FormDefinition) -> bytes:
        with ZipFile(self.path) as files:
            return files.read(f"{form.name}.template")


def write_shelf(path: Path, forms: Iterable[tuple[str, FormDefinition, bytes]]) -> Shelf:
    """Takes each form's version, definition and template."""
    with ZipFile(path, "w") as files:
        for version, form, template in forms:
            files.writestr(f"{version}.json", form.stored())
            files.writestr(f"{form.name}.template", template)
    return Shelf(path)
