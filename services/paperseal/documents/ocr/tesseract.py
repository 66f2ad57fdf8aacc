"""Tesseract, as a library that is kept warm or as the system's own program."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from paperseal.core.pages import Engine
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, model_file
from paperseal.documents.ocr.second_reading import reconciled
from paperseal.documents.ocr.stacking import cut_out, read_stacked
from paperseal.documents.ocr.tessdata import find_tessdata
from paperseal.documents.sheet import Grey

# Each worker has one core. OpenMP's threads would fight over it, and it reads this when Tesseract is loaded.
os.environ["OMP_THREAD_LIMIT"] = "1"

# A page with columns and paragraphs, scattered text as on a form, or lines that were cut out and stacked.
Layout = Literal["page", "sparse", "lines"]

# Tesseract gives a clean word about 96.
_REVIEW_BELOW = 88
# The height of a cutting, for its first reading and its second.
_LINE_HEIGHTS = 36, 52

_PAGE_MODES = {"page": 3, "sparse": 11, "lines": 6}
# A level for each tile suits the uneven print of a fax, and one for the whole page suits clean type.
_THRESHOLDING = {"page": "0", "sparse": "1", "lines": "0"}
# Pages reach the engine as dark on light, so its second try in negative is wasted.
_SETTINGS = {
    "tessedit_do_invert": "0",
    "user_defined_dpi": "200",
    "paragraph_text_based": "0",
    "debug_file": os.devnull,
}
_KEPT_WARM = 3
_PROGRAM_TIMEOUT_S = 600


class _Tesseract(ABC):
    name: str

    @abstractmethod
    def _read(self, image: Grey, languages: tuple[str, ...], layout: Layout) -> list[RecognisedWord]: ...

    @abstractmethod
    def _version(self) -> str: ...

    def recognise(self, image: Grey, recipe: Recipe) -> list[RecognisedWord]:
        words = list(map(_with_angle, self._read(image, recipe.languages, "sparse" if recipe.coarse else "page")))
        weak = [word for word in words if word.confidence < _REVIEW_BELOW and not word.angle]
        cuttings = [cut_out(image, word.box) for word in weak]
        again = dict(zip(weak, self._stacked(cuttings, recipe, _LINE_HEIGHTS[1]), strict=True))
        return [_with_second_reading(word, again.get(word, [])) for word in words]

    def read_lines(self, lines: Sequence[Grey], recipe: Recipe, *, twice: bool) -> list[list[RecognisedWord]]:
        read = self._stacked(lines, recipe, _LINE_HEIGHTS[0])
        return self.reread_lines(lines, read, recipe) if twice else read

    def reread_lines(
        self, lines: Sequence[Grey], first: list[list[RecognisedWord]], recipe: Recipe
    ) -> list[list[RecognisedWord]]:
        return list(map(reconciled, first, self._stacked(lines, recipe, _LINE_HEIGHTS[1])))

    def describe(self, recipe: Recipe) -> Engine:
        models = tuple(model_file(file, file.name) for file in language_files(recipe.languages))
        name = "coarse" if recipe.coarse else "standard"
        return Engine(name=self.name, version=self._version(), recipe=name, models=models, review_below=_REVIEW_BELOW)

    def _stacked(self, lines: Sequence[Grey], recipe: Recipe, height: int) -> list[list[RecognisedWord]]:
        return read_stacked(lambda stack: self._read(stack, recipe.languages, "lines"), lines, height)


class TesseractLibrary(_Tesseract):
    name = "tesseract"

    def __init__(self) -> None:
        import tesserocr

        self._tesserocr = tesserocr
        self._warm: dict[tuple[str, ...], Any] = {}

    def _read(self, image: Grey, languages: tuple[str, ...], layout: Layout) -> list[RecognisedWord]:
        api = self._api(languages)
        api.SetVariable("thresholding_method", _THRESHOLDING[layout])
        api.SetPageSegMode(_PAGE_MODES[layout])
        api.SetImageBytes(image.tobytes(), image.shape[1], image.shape[0], 1, image.shape[1])
        try:
            if not api.Recognize():
                raise Failure(Reason.ENGINE_CRASHED)
            return _words(api.GetTSVText(0))
        finally:
            api.Clear()

    def _version(self) -> str:
        return str(self._tesserocr.tesseract_version().split()[1])

    def _api(self, languages: tuple[str, ...]) -> Any:
        api = self._warm.pop(languages, None)
        if api is None:
            folder = language_files(languages)[0].parent
            try:
                api = self._tesserocr.PyTessBaseAPI(
                    path=str(folder), lang="+".join(languages), oem=self._tesserocr.OEM.LSTM_ONLY, variables=_SETTINGS
                )
            except RuntimeError:
                raise Failure(Reason.LANGUAGE_MISSING) from None
        self._warm[languages] = api
        if len(self._warm) > _KEPT_WARM:
            self._warm.pop(next(iter(self._warm))).End()
        return api


class TesseractProgram(_Tesseract):
    name = "tesseract-system"

    def __init__(self) -> None:
        import pytesseract

        self._pytesseract = pytesseract
        self._known_version = ""

    def _read(self, image: Grey, languages: tuple[str, ...], layout: Layout) -> list[RecognisedWord]:
        language_files(languages)
        picture = Image.fromarray(image)
        picture.format = "PPM"  # pytesseract would spend its time compressing a PNG.
        variables = _SETTINGS | {"thresholding_method": _THRESHOLDING[layout]}
        settings = "".join(f" -c {name}={value}" for name, value in variables.items())
        try:
            table = self._pytesseract.image_to_data(
                picture,
                "+".join(languages),
                f"--oem 1 --psm {_PAGE_MODES[layout]}{settings}",
                timeout=_PROGRAM_TIMEOUT_S,
            )
        except (self._pytesseract.TesseractError, self._pytesseract.TesseractNotFoundError):
            raise Failure(Reason.ENGINE_CRASHED) from None
        except RuntimeError:
            raise Failure(Reason.TIMEOUT) from None
        return _words(table)

    def _version(self) -> str:
        self._known_version = self._known_version or str(self._pytesseract.get_tesseract_version())
        return self._known_version


def language_files(languages: tuple[str, ...]) -> list[Path]:
    """Given two languages and finding one, Tesseract would carry on without a word."""
    folder = find_tessdata()
    files = [folder / f"{language}.traineddata" for language in languages] if folder else []
    if not files or not all(file.parent == folder and file.is_file() for file in files):
        raise Failure(Reason.LANGUAGE_MISSING)
    return files


def _with_angle(word: RecognisedWord) -> RecognisedWord:
    left, top, right, bottom = word.box
    return replace(word, angle=90) if len(word.text) >= 3 and bottom - top > 1.6 * (right - left) else word


def _with_second_reading(word: RecognisedWord, again: list[RecognisedWord]) -> RecognisedWord:
    if not again:
        return word
    second = replace(word, text="".join(each.text for each in again), confidence=min(w.confidence for w in again))
    # Out of its line a word is read no better, so the first reading is the one preferred.
    return (
        reconciled([second], [word])[0]
        if second.text != word.text
        else replace(word, confidence=max(word.confidence, second.confidence))
    )


def _words(table: str) -> list[RecognisedWord]:
    """From Tesseract's TSV, in which level 4 starts a line and level 5 is a word."""
    words, line = [], -1
    for row in table.split("\n"):
        cells = row.split("\t")
        if cells[0] == "4":
            line += 1
        elif cells[0] == "5" and (text := cells[11].strip()):
            left, top, width, height = map(int, cells[6:10])
            words.append(RecognisedWord(text, (left, top, left + width, top + height), float(cells[10]), line))
    return words
