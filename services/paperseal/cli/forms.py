"""paperseal forms, and paperseal fields"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from paperseal.cli.connect import connected
from paperseal.cli.output import say, show, show_table
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.core.forms.definition import FormDefinition, FormField

commands = typer.Typer()
forms = typer.Typer(help="Register forms, so that their fields are read as data.", no_args_is_help=True)
commands.add_typer(forms, name="forms")


def _form_name(name: str) -> str:
    from paperseal.core.forms.definition import require_form_name

    return require_form_name(name)


Name = Annotated[str, typer.Argument(metavar="NAME", callback=_form_name)]
BlankFile = Annotated[Path, typer.Argument(help="The empty form: a PDF, or a scan.", exists=True, dir_okay=False)]
FieldsOption = Annotated[
    Path | None, typer.Option(help="A TOML file of boxes, names, types and rules.", exists=True, dir_okay=False)
]


@forms.command()
def add(name: Name, blank: BlankFile, fields: FieldsOption = None) -> None:
    """Register a form from its blank, or a new version of one. It holds for the jobs that arrive from now on."""
    with connected() as client:
        added = client.add_form(name, blank, fields)
    form = added.definition
    outcome = "is unchanged" if not added.changed else "has a new version" if added.earlier else "is registered"
    show(f"{name} {outcome}: {len(form.fields)} field(s) on {len(form.pages)} page(s), version {added.version}")
    if unordered := [field.name for field in form.fields if field.type == "date" and not field.date_order]:
        say(f'03/04/2025 can be two days, so it gets no ISO form in {", ".join(unordered)}. Set date_order = "mdy".')


@forms.command("try")
def try_on(
    name: Name,
    blank: BlankFile,
    filled: Annotated[Path, typer.Argument(help="A filled copy.", exists=True, dir_okay=False)],
    fields: FieldsOption = None,
) -> None:
    """Show what a filled copy would give after `forms add`. It registers nothing, and makes no job."""
    with connected() as client:
        copies = client.try_form(name, blank, fields, on=filled)
    if not copies:
        raise UserError(f"No page of {filled} was recognised as a page of {blank}.")
    for copy in copies:
        show(f"{name} on page(s) {', '.join(map(str, copy.pages))}")
        rows = (
            (title, field.value, field.confidence, " ".join(field.problems) or ("Doubtful." if field.doubtful else ""))
            for title, field in copy.fields.items()
        )
        show_table(("FIELD", "VALUE", "CONFIDENCE", "FOR REVIEW"), rows)


@forms.command("list")
def list_forms() -> None:
    """Show the registered forms."""
    with connected() as client:
        found = client.forms()
    if not found:
        show("No form is registered.")
        return
    rows = ((each.name, each.pages, each.fields, f"{each.added:%Y-%m-%d %H:%M:%S}", each.version) for each in found)
    show_table(("NAME", "PAGES", "FIELDS", "ADDED (UTC)", "VERSION"), rows)


@forms.command("show")
def show_form(
    name: Name, toml: Annotated[bool, typer.Option("--toml", help="Print it as a fields file, to edit.")] = False
) -> None:
    """Show a form's fields and rules."""
    with connected() as client:
        if toml:
            show(client.fields_file(name).rstrip())
            return
        found = client.form(name)
    show(f"{name}, version {found.version}, added by {found.added_by} at {found.added:%Y-%m-%d %H:%M:%S} UTC")
    _show_fields(found.definition)
    for earlier in found.earlier:
        show(f"Earlier version {earlier.version}, added at {earlier.added:%Y-%m-%d %H:%M:%S} UTC")


@forms.command()
def remove(name: Name) -> None:
    """Stop reading a form. What was published stays as it is."""
    with connected() as client:
        client.remove_form(name)
    show(f"{name} is removed.")


@commands.command("fields")
def export(
    name: Name,
    csv: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.", dir_okay=False)],
    semicolons: Annotated[
        bool, typer.Option("--semicolons", help="For Excel where the decimal mark is a comma.")
    ] = False,
) -> None:
    """Export a form's fields: a row for each published copy."""
    from csv import reader

    separator: Literal[",", ";"] = ";" if semicolons else ","
    csv.parent.mkdir(parents=True, exist_ok=True)
    with connected() as client:
        client.export_fields(name, csv, separator=separator)
    with csv.open(encoding="utf-8-sig", newline="") as file:
        rows = sum(1 for _ in reader(file, delimiter=separator)) - 1
    show(f"{csv} has {rows} {'copy' if rows == 1 else 'copies'} of {name}.")


def _show_fields(form: "FormDefinition") -> None:
    def row(field: "FormField") -> tuple[str, ...]:
        pages = ",".join(str(page + 1) for page in sorted({area.page for area in field.areas}))
        allowed = field.choices or [area.option for area in field.areas if area.option]
        rules = ["required" if field.required else "", field.date_order, field.pattern, " | ".join(allowed)]
        kind = field.type if field.kind == "text" else field.kind
        return field.name, pages, kind, ", ".join(filter(None, rules)), field.label

    show_table(("FIELD", "PAGE", "TYPE", "RULES", "LABEL"), map(row, form.fields))
    for group in form.groups:
        show(f"Group {group.name}: {group.rule} of {', '.join(group.boxes)}")
