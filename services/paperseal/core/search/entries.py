"""What the index takes from a job's outputs and names."""

from paperseal.core.forms.output import FieldsFile
from paperseal.core.search.records import Entry, Passage
from paperseal.core.submission import Details


def page_entries(output: int, text: str, fields: FieldsFile | None) -> list[Entry]:
    """From an output's text file and its fields."""
    entries = [
        Entry(output=output, page=page, passages=[Passage(kind="text", text=each)])
        for page, each in enumerate(text.split("\f"), 1)
    ]
    for copy in fields.forms if fields else ():
        for page in copy.pages:
            entries[page - 1].forms.append(copy.form)
        for name, field in copy.fields.items():
            if field.page is None or field.value in (None, ""):
                continue
            is_written = isinstance(field.value, str)
            value = str(field.value) if is_written else "true yes" if field.value else "false no"
            both = f"{value} ({field.iso})" if field.iso and field.iso != value else value
            entries[field.page - 1].passages.append(Passage(kind="field", text=both, field=name, is_written=is_written))
    return entries


def name_entries(details: Details) -> list[Entry]:
    names = [Passage(kind="name", text=each) for each in (details.reference, *details.file_names) if each]
    return [Entry(output=1, page=1, passages=names)] if names else []
