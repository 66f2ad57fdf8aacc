"""What a job is called by those who sent it, and so what its downloads are called."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import quote

from pydantic import ValidationError

from paperseal.apps.api.context import Context
from paperseal.core.accents import without_accents
from paperseal.core.lifecycle.job import Job
from paperseal.core.media import SUFFIXES
from paperseal.core.submission import Details

_MAX_STEM_BYTES = 150


def details_of(api: Context, job: Job) -> Details:
    """Empty until admission has taken them in, and once they are erased or have expired."""
    sha256 = job.request.details_sha256 if job.has("originals") else None
    if sha256 and (found := api.content.of(job.tenant, job.id).get_if_present("originals", sha256)):
        # A producer's own details can be the very reason why its job was rejected.
        with suppress(ValidationError):
            return Details.model_validate_json(found)
    return Details()


def title_of(details: Details) -> str:
    """The reference and the first file's name, as the start of a file's name. Empty if there is neither."""
    stems = [_file(name).stem for name in details.file_names]
    source = f"{stems[0]} and {len(stems) - 1} more" if len(stems) > 1 else "".join(stems)
    parts = dict.fromkeys(filter(None, (_harmless(details.reference or "", 70), _harmless(source, _MAX_STEM_BYTES))))
    return " - ".join(parts)


def output_name(details: Details, name: str, *, only_output: bool) -> str:
    """The name to save an output under: "output-2.words.json" becomes "CASE-7 - scan-2.words.json"."""
    if not (title := title_of(details)):
        return name
    rest = (
        name.removeprefix("output-1") if only_output and name.startswith("output-1.") else name.removeprefix("output")
    )
    return title + (rest if rest[0] in ".-" else f"-{rest}")


def input_name(details: Details, index: int, media_type: str) -> str:
    """The file's own name, with an ending that goes by its bytes, so that it opens as what it was checked to be."""
    file = _file(details.file_names[index] if index < len(details.file_names) else "")
    suffixes = SUFFIXES.get(media_type, ("",))
    stem, suffix = (file.stem, file.suffix) if file.suffix.lower() in suffixes else (file.name, suffixes[0])
    return (_harmless(stem, _MAX_STEM_BYTES) or f"input-{index}") + suffix


def content_disposition(name: str) -> str:
    """RFC 6266: a name in ASCII for any client, and the true one for those that can take it."""
    plain = re.sub(r"[^ -~]|[%;]", "_", without_accents(name))
    return f'attachment; filename="{plain}"' + ("" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}")


def _file(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _harmless(text: str, max_bytes: int) -> str:
    """Without what a file system refuses, or what would hide a name or turn it around."""
    shown = "".join(each if each.isprintable() else " " for each in text)
    tidy = " ".join(re.sub(r'[<>:"/\\|?*]', "_", shown).split())
    return tidy.encode()[:max_bytes].decode(errors="ignore").strip(". -")
