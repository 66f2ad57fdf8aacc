"""Why a word is doubtful, and how that is put to a reviewer."""

from typing import Literal

WordDoubt = Literal["weak", "handwriting", "lookalike", "marks", "struck", "unit", "box", "ringed", "file_text"]

IN_WORDS: dict[WordDoubt, str] = {
    "weak": "It is hard to read.",
    "handwriting": "It looks handwritten.",
    "lookalike": "It has a character that could be a letter or a digit.",
    "marks": "The page shows a letter, point or accent that the reading lacks.",
    "struck": "A line runs through it.",
    "unit": "It may be a misread unit.",
    "box": "The box holds no plain tick.",
    "ringed": "A ring is drawn around the answer.",
    "file_text": "The file's own text differs from what the page shows.",
}
