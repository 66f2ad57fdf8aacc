"""PP-OCR's networks on OpenVINO, cut down to grey input and to one alphabet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from paperseal.core.pages import ModelFile
from paperseal.documents.ocr.alphabets import Alphabet, is_in
from paperseal.documents.ocr.engine import model_file
from paperseal.documents.ocr.graphs import grey_input, only_classes, openvino, with_quick_head
from paperseal.documents.ocr.models import CHARACTERS, DETECTOR, PINS, RECOGNISER, ModelsError, tiny_models
from paperseal.documents.ocr.quantise import Ranges, known_ranges, quantise
from paperseal.documents.ocr.spelling import shape_of
from paperseal.documents.sheet import Grey

Scores = NDArray[np.float32]

# The mean and deviation of the grey levels that each kind of network was trained on.
_DETECTOR_LEVELS, _RECOGNISER_LEVELS = (114.5, 57.6), (127.5, 127.5)
# A line's height in pixels. With its margins trimmed off it is read sooner, but loses a first or last character unseen.
HEIGHT = 48


@dataclass(frozen=True)
class LineNetwork:
    # Class 0 is CTC's blank, and the last is the space.
    characters: list[str]
    _request: Any

    @cached_property
    def alike(self) -> NDArray[np.intp]:
        """For each class, a row of the classes that share its shape or differ only in case. Filled out with -1."""
        groups: dict[str, list[int]] = {}
        for index, character in enumerate(self.characters):
            groups.setdefault(shape_of(character), []).append(index)
        rows = (groups[shape_of(character)] for character in self.characters)
        return np.array([(row + [-1] * 4)[:4] for row in rows])

    def scores(self, line: Grey) -> Scores:
        """For a line 48 pixels high: the probability of each of `characters` at every eighth pixel."""
        return _run(self._request, line)


class Networks:
    """Each is compiled when first used. In a folder without `tiny/`, the small models do the tiny ones' work too."""

    def __init__(self, folder: Path, *, exact: bool = False) -> None:
        """With `exact`, everything runs in 32 bits."""
        self._core, self._exact = openvino.Core(), exact
        # On ARM the default is f16, and without the instructions bf16 is emulated slowly.
        has_bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._floats = "bf16" if has_bf16 and not exact else "f32"
        self.version = str(openvino.__version__).split("-")[0]
        self.folder = folder
        self._tiny = tiny_models(folder) or folder
        self.detector_file = self._tiny / DETECTOR
        self._recognisers: dict[tuple[Path, Alphabet], LineNetwork] = {}
        # Other files than the pinned ones may not be models at all, which must show before any job depends on it.
        if (
            not all(map(self._is_pinned, (self.detector_file, *self.files("latin"))))
            or not (folder / CHARACTERS).is_file()
        ):
            self.text_map(np.zeros((32, 32), np.uint8))
            self.tiny("latin")
            self.small("latin")

    def text_map(self, image: Grey) -> Scores:
        """How likely each pixel is to be in the core of a line. The sides must be multiples of 32."""
        return _run(self._detect, image)[0]  # type: ignore[no-any-return]

    def tiny(self, alphabet: Alphabet) -> LineNetwork:
        return self._recogniser(self._first_folder(alphabet), alphabet)

    def small(self, alphabet: Alphabet) -> LineNetwork:
        return self._recogniser(self.folder, alphabet)

    def files(self, alphabet: Alphabet) -> list[Path]:
        """Those of both recognisers."""
        folders = {self.folder, self._first_folder(alphabet)}
        return [file for folder in folders for name in (RECOGNISER, CHARACTERS) if (file := folder / name).is_file()]

    def named(self, file: Path) -> ModelFile:
        return model_file(file, file.relative_to(self.folder).as_posix())

    def precision(self, alphabet: Alphabet) -> str:
        is_quantised = any(self._ranges(folder, alphabet) is not None for folder in (self.folder, self._tiny))
        return f"{self._floats}-int8" if is_quantised else self._floats

    def graph(self, folder: Path, alphabet: Alphabet) -> tuple[Any, list[str]]:
        """A recogniser in full precision, and its classes."""
        model = self._core.read_model(folder / RECOGNISER)
        classes = ["", *_characters(model, folder), " "]
        kept = [index for index, character in enumerate(classes) if is_in(alphabet, character)]
        model = grey_input(only_classes(model, kept, len(classes)), *_RECOGNISER_LEVELS)
        return model, [classes[index] for index in kept]

    @cached_property
    def _detect(self) -> Any:
        with self._loading():
            model = grey_input(self._core.read_model(self.detector_file), *_DETECTOR_LEVELS)
            return self._compiled(with_quick_head(model) if self._is_pinned(self.detector_file) else model)

    def _first_folder(self, alphabet: Alphabet) -> Path:
        return self.folder if alphabet == "japanese" else self._tiny

    def _is_pinned(self, file: Path) -> bool:
        named = self.named(file)
        return named.sha256 == PINS[named.name].sha256

    def _ranges(self, folder: Path, alphabet: Alphabet) -> Ranges | None:
        """They were measured on Latin print. Beside bf16, 8 bits gain the tiny recogniser little but errors."""
        if folder != self.folder and self._floats == "bf16":
            return None
        return known_ranges(self.named(folder / RECOGNISER).sha256) if alphabet == "latin" and not self._exact else None

    def _recogniser(self, folder: Path, alphabet: Alphabet) -> LineNetwork:
        if (folder, alphabet) not in self._recognisers:
            with self._loading():
                model, classes = self.graph(folder, alphabet)
                if (ranges := self._ranges(folder, alphabet)) is not None:
                    quantise(model, ranges)
                self._recognisers[folder, alphabet] = LineNetwork(classes, self._compiled(model))
        return self._recognisers[folder, alphabet]

    def _compiled(self, model: Any) -> Any:
        settings = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": self._floats,
        }
        return self._core.compile_model(model, "CPU", settings).create_infer_request()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, LookupError, TypeError, AttributeError, yaml.YAMLError) as error:
            raise ModelsError(f"The files in {self.folder} are not the PP-OCRv6 models. Fetch them again.") from error


def _characters(recogniser: Any, folder: Path) -> list[str]:
    if recogniser.has_rt_info(["framework", "character"]):
        return str(recogniser.get_rt_info(["framework", "character"]).astype(str)).split("\n")
    if not (folder / CHARACTERS).is_file():
        raise ModelsError(f"{folder} lacks {CHARACTERS}: the inference.yml that comes with {RECOGNISER}.")
    # The base loader keeps every entry a string, "0" and "~" included.
    settings = yaml.load((folder / CHARACTERS).read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return list(settings["PostProcess"]["character_dict"])


def _run(request: Any, image: Grey) -> Scores:
    request.set_input_tensor(openvino.Tensor(np.ascontiguousarray(image)[None, None]))
    request.infer(share_outputs=True)
    return np.array(request.get_output_tensor().data[0], np.float32)
