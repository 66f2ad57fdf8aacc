"""What is known about a document and its pages. Light enough for services that never parse one."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from paperseal.core.record import Digest, Record

Confidence = Annotated[int, Field(ge=0, le=100)]
Profile = Literal["fast", "standard"]
Turn = Literal[0, 90, 180, 270]
# Left, top, right, bottom. In a page's result, as fractions of the output page as it is displayed.
Box = tuple[float, float, float, float]
WHOLE_PAGE: Box = (0, 0, 1, 1)
# A "choice" is several boxes that share a name.
FieldKind = Literal["text", "box", "choice", "signature"]
Source = Literal["ocr", "digital", "field", "reviewer"]


class Inspection(Record):
    """One input, as its bytes show it to be."""

    media_type: str
    pages: int
    signed: bool


class ModelFile(Record):
    name: str
    sha256: Digest


class Engine(Record):
    """What read a page."""

    name: str
    version: str
    recipe: str
    models: tuple[ModelFile, ...]
    # Engines score differently, so each states the confidence under which a value is doubtful.
    review_below: Confidence


WordDoubt = Literal["weak", "handwriting", "lookalike", "marks", "struck", "cut_off", "unit", "box", "file_text"]


class Word(Record):
    text: Annotated[str, Field(min_length=1)]
    box: Box
    confidence: Confidence
    line: int
    # "digital" words are already text in the input. The others go into the invisible layer.
    source: Source
    # Degrees clockwise from left-to-right in which the word runs, as with a number stamped along the margin.
    angle: Turn = 0
    # A person must check it before it goes out.
    doubtful: bool = False
    # Why, if that is known.
    doubt: WordDoubt | None = Field(default=None, exclude_if=lambda doubt: doubt is None)
    # A second reading of a doubtful word, where one differs.
    alternative: str | None = None
    # The field of the page's form that this word fills in. A box of a form is one word, ticked or not.
    field: str | None = Field(default=None, exclude_if=lambda name: name is None)
    # Its column, counted from 0, in a ruled table that has empty cells.
    column: int | None = Field(default=None, exclude_if=lambda column: column is None)

    def doubted(self, why: WordDoubt, **changes: object) -> "Word":
        return self.model_copy(update={"doubtful": True, "doubt": why, **changes})


class FieldReading(Record):
    """One field of a form, as far as it is on one page."""

    name: str
    kind: FieldKind
    # Text as written; whether a box is ticked or a signature is there; a choice's ticked option, or "".
    value: str | bool
    confidence: Confidence
    doubtful: bool = False
    source: Source = "ocr"
    # Where the field lies on this page, with any writing that strays from it. For a choice, around all its boxes.
    box: Box
    # Where each box of a choice lies on this page.
    options: dict[str, Box] = Field(default_factory=dict)
    # A second reading of a doubtful text, where one differs.
    alternative: str | None = None


class FormPage(Record):
    """Says that a page is a page of a registered form."""

    name: str
    version: Digest
    # Which of the form's pages, counted from 0.
    page: Annotated[int, Field(ge=0)]
    # Every field that the form has on that page, once.
    fields: tuple[FieldReading, ...]


class Page(Record):
    """One page as read, with its words in reading order."""

    # In points, as displayed in the output.
    width: float
    height: float
    # Degrees clockwise by which the output turns the page, beyond what the input says, to stand it upright.
    turn: Turn
    words: tuple[Word, ...]
    confidence: Confidence
    blank: bool
    separator: bool
    # There are unread regions.
    unread: bool
    # Where ink that looks like writing gave no text.
    unread_regions: tuple[Box, ...] = ()
    engine: Engine | None
    # The input has hidden text from an earlier OCR pass, which the output leaves out in favour of these words.
    replaces_hidden_text: bool = False
    # The input's own text says what the page does not show, so the output silences it and lays every word anew.
    replaces_text: bool = False
    form: FormPage | None = Field(default=None, exclude_if=lambda form: form is None)

    @model_validator(mode="before")
    @classmethod
    def _lift_page_doubts(cls, data: Any) -> Any:
        """Version 0.1 judged whole pages. Its reviewer saw the words under `review_below`, or an unread page."""
        if not isinstance(data, dict) or "unread_regions" in data:
            return data
        lifted = data | {"unread_regions": [WHOLE_PAGE] if data.get("unread") is True else []}
        engine, words = data.get("engine"), data.get("words")
        if isinstance(engine, dict) and isinstance(words, list):
            threshold = Engine.model_validate(engine).review_below
            lifted["words"] = [_doubtful_below(threshold, Word.model_validate(word)) for word in words]
        return lifted

    @property
    def text(self) -> str:
        """Words are parted by a space, or by a tab for each column of a table that they move on."""
        lines: dict[int, list[str]] = {}
        columns: dict[int, int] = {}
        for word in self.words:
            line = lines.setdefault(word.line, [])
            steps = 0 if word.column is None else max(0, word.column - columns.get(word.line, 0))
            columns[word.line] = columns.get(word.line, 0) + steps
            line.append(("\t" * steps or (" " if line else "")) + word.text)
        return "".join("".join(line) + "\n" for line in lines.values())


def _doubtful_below(threshold: int, word: Word) -> Word:
    return word.model_copy(update={"doubtful": True}) if word.source == "ocr" and word.confidence < threshold else word
