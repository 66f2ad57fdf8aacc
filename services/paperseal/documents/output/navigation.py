"""Where an input's links and bookmarks lead, once its pages are in an output."""

from collections.abc import Container
from functools import cached_property

from paperseal.documents.output.catalog import Bookmark
from paperseal.documents.output.copier import Copier
from paperseal.documents.pdf.objects import Dictionary, Ref, Value, string_bytes

_DEEPEST = 32


class Navigation:
    def __init__(self, copier: Copier, kept_pages: Container[Ref]) -> None:
        self._copier = copier
        self._objects = copier.objects
        self._kept_pages = kept_pages

    def target(self, item: Dictionary) -> Dictionary | None:
        """The /Dest or /A of a link or bookmark, or None if it leads to a page that was left out.

        Names are replaced by what they stand for, since merged inputs may use the same ones.
        """
        objects = self._objects
        action = objects.dictionary(item.get("A"))
        if "Dest" not in item and action.get("S") != "/GoTo":
            return {"A": item["A"]} if action else {}
        destination = objects.get(item.get("Dest", action.get("D")))
        if isinstance(destination, str):
            destination = objects.get(self._named.get(_name(destination)))
        if isinstance(destination, dict):
            destination = objects.get(destination.get("D"))
        if not isinstance(destination, list) or not destination:
            return None
        page = destination[0]
        if isinstance(page, str) and page.isdigit() and int(page) < objects.document.page_count:
            page = Ref(objects.document.page_xref(int(page)))
        return {"Dest": [page, *destination[1:]]} if isinstance(page, Ref) and page in self._kept_pages else None

    def bookmarks(self, *, whole: bool) -> list[Bookmark]:
        return self._level(self._objects.dictionary(self._objects.catalog.get("Outlines")), whole, set(), 0)

    def _level(self, parent: Dictionary, whole: bool, seen: set[Ref], depth: int) -> list[Bookmark]:
        level: list[Bookmark] = []
        reference = parent.get("First")
        while isinstance(reference, Ref) and reference not in seen and depth < _DEEPEST:
            seen.add(reference)
            item = self._objects.dictionary(reference)
            children, target = self._level(item, whole, seen, depth + 1), self.target(item)
            # In a split, the title of a bookmark that leads elsewhere may be another person's name.
            if whole or (target and "Dest" in target):
                level.append(
                    Bookmark(self._copier.copy(item.get("Title", "()")), self._copier.copy(target or {}), children)
                )
            else:
                level += children
            reference = item.get("Next")
        return level

    @cached_property
    def _named(self) -> dict[bytes, Value]:
        old_style = self._objects.dictionary(self._objects.catalog.get("Dests"))
        named = {name.encode(): value for name, value in old_style.items()}
        return named | {_name(name): value for name, value in self._objects.names("Dests")}


def _name(token: str) -> bytes:
    return string_bytes(token) if token[0] in "(<" else token[1:].encode()
