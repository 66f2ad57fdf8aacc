"""What a caller asks of a job."""

import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from paperseal.core.languages import CODE, MAX_LANGUAGES, code_of, codes_in
from paperseal.core.pages import Profile
from paperseal.core.record import Record, added_setting
from paperseal.core.split import Split, parse_split, tidy_split

Language = Annotated[str, StringConstraints(pattern=f"^{CODE}$")]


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
        parse_split(tidy := tidy_split(value))
        return tidy

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.review and self.skip_review:
            raise ValueError("ask for review, or to skip it, but not for both")
        return self

    @property
    def parsed_split(self) -> Split:
        return parse_split(self.split)
