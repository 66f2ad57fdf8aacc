"""One registered page, with what is worked out from its template once and used for every copy."""

from functools import cached_property

import numpy as np

from paperseal.core.forms.definition import FormField
from paperseal.documents.forms.alignment import Aligner
from paperseal.documents.forms.catalogue import Registered
from paperseal.documents.forms.comparison import Blank
from paperseal.documents.forms.template import PageTemplate
from paperseal.documents.geometry import Box, holds_middle
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import EMPTY_BOX


class KnownPage:
    """Boxes are in the pixels of the blank's picture."""

    def __init__(self, registered: Registered, template: PageTemplate) -> None:
        self.registered, self.template = registered, template

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.template.picture, self.template.features())

    @cached_property
    def blank(self) -> Blank:
        return Blank(self.template.picture)

    @cached_property
    def areas(self) -> list[tuple[FormField, str | None, Box]]:
        """Each with its field and its option."""
        return [
            (field, area.option, self.template.in_pixels(area.box))
            for field in self.registered.form.fields
            for area in field.areas
            if area.page == self.registered.page
        ]

    @cached_property
    def printed(self) -> list[RecognisedWord]:
        """Without the boxes that are fields."""
        size = self.template.picture.shape[::-1] * 2
        words = (
            RecognisedWord(
                word.text,
                tuple(np.multiply(word.box, size).tolist()),
                word.confidence,
                word.line,
                word.angle,
                doubt=(word.doubt or "weak") if word.doubtful else None,
            )
            for word in self.template.facts.printed
        )
        return [word for word in words if word.text != EMPTY_BOX or not self._is_in_a_field(word.box)]

    def _is_in_a_field(self, box: Box) -> bool:
        return any(holds_middle(area, box) or holds_middle(box, area) for _, _, area in self.areas)
