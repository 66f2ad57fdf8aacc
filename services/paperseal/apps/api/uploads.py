"""Streams a multipart request into the tenant's inbox, encrypted, and with its limits enforced on the way."""

import hashlib
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from paperseal.apps.api.problems import Problem
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import digest
from paperseal.core.submission import MAX_INPUTS, Upload
from paperseal.infra.storage import cipher, layout
from paperseal.infra.storage.objects import ObjectStore, storage_faults

if TYPE_CHECKING:
    from obstore import WritableFile

# Room for the parts' headers and the form's fields, beyond the files themselves.
OVERHEAD_BYTES = 1_000_000
MAX_FIELD_BYTES = 20_000
# A declared type is only a first filter: admission goes by the bytes. These declare nothing.
_UNDECLARED = {"", "application/octet-stream", "binary/octet-stream"}
_OTHER_NAMES = {
    "application/x-pdf": "application/pdf",
    "image/jpg": "image/jpeg",
    "image/pjpeg": "image/jpeg",
    "image/tif": "image/tiff",
    "image/heif": "image/heic",
    "image/x-ms-bmp": "image/bmp",
    "image/x-bmp": "image/bmp",
    "application/csv": "text/csv",
    # Browsers on Windows call a CSV file so.
    "application/vnd.ms-excel": "text/csv",
    "text/tab-separated-values": "text/csv",
    "text/json": "application/json",
    "application/jsonl": "application/json",
    "application/x-ndjson": "application/json",
    "application/xhtml+xml": "text/html",
    "text/markdown": "text/plain",
    "text/x-log": "text/plain",
}


class Receiver:
    def __init__(self, objects: ObjectStore, tenant: str, policy: TenantPolicy, content_type: str) -> None:
        kind, parameters = parse_options_header(content_type)
        if kind.lower() != b"multipart/form-data" or not 0 < len(parameters.get(b"boundary", b"")) <= 200:
            raise Problem.refusal(Reason.MEDIA_TYPE_NOT_ALLOWED, "Send multipart/form-data, with each file as `file`.")
        self._objects, self._tenant, self._policy = objects, tenant, policy
        # It is in memory alone until the job is known, so what an unfinished upload leaves can never be read.
        self.key = cipher.new_key()
        self.uploads: list[Upload] = []
        self.file_names: list[str] = []
        self.fields: dict[str, str] = {}
        self._refs: list[str] = []
        self._received = self._file_bytes = 0
        self._ended = False
        self._file: WritableFile | None
        self._begin_part()
        self._parser = MultipartParser(
            parameters[b"boundary"],
            {
                "on_part_begin": self._begin_part,
                "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                "on_header_field": lambda data, start, end: self._headers[-1][0].extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._headers[-1][1].extend(data[start:end]),
                "on_headers_finished": self._open_part,
                "on_part_data": lambda data, start, end: self._write(data[start:end]),
                "on_part_end": self._close_part,
                "on_end": lambda: setattr(self, "_ended", True),
            },
        )

    def feed(self, chunk: bytes, *, last: bool = False) -> None:
        self._received += len(chunk)
        if self._received > self._policy.max_bytes + OVERHEAD_BYTES:
            raise Problem.refusal(Reason.REQUEST_TOO_LARGE)
        with suppress(FormParserError), storage_faults():
            self._parser.write(chunk)
            if self._received - self._file_bytes > OVERHEAD_BYTES:
                raise Problem.refusal(Reason.REQUEST_TOO_LARGE, "The request holds too much besides its files.")
            if self._ended or not last:
                return
        raise Problem(400, "malformed_request", "The multipart body is malformed or cut short.")

    def keep(self, data: bytes) -> Upload:
        place = self._new_place()
        self._objects.put_chunks(place, cipher.encrypted([data], self.key, place))
        return Upload(ref=self._refs[-1], sha256=digest(data), size_bytes=len(data))

    def discard(self) -> None:
        """What cannot be removed now, the janitor removes once it has expired."""
        self._file = None
        with suppress(Failure):
            for ref in self._refs:
                self._objects.delete(layout.inbox(self._tenant, ref))

    def _new_place(self) -> str:
        self._refs.append(secrets.token_hex(16))
        return layout.inbox(self._tenant, self._refs[-1])

    def _begin_part(self) -> None:
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._file = None
        self._name, self._value, self._size, self._hash = "", bytearray(), 0, hashlib.sha256()

    def _open_part(self) -> None:
        headers = {bytes(name).lower(): bytes(value) for name, value in self._headers}
        _, disposition = parse_options_header(headers.get(b"content-disposition"))
        self._name = disposition.get(b"name", b"").decode(errors="replace")
        if self._name != "file":
            return
        if len(self.uploads) == MAX_INPUTS:
            raise Problem.refusal(Reason.INPUT_COUNT)
        declared = parse_options_header(headers.get(b"content-type"))[0].decode("latin-1").lower()
        if declared not in _UNDECLARED and _OTHER_NAMES.get(declared, declared) not in self._policy.media_types:
            raise Problem.refusal(Reason.MEDIA_TYPE_NOT_ALLOWED)
        self.file_names.append(disposition.get(b"filename", b"").decode(errors="replace")[:1024])
        place = self._new_place()
        self._file, self._cipher = self._objects.writer(place), cipher.encryptor(self.key, place)

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        if self._file:
            self._file_bytes += len(data)
            self._hash.update(data)
            self._file.write(self._cipher.update(data))
        elif self._size > MAX_FIELD_BYTES:
            raise Problem.refusal(Reason.INVALID_OPTIONS, "A field is too long. Files go in parts named `file`.")
        else:
            self._value += data

    def _close_part(self) -> None:
        if self._file:
            self._file.write(self._cipher.finalize())
            self._file.close()
            self._objects.flush(layout.inbox(self._tenant, self._refs[-1]))
            self.uploads.append(Upload(ref=self._refs[-1], sha256=self._hash.hexdigest(), size_bytes=self._size))
        elif self._name in self.fields or len(self.fields) > 20:
            raise Problem.refusal(Reason.INVALID_OPTIONS, "A field is given twice, or there are too many.")
        else:
            self.fields[self._name] = self._value.decode(errors="replace").strip()
