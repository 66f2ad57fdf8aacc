"""A typed client for the HTTP API. Every request is safe to repeat, so it repeats those that can succeed later."""

import re
import ssl
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self, TypeVar, get_args
from urllib.parse import urlencode, urlsplit

import httpx

from paperseal.client.errors import ApiError, StillWaiting
from paperseal.client.folders import unpack_bundle, write_draft
from paperseal.client.forms import FormsClient
from paperseal.client.paths import AnyPath, Files, as_paths, name_of
from paperseal.client.responses import checked, parsed
from paperseal.client.search import SearchClient
from paperseal.core.lifecycle.job import State
from paperseal.core.options import Options
from paperseal.core.pages import Page
from paperseal.core.redaction.marks import Findings, Marks
from paperseal.core.review.arrangement import Arrangement
from paperseal.core.review.corrections import Correction
from paperseal.core.review.decisions import Approval, Rejection, Review
from paperseal.core.status.job import Explanation, JobPage, JobStatus, Submitted
from paperseal.core.submission import Details, Receipt
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.evidence.verify import Verified

T = TypeVar("T")
Action = Literal["cancel", "replay", "erase", "hold", "release"]


class Client(FormsClient, SearchClient):
    def __init__(self, url: str, token: str, *, patience_s: float = 120) -> None:
        """`patience_s` is how long it rides through an outage. It waits out a full backlog for ten times as long."""
        self._patience_s = patience_s
        # Windows programs begin a file with a byte order mark, and tokens are read from files.
        token = token.strip().removeprefix("\ufeff")
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError("The token is empty, or has characters that no token has. Save its file as UTF-8.")
        address = urlsplit(url)
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(90, connect=10),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=3),
            # Documents bound for this machine must not go by way of a proxy.
            trust_env=address.hostname not in ("127.0.0.1", "localhost", "::1"),
            # Loading the certificates takes a while, and plain HTTP has no use for them.
            verify=True if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def submit(
        self,
        files: Files,
        options: Options | Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        reference: str | None = None,
        consent: bool = False,
    ) -> Submitted:
        """Makes one job. Several files are merged in order."""
        files, options = as_paths(files), Options.model_validate(options or {})
        fields = options.model_dump(exclude_none=True) | {"languages": "+".join(options.languages)}
        fields |= {"consent": consent, "reference": reference or "", "document_count": len(files)}
        headers = {b"Idempotency-Key": idempotency_key.encode()} if idempotency_key else {}

        def attempt() -> httpx.Response:
            with ExitStack() as held:
                # The server goes by the bytes, so a wrong extension must not get the file refused.
                parts = [
                    ("file", (name_of(p), held.enter_context(p.open("rb")), "application/octet-stream")) for p in files
                ]
                return checked(self._http.post("/v1/jobs", data=fields, files=parts, headers=headers))

        return parsed(Submitted, self._patiently(attempt))

    def status(self, job_id: str | JobStatus, *, wait_s: float = 0) -> JobStatus:
        job_id = job_id.job_id if isinstance(job_id, JobStatus) else job_id
        return parsed(JobStatus, self.request("GET", f"/v1/jobs/{job_id}", params={"wait": wait_s}))

    def wait(self, job: str | JobStatus | Receipt, *, timeout_s: float | None = None) -> JobStatus:
        """Until nothing more will happen unless a person acts. `job` is an id, a status or a receipt."""
        deadline = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
        job = job.job_id if isinstance(job, JobStatus) else job
        job_id = job if isinstance(job, str) else self._once_visible(job, deadline)
        while not (status := self.status(job_id, wait_s=max(0, min(30, deadline - time.monotonic())))).settled:
            if time.monotonic() >= deadline:
                raise StillWaiting(f"job {job_id} is still {status.state}")
        return status

    def jobs(
        self,
        *,
        state: State | str | None = None,
        reference: str | None = None,
        sha256: str | None = None,
        upstream_key: str | None = None,
    ) -> Iterator[JobStatus]:
        """Newest first."""
        query: dict[str, Any] = {"state": state and str(state), "reference": reference, "sha256": sha256}
        query |= {"upstream_key": upstream_key, "limit": 100}
        while True:
            given = {name: value for name, value in query.items() if value is not None}
            page = parsed(JobPage, self.request("GET", "/v1/jobs", params=given))
            yield from page.jobs
            if page.next is None:
                return
            query["after"] = page.next

    def find_jobs(self, text: str, *, state: State | str | None = None) -> Iterator[JobStatus]:
        """By words of a file's name or of a reference, or by an id, the start of one, or a file's SHA-256."""
        search: dict[str, Any] = {"text": text, "state": state and str(state), "limit": 100}
        given: set[str] = set()
        while True:
            page = parsed(JobPage, self.request("POST", "/v1/jobs/search", json=search))
            yield from (job for job in page.jobs if job.job_id not in given)
            given.update(job.job_id for job in page.jobs)
            if page.next is None:
                return
            search["after"] = page.next

    def job_id(self, prefix: str) -> str:
        """The whole id of the one job whose id begins so."""
        if len(prefix) == 32:
            return prefix
        found = parsed(JobPage, self.request("GET", "/v1/jobs", params={"id_prefix": prefix, "limit": 5})).jobs
        if not found:
            raise ApiError(404, "no_such_job", f"This tenant has no job whose id begins with {prefix}.")
        if len(found) > 1:
            raise UserError(f"Several ids begin with {prefix}: {', '.join(job.job_id for job in found)}. Choose one.")
        return found[0].job_id

    def explain(self, job_id: str) -> Explanation:
        return parsed(Explanation, self.request("GET", f"/v1/jobs/{job_id}/explanation"))

    def act(self, job_id: str, action: Action, *, children: Literal["erase", "keep"] | None = None) -> JobStatus:
        """To erase a job that was amended or redacted, say what becomes of those `children`."""
        if action not in get_args(Action):
            raise UserError(f"There is no action {action}. Choose one of: {', '.join(get_args(Action))}.")
        response = self.request("POST", f"/v1/jobs/{job_id}/{action}", json=children and {"children": children})
        if response.status_code == 202:
            raise ApiError(
                202, "not_recorded_yet", f"The {action} is asked for, but not recorded yet. Check the job later."
            )
        return parsed(JobStatus, response)

    def details(self, job_id: str) -> Details:
        """The job's reference and file names."""
        return parsed(Details, self.request("GET", f"/v1/jobs/{job_id}/details"))

    def review(self, job_id: str) -> Review:
        return parsed(Review, self.request("GET", f"/v1/jobs/{job_id}/review"))

    def page(self, job_id: str, position: int) -> Page:
        """The machine's words for one page of a job under review, counted from 0."""
        return parsed(Page, self.request("GET", f"/v1/jobs/{job_id}/pages/{position}"))

    def approve(
        self, job_id: str, draft_sha256: str, corrections: Sequence[Correction] = (), plan: Arrangement | None = None
    ) -> JobStatus:
        """`plan` takes the place of the draft's, which `review` gives."""
        approval = Approval(draft_sha256=draft_sha256, corrections=tuple(corrections), plan=plan)
        return self._decide(job_id, "approve", approval)

    def reject(self, job_id: str, draft_sha256: str, note: str) -> JobStatus:
        return self._decide(job_id, "reject", Rejection(draft_sha256=draft_sha256, note=note))

    def amend(self, job_id: str) -> Submitted:
        """Makes a job of what this one published. It waits for review, and supersedes this one once it is approved."""
        return parsed(Submitted, self.request("POST", f"/v1/jobs/{job_id}/amend"))

    def preview_redaction(self, job_id: str, marks: Marks) -> Findings:
        """Every place that these marks would black out."""
        path = f"/v1/jobs/{job_id}/redact/preview"
        return parsed(Findings, self.request("POST", path, json=marks.model_dump(mode="json")))

    def redact(self, job_id: str, marks: Marks) -> Submitted:
        """Makes a job that publishes a copy of this one without the marked places."""
        return parsed(Submitted, self.request("POST", f"/v1/jobs/{job_id}/redact", json=marks.model_dump(mode="json")))

    def download_verified(self, status: JobStatus | str, folder: AnyPath, trust_file: AnyPath) -> "Verified":
        """Downloads a closed job, and checks it as `paperseal verify` does. Raises NotVerified if that fails."""
        from paperseal.evidence.verify import verify_folder
        from paperseal.infra.runtime.config_files import read_trust

        status = self.status(status) if isinstance(status, str) else status
        self.download(status, folder)
        verified = verify_folder(Path(folder), read_trust(Path(trust_file)))
        if verified.job.id != status.job_id:
            raise UserError(f"The evidence in {folder} is that of job {verified.job.id}, not of {status.job_id}.")
        return verified

    def download(self, status: JobStatus | str, folder: AnyPath, *, content: bool = True, inputs: bool = False) -> None:
        """Writes the folder that `paperseal verify` checks, or the draft of a job that waits for review.

        The folder is one job's: another job's files in it are replaced. With `inputs` it gets what came in too.
        """
        status, folder = self.status(status) if isinstance(status, str) else status, Path(folder)
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.SpooledTemporaryFile(1 << 22, dir=str(folder)) as bundle:
            query = {} if content else {"content": "false"}
            query |= {"inputs": "true"} if inputs else {}
            self.fetch(f"/v1/jobs/{status.job_id}/bundle?{urlencode(query)}", bundle)
            unpack_bundle(bundle, folder, status)
        if content and status.state is State.NEEDS_REVIEW:
            write_draft(folder, self.request("GET", f"/v1/jobs/{status.job_id}/draft").content)

    def report(self, job_id: str) -> str:
        """A page of HTML about a closed job, by the server's own check. `paperseal verify --html` makes your own."""
        return self.request("GET", f"/v1/jobs/{job_id}/report").text

    def fetch(self, path: str, file: IO[bytes]) -> None:
        def attempt() -> None:
            file.seek(0)
            file.truncate()
            with self._http.stream("GET", path) as response:
                file.writelines(checked(response).iter_bytes())

        self._patiently(attempt)

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        return self._patiently(lambda: checked(self._http.request(method, path, **arguments)))

    def _decide(self, job_id: str, verb: str, decision: Approval | Rejection) -> JobStatus:
        """Asks again while the ledger has not answered, because until then another's decision can still win."""

        # A server of 0.1.0 refuses a plan, even an empty one.
        body = decision.model_dump(mode="json", exclude_none=True)

        def attempt() -> httpx.Response:
            response = checked(self._http.post(f"/v1/jobs/{job_id}/{verb}", json=body))
            if response.status_code == 202:
                raise ApiError(202, "not_recorded_yet", "The decision was sent, but it is not yet recorded.", 0.5)
            return response

        return parsed(JobStatus, self._patiently(attempt))

    def _once_visible(self, receipt: Receipt, deadline: float) -> str:
        """A receipt can overtake the views, and the API knows a job from `intake` only through them."""
        if receipt.outcome == "refused" or receipt.job is None:
            raise UserError(f"The submission was refused ({receipt.reason}), so there is no job to wait for.")
        deadline = min(deadline, time.monotonic() + self._patience_s)
        while True:
            try:
                return self.status(receipt.job).job_id
            except ApiError as error:
                if error.code != "no_such_job" or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def _patiently(self, attempt: Callable[[], T]) -> T:
        started = time.monotonic()
        while True:
            try:
                return attempt()
            except httpx.TransportError as error:
                failure = ApiError(0, "unreachable", f"{self._http.base_url} cannot be reached: {error}", 0.5)
            except ApiError as error:
                failure = error
            patience_s = self._patience_s * (10 if failure.status == 429 else 1)
            if failure.retry_after_s is None or time.monotonic() - started + failure.retry_after_s > patience_s:
                raise failure
            time.sleep(failure.retry_after_s)
