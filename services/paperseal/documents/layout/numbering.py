"""The numbers of list items, which a Word file does not store but counts. ECMA-376, part 1, 17.9."""

import re
from collections import defaultdict
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def numeral(number: int, form: str) -> str:
    """`form` is one of Word's names. What it does not know comes out in digits."""
    text = f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in _ROMAN.items():
            count, number = divmod(number, worth)
            text += letters * count
    return text.upper() if form.startswith("upper") else text


def value_of(element: Any, *path: str) -> str | None:
    """The `val` of a descendant. An element with none is switched on."""
    found = None if element is None else element.find("/".join(W + name for name in path))
    return None if found is None else str(found.get(W + "val", "true"))


class Numbering:
    def __init__(self, root: Any) -> None:
        children = [] if root is None else list(root)
        self._kinds = {each.get(W + "abstractNumId"): each for each in children if each.tag == W + "abstractNum"}
        self._lists = {each.get(W + "numId"): each for each in children if each.tag == W + "num"}
        # Lists of one kind count on from one another, unless one says where it starts.
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_marker(self, list_id: str, level: int) -> str:
        if (listed := self._lists.get(list_id)) is None:
            return ""
        counts, definition = self._counts[value_of(listed, "abstractNumId")], self._level(listed, level)
        restart = value_of(listed, f"lvlOverride[@{W}ilvl='{level}']", "startOverride")
        if restart and (list_id, level) not in self._begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else int(value_of(definition, "start") or 0)
        self._begun.add((list_id, level))
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]
        if value_of(definition, "numFmt") == "bullet":
            return "•"

        def written(match: re.Match[str]) -> str:
            outer = self._level(listed, place := int(match[1]) - 1)
            form = value_of(outer, "numFmt") or "decimal"
            return "" if form == "none" else numeral(counts.get(place, int(value_of(outer, "start") or 0)), form)

        return re.sub("%([1-9])", written, value_of(definition, "lvlText") or "")

    def _level(self, listed: Any, level: int) -> Any:
        own = listed.find(f"{W}lvlOverride[@{W}ilvl='{level}']/{W}lvl")
        kind = self._kinds.get(value_of(listed, "abstractNumId"))
        if linked := value_of(kind, "numStyleLink"):
            kind = next((each for each in self._kinds.values() if value_of(each, "styleLink") == linked), None)
        return own if own is not None or kind is None else kind.find(f"{W}lvl[@{W}ilvl='{level}']")
