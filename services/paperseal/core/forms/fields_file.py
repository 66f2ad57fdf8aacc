"""The TOML file that gives a form's fields, or changes those that its blank has."""

import tomllib
import unicodedata
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from paperseal.core.forms.checks import suggestion
from paperseal.core.forms.definition import (
    MAX_FORM_PAGES,
    Area,
    BadForm,
    Blank,
    DateOrder,
    FieldName,
    FormField,
    Group,
    GroupRule,
    ValueType,
)
from paperseal.core.pages import Box, FieldKind

_POINTS = {"pt": 1, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
_SYNONYMS = {"checkbox": "box", "check box": "box", "tick box": "box", "string": "text", "inch": "in"}


def _keyword(value: Any) -> Any:
    word = " ".join(value.lower().replace("_", " ").replace("-", " ").split()) if isinstance(value, str) else value
    return _SYNONYMS.get(word, word) if isinstance(word, str) else word


def _order(value: Any) -> Any:
    """Also as a form prints it: MM/DD/YYYY."""
    return "".join(dict.fromkeys(filter(str.isalpha, value.lower()))) if isinstance(value, str) else value


_Keyword = BeforeValidator(_keyword)
_Order = Annotated[DateOrder | None, BeforeValidator(_order)]
_PageNumber = Annotated[int, Field(ge=1, le=MAX_FORM_PAGES)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True, defer_build=True)


class _FieldTable(_Table):
    source: str | None = Field(None, alias="from")
    omit: bool = False
    page: _PageNumber | None = None
    box: Box | None = None
    options: dict[str, Box] = {}
    type: Annotated[Literal[ValueType, "box", "choice", "signature"] | None, _Keyword] = None
    label: str = ""
    required: bool = False
    date_order: _Order = None
    pattern: str | None = None
    choices: tuple[str, ...] = ()
    comb: int | None = None
    multiline: bool = False


class _GroupTable(_Table):
    boxes: tuple[FieldName, ...]
    rule: Annotated[GroupRule, _Keyword] = "exactly one"


class _File(_Table):
    unit: Annotated[Literal["fraction", "pt", "mm", "cm", "in"], _Keyword] = "fraction"
    date_order: _Order = None
    fields: dict[FieldName, dict[str, Any]] = {}
    groups: dict[FieldName, dict[str, Any]] = {}


T = TypeVar("T", bound=_Table)


def apply_fields_file(text: str, blank: Blank) -> tuple[list[FormField], list[Group]]:
    """The blank's own fields as the file changes them, and then those that it adds. Raises BadForm."""
    try:
        file = _read(_File, tomllib.loads(unicodedata.normalize("NFC", text)), "The fields file")
    except tomllib.TOMLDecodeError as error:
        raise BadForm(f"The fields file is not TOML: {error}.{_typing_hint(text)}") from None
    except RecursionError:
        raise BadForm("The fields file is nested far too deeply.") from None
    own = {field.name: field for field in blank.fields}
    changed: dict[str, FormField | None] = {}
    added = []
    for name, given in file.fields.items():
        table = _read(_FieldTable, given, f"The field {name}")
        if table.source is None and name not in own:
            added.append(_changed(_drawn(name, table, blank), name, table, file, blank))
        elif (source := _pdf_name(table.source or name, own, name)) in changed:
            raise BadForm(f"The blank's field {source} is described twice, the second time as {name}.")
        else:
            changed[source] = None if table.omit else _changed(own[source], name, table, file, blank)
    kept = filter(None, (changed.get(name, field) for name, field in own.items()))
    tables = {name: _read(_GroupTable, given, f"The group {name}") for name, given in file.groups.items()}
    return [*kept, *added], [Group(name=name, boxes=table.boxes, rule=table.rule) for name, table in tables.items()]


def _read(model: type[T], table: dict[str, Any], what: str) -> T:
    keys = [field.alias or name for name, field in model.model_fields.items()]
    try:
        return model.model_validate({key.strip().lower().replace("-", "_"): value for key, value in table.items()})
    except ValidationError as error:
        first = error.errors()[0]
    key = str(first["loc"][0])
    if first["type"] == "extra_forbidden":
        dotted = model is _FieldTable and isinstance(first["input"], dict)
        hint = ' Put a name that has a dot in quotes: [fields."a.b"].' if dotted else suggestion(key, keys)
        raise BadForm(f"{what} has the unknown key {key}.{hint or ' It can have ' + ', '.join(keys) + '.'}")
    if key in ("box", "options"):
        raise BadForm(f"{what} has a box that is not four numbers: [left, top, right, bottom].")
    if key in ("fields", "groups"):
        raise BadForm(f"{what} must have a table for each of its {key}, headed [{key}.NAME].")
    problem = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Input ")
    raise BadForm(f"{what} cannot be used: {key} {problem}.")


def _typing_hint(text: str) -> str:
    if set(text) & set("\u201c\u201d\u2018\u2019\u00a0"):
        return " It has a word processor's curly quotes or fixed spaces. Replace them with plain ones."
    return " Put a pattern that has a backslash in single quotes." if "\\" in text else ""


def _pdf_name(given: str, own: dict[str, FormField], name: str) -> str:
    """The end of a full name will do, if only one field has it."""
    found = [given] if given in own else [full for full in own if full.endswith(f".{given}")]
    if len(found) != 1:
        several = f" It could be {' or '.join(found[:3])}." if found else suggestion(given, own)
        raise BadForm(f"The field {name} is from {given}, which names no one field of the blank.{several}")
    return found[0]


def _drawn(name: str, table: _FieldTable, blank: Blank) -> FormField:
    if table.omit or not (table.box or table.options):
        hint = suggestion(name, [field.name for field in blank.fields])
        raise BadForm(f"The blank has no field called {name}. Give its box, or with `from` its name there.{hint}")
    if table.page is None and len(blank.pages) > 1:
        raise BadForm(f"The field {name} needs a page, since the blank has {len(blank.pages)}.")
    return FormField(name=name, kind="choice" if table.options else "text", areas=(Area(page=0, box=(0, 0, 0, 0)),))


def _changed(field: FormField, name: str, table: _FieldTable, file: _File, blank: Blank) -> FormField:
    plain = {"label", "required", "pattern", "choices", "comb", "multiline"}
    update = table.model_dump(include=plain, exclude_unset=True) | {"name": name}
    if table.type in get_args(ValueType):
        update["type"] = table.type
    if table.type in get_args(FieldKind):
        update["kind"] = table.type
    if table.type == "date":
        update["date_order"] = table.date_order or file.date_order
    elif table.date_order:
        raise BadForm(f'The field {name} has a date_order, so give it type = "date".')
    if table.box and table.options:
        raise BadForm(f"The field {name} has both a box and options. Give one of them.")
    if table.box or table.options:
        page = table.page - 1 if table.page else field.areas[0].page
        boxes: dict[Any, Box] = {None: table.box} if table.box else table.options
        update["areas"] = tuple(
            Area(page=page, box=_as_fractions(box, file.unit, blank, page), option=option)
            for option, box in boxes.items()
        )
    return field.model_copy(update=update)


def _as_fractions(box: Box, unit: str, blank: Blank, page: int) -> Box:
    if unit not in _POINTS or page >= len(blank.pages):
        return box
    across, down = _POINTS[unit] / blank.pages[page].width, _POINTS[unit] / blank.pages[page].height
    return round(box[0] * across, 5), round(box[1] * down, 5), round(box[2] * across, 5), round(box[3] * down, 5)
