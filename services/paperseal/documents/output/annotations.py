"""Carries an input's annotations and form fields over to an output."""

from paperseal.documents.output.catalog import Catalog, unused_name
from paperseal.documents.output.copier import Copier
from paperseal.documents.output.navigation import Navigation
from paperseal.documents.output.silence import Silencer
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Ref, Value, string, string_text

_READ_ONLY = 64
_WITH_A_FILE = ("/FileAttachment", "/Sound", "/Movie", "/Screen", "/RichMedia", "/3D")


class Annotations:
    def __init__(
        self, copier: Copier, silencer: Silencer, navigation: Navigation, writer: Writer, catalog: Catalog
    ) -> None:
        self._copier = copier
        self._silencer = silencer
        self._objects = copier.objects
        self._navigation = navigation
        self._writer = writer
        self._catalog = catalog
        self._form = self._objects.dictionary(self._objects.catalog.get("AcroForm"))
        self._links: list[tuple[str, Dictionary]] = []
        # Each field above a widget, with those of its children that are in the output.
        self._kids: dict[Ref, list[str]] = {}
        self._names: dict[str, str] = {}
        self.hold_files = False

    def add(self, listed: Value, annotation: Dictionary, page: str) -> str:
        """Takes an entry of a page's /Annots and what it refers to, and returns its reference in the output."""
        target = self._copier.target(listed) if isinstance(listed, Ref) else self._writer.reserve()
        annotation = annotation | {"P": page}
        self.hold_files |= annotation.get("Subtype") in _WITH_A_FILE
        if annotation.get("Subtype") == "/Link":
            self._links.append((target, annotation))  # It may lead to a page that is yet to come.
            return target
        if annotation.get("Subtype") == "/Widget":
            if "ByteRange" in self._objects.dictionary(self._objects.inherited(annotation, "V")):
                annotation = self._as_stamp(annotation)
            else:
                annotation = self._attached(target, self._with_silent_tick(annotation))
        self._writer.add(self._copier.copy(annotation), at=target)
        return target

    def finish(self) -> None:
        copier, catalog = self._copier, self._catalog
        for target, link in self._links:
            plain = {key: value for key, value in link.items() if key not in ("A", "Dest")}
            self._writer.add(copier.copy(plain | (self._navigation.target(link) or {})), at=target)
        for reference, kids in self._kids.items():
            field = self._objects.dictionary(reference) | {"Kids": kids}
            self._writer.add(
                copier.copy(field if self._parent(field) else self._as_root(field)), at=copier.target(reference)
            )
        if self._names:
            # /XFA is left behind: it holds the values of every page, and would override the fields.
            fonts = self._objects.dictionary(self._objects.dictionary(self._form.get("DR")).get("Font"))
            catalog.form_fonts = copier.copy(fonts) | catalog.form_fonts
            if self._objects.get(self._form.get("NeedAppearances")) == "true":
                catalog.form["NeedAppearances"] = "true"

    def _as_stamp(self, signature: Dictionary) -> Dictionary:
        """A copy cannot keep a signature valid. What the signer put on the page stays, as a picture."""
        kept = {key: signature[key] for key in ("Rect", "AP", "AS", "P") if key in signature}
        flags = int(self._objects.number(signature.get("F"))) | _READ_ONLY if "AP" in signature else 2  # Hidden.
        return kept | {"Type": "/Annot", "Subtype": "/Stamp", "F": flags}

    def _with_silent_tick(self, widget: Dictionary) -> Dictionary:
        """A box draws its tick with a symbol font's 3 or 4. The text layer says ☒ instead."""
        looks = self._objects.dictionary(widget.get("AP"))
        if self._objects.inherited(widget, "FT") != "/Btn" or "N" not in looks or self._objects.is_stream(looks["N"]):
            return widget
        states = {state: self._silencer.stream(look) for state, look in self._objects.dictionary(looks["N"]).items()}
        return widget | {"AP": looks | {"N": states}}

    def _parent(self, field: Dictionary) -> Ref | None:
        parent = field.get("Parent")
        return parent if isinstance(parent, Ref) and self._objects.dictionary(parent) else None

    def _attached(self, target: str, widget: Dictionary) -> Dictionary:
        parent = self._parent(widget)
        if parent is None:
            self._catalog.fields.append(target)
            return self._as_root(widget)
        while parent is not None:
            known = parent in self._kids
            self._kids.setdefault(parent, []).append(target)
            if known:
                return widget
            target, parent = self._copier.target(parent), self._parent(self._objects.dictionary(parent))
        self._catalog.fields.append(target)
        return widget

    def _as_root(self, field: Dictionary) -> Dictionary:
        """Fields of one name share one value, so a name that an earlier input took is changed."""
        title = self._objects.get(field.get("T"))
        name = string_text(title) if isinstance(title, str) and title[0] in "(<" else ""
        if name not in self._names:
            self._names[name] = unused_name(name, self._catalog.field_names)
            self._catalog.field_names.add(self._names[name])
        defaults = {key: self._form[key] for key in ("DA", "Q") if key in self._form}
        return defaults | field | ({"T": string(self._names[name])} if self._names[name] != name else {})
