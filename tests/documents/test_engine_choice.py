"""Which engine reads a page."""

import shutil
import subprocess
import sys
from hashlib import sha256
from itertools import groupby

import numpy as np
import pytest
from PIL import ImageOps

from paperseal.documents.ocr.alphabets import readable_languages
from paperseal.documents.ocr.engine import Recipe
from paperseal.documents.ocr.graphs import grey_input, openvino
from paperseal.documents.ocr.models import PINS, ModelsError
from paperseal.documents.ocr.networks import Networks
from paperseal.documents.ocr.ppocr import PpOcr
from paperseal.documents.ocr.quantise import known_ranges
from paperseal.documents.ocr.tessdata import find_tessdata, installed_languages
from paperseal.documents.reading.reader import Reader
from tests.samples import WORDS, digital, noisy, picture, rendered, scanned


def read_with(networks):
    return [word.text for word in PpOcr(networks).recognise(np.asarray(picture()), Recipe("standard", ("eng",)))]


def spelled(scores):
    return [character for character, _ in groupby(scores.argmax(axis=1).tolist()) if character]


@pytest.mark.parametrize(
    ("dpi", "profile", "recipe"),
    [(90, "standard", "coarse"), (200, "standard", "standard"), (300, "standard", "standard"), (90, "fast", "fast")],
)
def test_pp_ocr_reads_every_latin_page(desk_with_models, dpi, profile, recipe):
    page = desk_with_models.process(scanned(picture(dpi=dpi), dpi=dpi), profile=profile).page
    assert (page.engine.name, page.engine.recipe) == ("pp-ocr", recipe)


def test_the_size_of_the_print_decides_and_not_that_of_the_page(desk_with_models):
    small_print = picture(size=(612, 792), fontsize=5)
    assert desk_with_models.process(scanned(small_print)).page.engine.recipe == "coarse"


def test_without_the_models_tesseract_reads(desk):
    assert desk.process(scanned(picture())).page.engine.name == "tesseract"


def test_a_folder_without_the_tiny_models_still_works(desk, pp_ocr_models, tmp_path):
    desk.reader = Reader(models=shutil.copytree(pp_ocr_models, tmp_path / "old", ignore=shutil.ignore_patterns("tiny")))
    result = desk.process(scanned(picture()))
    assert (result.found, result.needs_review) == (WORDS, False)
    assert [model.name for model in result.page.engine.models] == ["det.onnx", "rec.onnx", "rec.yml"]


def test_a_language_of_pp_ocr_needs_no_file_of_tesseract(desk_with_models, tmp_path, monkeypatch):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert "fra" in readable_languages(with_models=True) - readable_languages(with_models=False)
    assert desk_with_models.process(scanned(picture()), languages=("fra",)).found == WORDS


def test_a_language_that_the_model_lacks_stays_with_tesseract(desk_with_models, tmp_path, monkeypatch):
    shutil.copy(find_tessdata() / "eng.traineddata", tmp_path / "ell.traineddata")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert installed_languages() == {"ell"}
    page = desk_with_models.process(scanned(picture(dpi=90), dpi=90), languages=("ell",)).page
    assert page.engine.name == "tesseract"


def test_the_engine_names_its_models_by_digest(desk_with_models, pp_ocr_models):
    engine = desk_with_models.process(scanned(picture(dpi=90), dpi=90)).page.engine
    used = ("rec.onnx", "rec.yml", "tiny/det.onnx", "tiny/rec.onnx", "tiny/rec.yml")
    expected = {name: sha256((pp_ocr_models / name).read_bytes()).hexdigest() for name in used}
    assert {model.name: model.sha256 for model in engine.models} == expected


def test_eight_bits_read_as_full_precision_does(pp_ocr_models):
    exact, quick = Networks(pp_ocr_models, exact=True), Networks(pp_ocr_models)
    assert (exact.precision("latin"), quick.precision("latin")[-5:]) == ("f32", "-int8")
    assert read_with(exact) == read_with(quick) == WORDS
    line = rendered(digital(["Dose: 2.5 mg, Müller & Peña #4471"]), dpi=200)
    left, top, right, bottom = ImageOps.invert(line).getbbox()
    line = line.crop((left - 8, top - 8, right + 8, bottom + 8))
    line = line.resize((line.width * 48 // line.height, 48))
    for each in (line, ImageOps.invert(line), noisy(line, 30), line.point(lambda shade: 170 + shade // 3)):
        wanted, got = (networks.small("latin").scores(np.asarray(each)) for networks in (exact, quick))
        assert spelled(got) == spelled(wanted) != []


def test_the_detectors_quick_head_gives_the_map_that_its_own_does(pp_ocr_models):
    networks, page = Networks(pp_ocr_models, exact=True), np.asarray(picture().resize((640, 384)))
    core = openvino.Core()
    plain = grey_input(core.read_model(networks.detector_file), 114.5, 57.6)
    expected = core.compile_model(plain, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(page[None, None])[0][0, 0]
    assert ((expected > 0.05) & (expected < 0.95)).any()
    np.testing.assert_allclose(networks.text_map(page), expected, atol=1e-3)


def test_each_pinned_recogniser_has_its_ranges():
    assert all(known_ranges(PINS[name].sha256) is not None for name in ("rec.onnx", "tiny/rec.onnx"))


def test_a_recogniser_without_its_characters_is_named(pp_ocr_models, tmp_path):
    for name in ("det.onnx", "rec.onnx"):
        shutil.copy(pp_ocr_models / name, tmp_path)
    with pytest.raises(ModelsError, match=r"rec\.yml"):
        Networks(tmp_path)


def test_files_that_are_not_the_models_stop_the_reader_at_start(tmp_path):
    for name in ("det.onnx", "rec.onnx"):
        (tmp_path / name).write_text("<html>Forbidden</html>")
    with pytest.raises(ModelsError, match="not the PP-OCRv6 models"):
        Reader(models=tmp_path)


def test_a_worker_loads_nothing_that_reports_or_downloads(pp_ocr_models):
    code = (
        "import sys, pathlib; from paperseal.documents.reading.reader import Reader; "
        "Reader(models=pathlib.Path(sys.argv[1])).warm(); print(*(k for k, module in sys.modules.items() if module))"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code, pp_ocr_models], text=True).split())
    assert "openvino" in loaded
    assert not {"openvino_telemetry", "openvino.tools.ovc", "onnxruntime", "huggingface_hub"} & loaded


def test_standard_reads_the_fine_print_under_larger_text(desk_with_models):
    document = digital(["The referral was received and the family has been told"] * 6)
    document[0].insert_text((36, 200), "Member number 20581, allergy: amoxicillin", fontsize=6)
    page = desk_with_models.process(scanned(rendered(document, dpi=250), dpi=250)).page
    assert "Member number 20581, allergy: amoxicillin" in page.text
