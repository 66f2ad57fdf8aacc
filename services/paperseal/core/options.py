"""What a caller asks of a job."""

import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from paperseal.core.languages import CODE, MAX_LANGUAGES, code_of, codes_in
from paperseal.core.pages import Profile
from paperseal.core.phrases import MAX_PHRASE_LENGTH, is_phrase
from paperseal.core.record import Record, added_setting
from paperseal.core.split import Split, parse_split, tidy_split

Language = Annotated[str, StringConstraints(pattern=f"^{CODE}$")]
_BY_TEXT = "text:"


class Options(Record):
    profile: Profile = "standard"
    languages: Annotated[tuple[Language, ...], Field(min_length=1, max_length=MAX_LANGUAGES)] = ("eng",)
    ocr: bool = True
    split: Annotated[str, Field(max_length=16_000)] | None = None
    expected_documents: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    skip_review: bool = False
    review: bool = added_setting(False)
    pdfa: bool = added_setting(False)

    @field_validator("languages", mode="before")
    @classmethod
    def _name_languages(cls, value: object) -> object:
        """A list keeps each entry that has the form of a code, because signed records hold such lists."""
        if isinstance(value, list | tuple) and len(value) <= MAX_LANGUAGES:
            named = (each for each in value if isinstance(each, str) and not re.fullmatch(CODE, each))
            codes = {each: code_of(each.strip().lower()) or each for each in named}
            return tuple(codes.get(each, each) if isinstance(each, str) else each for each in value)
        return codes_in(value) if isinstance(value, str) else value

    @field_validator("split")
    @classmethod
    def _tidy_split(cls, value: str | None) -> str | None:
        if value is None:
            return None
        if not (tidy := tidy_split(value)).startswith(_BY_TEXT):
            parse_split(tidy)
        elif not is_phrase(tidy.removeprefix(_BY_TEXT)):
            raise ValueError(
                f"give a phrase after text:, with a letter or digit and up to {MAX_PHRASE_LENGTH} characters"
            )
        return tidy

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.review and self.skip_review:
            raise ValueError("ask for review, or to skip it, but not for both")
        return self

    @property
    def parsed_split(self) -> Split:
        return parse_split(self.without_phrase().split)

    @property
    def split_phrase(self) -> str | None:
        return self.split.removeprefix(_BY_TEXT) if self.split and self.split.startswith(_BY_TEXT) else None

    def without_phrase(self) -> Self:
        """As they are sent and signed. A phrase may be a name, so it goes with the job's details."""
        return self.model_copy(update={"split": "text"}) if self.split_phrase else self
