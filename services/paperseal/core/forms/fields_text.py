"""Writes a registered form's fields as a fields file, to be edited and given back."""

import json
import re
from collections.abc import Iterator
from typing import Any

from paperseal.core.forms.definition import Blank, FormDefinition, FormField

_PLAIN_KEYS = ("label", "required", "date_order", "pattern", "choices", "comb", "multiline")


def fields_file_of(form: FormDefinition, blank: Blank) -> str:
    """Applied to the same blank, it gives the same fields."""
    own = {field.name: field for field in blank.fields}
    tables = [_table("fields", field.name, _changes(field, own.get(field.pdf_name or ""))) for field in form.fields]
    used = {field.pdf_name for field in form.fields}
    tables += [_table("fields", name, {"omit": True}) for name in own if name not in used]
    tables += [_table("groups", group.name, {"boxes": group.boxes, "rule": group.rule}) for group in form.groups]
    return "\n".join(tables)


def _changes(field: FormField, own: FormField | None) -> dict[str, Any]:
    entries: dict[str, Any] = {"from": own.name} if own else {}
    entries["type"] = field.type if field.kind == "text" else field.kind
    if own is None or own.areas != field.areas:
        first = field.areas[0]
        options = {area.option: area.box for area in field.areas}
        entries |= {"page": first.page + 1} | ({"options": options} if first.option else {"box": first.box})
    for key in _PLAIN_KEYS:
        value = getattr(field, key)
        if value or (value is not None and own and getattr(own, key)):
            entries[key] = value
    return entries


def _table(section: str, name: str, entries: dict[str, Any]) -> str:
    return "\n".join([f"[{section}.{_key(name)}]", *_pairs(entries), ""])


def _pairs(entries: dict[str, Any]) -> Iterator[str]:
    for key, value in entries.items():
        written = f"{{ {', '.join(_pairs(value))} }}" if isinstance(value, dict) else _value(value)
        yield f"{_key(key)} = {written}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    """TOML spells strings, numbers, booleans and arrays as JSON does."""
    return json.dumps(value, ensure_ascii=False)
