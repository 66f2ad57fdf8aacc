"""No body costs the api more than a good one of the largest size."""

import json
import socket
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError

from paperseal.core.review.decisions import Approval
from paperseal.infra.storage import layout
from paperseal.tools.local.broker import free_ports
from tests.apps.api.replica import api_replica
from tests.apps.api.reviewing import REVIEW_ALL, small_scan, waiting_job

DRAFT = {"draft_sha256": "0" * 64}


@pytest.mark.parametrize(
    "body",
    [
        DRAFT | {"corrections": [{}] * 100_000},
        DRAFT | {"corrections": [dict.fromkeys(map(str, range(100_000)), 0)]},
        DRAFT | {"corrections": [{"page": 0, "text": "", "box": ["x"] * 100_000}]},
        DRAFT | dict.fromkeys(map(str, range(100_000)), 0),
    ],
)
def test_a_long_list_of_mistakes_gives_few_errors(body):
    with pytest.raises(ValidationError) as refusal:
        Approval.model_validate(body)
    assert refusal.value.error_count() < 10


def test_the_largest_approval_is_read_and_anything_past_a_limit_is_not(system, tmp_path):
    job = waiting_job(system, tenant := system.add_tenant(**REVIEW_ALL), small_scan(tmp_path / "a.pdf", "Text"))
    http = system.http(tenant)

    def code(path, **body):
        content = json.dumps(body, separators=(",", ":"))
        return http.post(path, content=content, headers={"Content-Type": "application/json"}).json()["code"]

    approve, added = f"{job.status_url}/approve", {"page": 0, "word": None, "box": [0, 0, 1, 1], "text": "Doe, Jo"}
    assert code(approve, **DRAFT, corrections=[added] * 20_000) == "stale_draft"
    assert code(approve, **DRAFT, corrections=[added] * 20_001) == "invalid_request"
    assert code(approve, **DRAFT, corrections=[{}] * 1_300_000) == "request_too_large"
    assert code("/v1/jobs/search", text="x" * 100_000) == "request_too_large"
    padded = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nx\r\n--b--\r\n' + b" " * 2_000_000
    answer = http.post("/v1/jobs", content=padded, headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert answer.status_code == 413


def test_endless_headers_are_cut_off(system):
    with socket.create_connection(("127.0.0.1", urlsplit(system.url).port), 90) as link:
        link.sendall(b"GET /v1/me HTTP/1.1\r\nHost: localhost\r\nX-Long: ")
        with pytest.raises(ConnectionError):
            link.sendall(b"a" * 50_000_000)


def test_stalled_headers_and_uploads_are_ended_and_leave_nothing(system):
    tenant, (port,) = system.add_tenant(), free_ports(1)
    head = (
        f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {system.token(tenant)}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000\r\n\r\n"
    )
    part = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + b"x" * 1_200_000 + b"\r\n"
    with api_replica(system, port, stalled_upload_s=1), socket.create_connection(("127.0.0.1", port), 90) as link:
        link.sendall(head.encode() + part * 2)
        answer = link.makefile("rb").read()
        with socket.create_connection(("127.0.0.1", port), 90) as unfinished:
            unfinished.sendall(head.encode()[:40])
            assert unfinished.recv(1) == b""
    assert answer.startswith(b"HTTP/1.1 408") and b'"retryable":true' in answer
    assert list(system.objects.list(layout.inbox(tenant))) == []
