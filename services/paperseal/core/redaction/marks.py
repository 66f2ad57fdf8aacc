"""What a reviewer asks to have removed from a published job, and what they are shown before they confirm it."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, FailFast, Field, model_validator

from paperseal.core.pages import Box
from paperseal.core.phrases import MAX_PHRASE_LENGTH, is_phrase
from paperseal.core.record import Sent
from paperseal.core.review import corrections

MAX_PHRASES, MAX_MARKS = 200, 20_000


def _phrase(text: str) -> str:
    if not is_phrase(text):
        raise ValueError(f"a phrase needs a letter or a digit, and has up to {MAX_PHRASE_LENGTH} characters")
    return text


class OutputPage(Sent):
    # Both are counted from 1.
    output: Annotated[int, Field(ge=1)] = 1
    page: Annotated[int, Field(ge=1)]


class WordAt(OutputPage):
    # Its place on the page in the output's words file, counted from 0.
    word: Annotated[int, Field(ge=0)]


class Area(OutputPage):
    box: corrections.Box

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is left, top, right, bottom")
        return self


class Marks(Sent):
    phrases: Annotated[
        tuple[Annotated[str, AfterValidator(_phrase)], ...], Field(max_length=MAX_PHRASES), FailFast()
    ] = ()
    # Names in the fields files. Each is removed from every copy of a form that has it.
    fields: Annotated[tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=1000), FailFast()] = ()
    words: Annotated[tuple[WordAt, ...], Field(max_length=MAX_MARKS), FailFast()] = ()
    boxes: Annotated[tuple[Area, ...], Field(max_length=MAX_MARKS), FailFast()] = ()
    # Matches of a phrase that are to stay, each by its first word.
    spared: Annotated[tuple[WordAt, ...], Field(max_length=MAX_MARKS), FailFast()] = ()


class Found(BaseModel):
    """One place that a mark covers."""

    output: int
    page: int
    # Which phrase or field led here. Neither is set for a word or a box.
    phrase: str | None = None
    field: str | None = None
    # The first word of a phrase's match.
    word: int | None = None
    near_miss: bool = False
    spared: bool = False
    # The words that go from the text.
    text: str
    boxes: tuple[Box, ...]


class Findings(BaseModel):
    found: list[Found]
    # The phrases and fields that match nothing. A redaction with any is refused.
    unmatched: list[str]
    # Where ink gave no text and no mark covers it. No phrase can be found there.
    unread: list[Area]
    # Single words of a phrase that stand by themselves, such as a first name. They stay unless they are marked too.
    parts: list[Found] = Field(default_factory=list)
