"""The programs and the disk of this machine."""

import shutil
import tempfile
from pathlib import Path

from paperseal.core.reasons import Failure
from paperseal.errors import UserError
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.worker.confinement import shortfall
from paperseal.tools.doctor.findings import Caution
from paperseal.tools.local.jars import jars_folder
from paperseal.tools.local.programs import install_command, require_programs


def programs() -> str:
    needed = ["java", "tesseract", *([] if jars_folder().exists() else ["mvn"])]
    require_programs(*needed)
    return ", ".join(needed)


def ocr(settings: Settings) -> str:
    from paperseal.apps.processing.service import reading_child
    from paperseal.documents.ocr.models import NO_FOLDER, NO_MODELS, cache_folder, damaged_files, find_models
    from paperseal.documents.ocr.tessdata import installed_languages
    from paperseal.tools.fetch_models import describe_damage

    if not (languages := installed_languages()):
        raise UserError(f"Tesseract has no language. Unset TESSDATA_PREFIX, or run: {install_command('tesseract')}")
    models, folder = find_models(settings.models), settings.models or cache_folder()
    wants_models = settings.models != NO_FOLDER and settings.engine != "system"
    damage = describe_damage(folder, names) if wants_models and (names := damaged_files(folder)) else None
    try:
        with tempfile.TemporaryDirectory() as scratch:  # Before the first start, there is no home to keep it in.
            child = reading_child(settings.model_copy(update={"scratch_dir": Path(scratch)}), models)
            child.warm()
            child.close()
    except Failure as failure:
        remedy = damage or "Raise PAPERSEAL_CHILD_MEMORY_MB, or try PAPERSEAL_ENGINE=system."
        raise UserError(f"The engine did not start ({failure.reason}). {remedy}") from None
    if damage and not models:
        raise UserError(f"{damage} Until then Tesseract reads every page.")
    if wants_models and (damage or not models):
        raise Caution(damage or NO_MODELS)
    return f"the engine starts; languages: {', '.join(sorted(languages))}; PP-OCR models: {models or 'none'}"


def parsers() -> str:
    if problem := shortfall():
        raise Caution(problem)
    return "confined by Landlock and seccomp"


def scratch(settings: Settings) -> str:
    settings.scratch_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    tempfile.TemporaryFile(dir=settings.scratch_dir).close()
    if (free_mb := shutil.disk_usage(settings.scratch_dir).free // 10**6) < 1000:
        raise Caution(f"{settings.scratch_dir} has only {free_mb} MB free.")
    return f"{settings.scratch_dir} has {free_mb} MB free"
