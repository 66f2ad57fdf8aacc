"""POST /v1/jobs, and finding the jobs again."""

import signal

import pytest

from paperseal.core.record import digest
from paperseal.infra.storage import layout
from tests.harness import digital_pdf


@pytest.fixture
def pdf(tmp_path):
    return lambda: digital_pdf(tmp_path / "letter.pdf").read_bytes()


def submit(http, data, *, key=None, media_type="application/pdf", **fields):
    headers = {"Idempotency-Key": key} if key else {}
    return http.post("/v1/jobs", files={"file": ("letter.pdf", data, media_type)}, data=fields, headers=headers)


def refusal(answer):
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == answer.status_code
    return answer.status_code, answer.json()["code"]


def test_an_idempotency_key_names_one_request_of_one_tenant(system, pdf):
    http, data = system.http(system.add_tenant()), pdf()
    job = submit(http, data, key='"order-1"').json()["job_id"]
    for _ in ("while it is open", "once it is published"):
        assert submit(http, data, key="order-1").json()["job_id"] == job
        assert refusal(submit(http, pdf(), key="order-1")) == (422, "idempotency_conflict")
        assert refusal(submit(http, data, key="order-1", profile="fast")) == (422, "idempotency_conflict")
        assert http.get(f"/v1/jobs/{job}", params={"wait": 60}).json()["state"] == "published"
    elsewhere = submit(system.http(system.add_tenant()), data, key="order-1")
    others = [submit(http, data, key="order-2"), submit(http, data), elsewhere]
    assert len({job, *(each.json()["job_id"] for each in others)}) == 4


def test_the_status_address_answers_while_the_projector_is_paused(system, pdf):
    http = system.http(system.add_tenant())
    projector = system.kill("projector", signal.SIGSTOP)
    try:
        accepted = submit(http, pdf())
        address = accepted.headers["location"]
        assert (accepted.status_code, address) == (202, accepted.json()["status_url"])
        status = http.get(address, params={"wait": 0.2})
        assert (status.status_code, status.json()["state"], status.json()["events"]) == (200, "received", 0)
        assert refusal(http.get(f"{address}/manifest")) == (503, "not_recorded_yet")
        assert refusal(http.get(f"/v1/jobs/{'0' * 32}")) == (404, "no_such_job")
        assert system.http().get(address).status_code == 404
    finally:
        projector.send_signal(signal.SIGCONT)
    assert http.get(address, params={"wait": 60}).json()["state"] == "published"


def test_paging_and_lookup(system, pdf):
    http, documents = system.http(system.add_tenant()), [pdf() for _ in range(5)]
    references = ["CASE-1", "CASE-2", "CASE-1", "a&b=c %' OR 1", ""]
    jobs = [
        submit(http, data, reference=name).json()["job_id"] for data, name in zip(documents, references, strict=True)
    ]
    settled = [http.get(f"/v1/jobs/{job}", params={"wait": 60}).json() for job in jobs]

    def pages(**query):
        page = http.get("/v1/jobs", params=query).json()
        rest = [] if page["next"] is None else pages(**query | {"after": page["next"]})
        return [[jobs.index(job["job_id"]) for job in page["jobs"]], *rest]

    assert pages(limit=2) == [[4, 3], [2, 1], [0]]
    assert pages(limit=3, order="oldest") == [[0, 1, 2], [3, 4]]
    assert pages(limit=5) == [[4, 3, 2, 1, 0]]
    assert pages(limit=1, reference="CASE-1") == [[2], [0]]
    assert pages(reference=references[3]) == [[3]]
    assert pages(reference="CASE") == pages(state="rejected") == [[]]
    assert pages(sha256=digest(documents[1]).upper()) == [[1]]
    assert pages(sha256=settled[4]["outputs"][0]["files"][0]["sha256"]) == [[4]]
    assert system.http().get("/v1/jobs", params={"reference": references[3]}).json()["jobs"] == []
    assert http.get(f"/v1/jobs/{jobs[1]}/details").json() == {"reference": "CASE-2", "file_names": ["letter.pdf"]}
    assert refusal(http.get("/v1/jobs", params={"limit": 0})) == (422, "invalid_request")


def test_refusals_name_their_reason_and_leave_nothing_behind(system, pdf):
    tenant = system.add_tenant(max_bytes=10_000, require_consent=True, require_reference=True)
    http, data, good = system.http(tenant), pdf(), {"consent": "true", "reference": "CASE-1"}
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    answers = [
        (http.post("/v1/jobs", content=data), 415, "media_type_not_allowed"),
        (submit(http, data, media_type="application/zip", **good), 415, "media_type_not_allowed"),
        (http.post("/v1/jobs", content=head + data, headers=multipart), 400, "malformed_request"),
        (submit(http, bytes(1_100_000), **good), 413, "request_too_large"),
        (http.post("/v1/jobs", content=iter([head, bytes(1_100_000)]), headers=multipart), 413, "request_too_large"),
        (submit(http, bytes(10_001), **good), 413, "too_large"),
        (http.post("/v1/jobs", files={"consent": (None, "true")}), 422, "input_count"),
        (submit(http, data, document_count="2", **good), 422, "document_count_mismatch"),
        (submit(http, data, split="3-1", **good), 422, "invalid_options"),
        (submit(http, data, colour="red", **good), 422, "invalid_options"),
        (submit(http, data, consent="true"), 422, "reference_required"),
        (submit(http, data, reference="CASE-1"), 422, "consent_required"),
        (submit(http, data, skip_review="true", **good), 403, "review_required"),
        (submit(system.http("not-in-the-policy"), data), 403, "unknown_tenant"),
        (http.post(f"/v1/jobs/{'0' * 32}/reject", json={"note": "x" * 4_000_000}), 413, "request_too_large"),
    ]
    assert [refusal(answer) for answer, *_ in answers] == [(status, code) for _, status, code in answers]
    assert list(system.objects.list(layout.inbox(tenant))) == []
    assert http.get("/v1/jobs").json()["jobs"] == []
    assert submit(http, data, **good).status_code == 202
