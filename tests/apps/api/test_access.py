"""Every route, with each role and with another tenant's token."""

import re
from datetime import UTC, datetime
from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest

from paperseal.core.record import digest
from paperseal.documents.forms.specimen import blank_form
from paperseal.infra.webhooks.deliveries import Delivery, StoredEndpoint
from paperseal.infra.webhooks.outbox import Outbox
from paperseal.tools.credentials import revoke_token
from tests.apps.api.reviewing import REVIEW_ALL, waiting_digital_job
from tests.harness import ALL_ROLES, digital_pdf

ALL, READERS, OPERATOR = set(ALL_ROLES), {"submitter", "reviewer"}, {"operator"}
JOB, HOOK = "/v1/jobs/{job_id}", "/v1/webhooks/{endpoint_id}"
PAGE, FORM = f"{JOB}/outputs/{{output}}/pages/{{page}}", "/v1/forms/{name}"
# Who may call each route, and the answer that they get about a published job.
ROUTES = {
    "GET /v1/me": (ALL, 200),
    "POST /v1/session": (ALL, 204),
    "DELETE /v1/session": (ALL, 204),
    "POST /v1/jobs": ({"submitter"}, 415),
    "GET /v1/jobs": (ALL, 200),
    "POST /v1/jobs/search": (ALL, 200),
    "GET /v1/upload-rules": ({"submitter"}, 200),
    "GET /v1/latency": (ALL, 200),
    "GET /v1/refusals": (ALL, 200),
    f"GET {JOB}": (ALL, 200),
    f"GET {JOB}/events": (ALL, 200),
    f"GET {JOB}/explanation": (ALL, 200),
    f"GET {JOB}/manifest": (ALL, 200),
    f"GET {JOB}/bundle": (ALL, 200),
    f"GET {JOB}/report": (ALL, 200),
    f"GET {PAGE}": (READERS, 200),
    f"GET {PAGE}/picture": (READERS, 200),
    f"POST {PAGE}/marks": (READERS, 200),
    f"POST {JOB}/amend": (READERS, 200),
    f"POST {JOB}/redact/preview": ({"reviewer"}, 200),
    f"POST {JOB}/redact": ({"reviewer"}, 422),
    f"GET {JOB}/details": (READERS, 200),
    f"GET {JOB}/draft": (READERS, 409),
    f"GET {JOB}/inputs/{{index}}": (READERS, 200),
    f"GET {JOB}/outputs/{{name}}": (READERS, 200),
    f"GET {JOB}/review": (READERS, 200),
    f"GET {JOB}/review/saved": ({"reviewer"}, 409),
    f"PATCH {JOB}/review/saved": ({"reviewer"}, 409),
    f"GET {JOB}/pages/{{position}}": (READERS, 200),
    f"GET {JOB}/pages/{{position}}/picture": (READERS, 200),
    f"POST {JOB}/approve": ({"reviewer"}, 409),
    f"POST {JOB}/reject": ({"reviewer"}, 409),
    f"POST {JOB}/cancel": ({"submitter", "operator"}, 409),
    f"POST {JOB}/replay": (OPERATOR, 409),
    f"POST {JOB}/hold": (OPERATOR, 200),
    f"POST {JOB}/erase": (OPERATOR, 409),
    f"POST {JOB}/release": (OPERATOR, 200),
    "GET /v1/log/checkpoint": (ALL, 200),
    "GET /v1/log/inclusion": (ALL, 200),
    "GET /v1/log/consistency": (ALL, 200),
    "GET /v1/log/stamp": (ALL, 404),
    "GET /v1/log/export": ({"auditor"}, 200),
    "GET /v1/access-log": ({"auditor"}, 200),
    "GET /v1/access-log/export": ({"auditor"}, 200),
    "POST /v1/search": (READERS, 200),
    "POST /v1/blanks": (OPERATOR, 422),
    "GET /v1/blanks/{sha256}": (OPERATOR, 200),
    "GET /v1/blanks/{sha256}/pages/{page}/picture": (OPERATOR, 200),
    "GET /v1/forms": (ALL, 200),
    f"GET {FORM}": (ALL, 200),
    f"GET {FORM}/fields.toml": (ALL, 200),
    f"GET {FORM}/versions/{{sha256}}": (ALL, 200),
    f"GET {FORM}/copies.csv": (READERS, 200),
    f"PUT {FORM}": (OPERATOR, 200),
    f"POST {FORM}/trial": (OPERATOR, 422),
    f"DELETE {FORM}": (OPERATOR, 204),
    "POST /v1/webhooks": (OPERATOR, 422),
    "GET /v1/webhooks": (OPERATOR, 200),
    f"GET {HOOK}/deliveries": (OPERATOR, 200),
    f"POST {HOOK}/deliveries/{{number}}/redeliver": (OPERATOR, 204),
    f"POST {HOOK}/enable": (OPERATOR, 204),
    f"DELETE {HOOK}": (OPERATOR, 204),
}


class World:
    """A tenant with a reviewed, published job, a form and a webhook endpoint."""

    def __init__(self, system, folder):
        self.tenant = system.add_tenant(**REVIEW_ALL)
        job = waiting_digital_job(system, self.tenant, folder)
        with system.client(self.tenant, subject="first-reviewer") as client:
            client.approve(job.job_id, job.draft_sha256)
            self.job = client.wait(job.job_id)
            client.download(self.job, folder)
            (blank := folder / "blank.pdf").write_bytes(blank_form())
            self.blank, self.version = digest(blank.read_bytes()), client.add_form("their-plan", blank).version
        self.outbox = Outbox(system.objects, self.tenant, "0123456789abcdef")

    def add_endpoint(self):
        """Its address is empty, so nothing can ever be sent."""
        now = datetime.now(UTC)
        about = {
            "tenant": self.tenant,
            "job_id": self.job.job_id,
            "state": "published",
            "reason": None,
            "status_url": "",
        }
        message = {"type": "job.published", "timestamp": now, "data": about}
        self.outbox.save(Delivery(number=0, id="msg_0", message=message, state="delivered", due=None))
        self.outbox.create(
            StoredEndpoint(id=self.outbox.id, url="", created=now, created_by="x", secret="", from_seq=99)
        )

    def call(self, http, route):
        method, path = route.split()
        names = {"job_id": self.job.job_id, "endpoint_id": self.outbox.id, "output": "1", "page": "1"}
        is_a_form = path.startswith(FORM)
        names |= {
            "name": "their-plan" if is_a_form else "output-1.pdf",
            "sha256": self.version if is_a_form else self.blank,
        }
        path = re.sub(r"{(\w+)}", lambda part: names.get(part[1], "0"), path)
        draft = {"draft_sha256": self.job.draft_sha256}
        bodies = {"approve": draft, "reject": draft | {"note": "No"}, "saved": {}, "webhooks": {"url": ""}}
        bodies |= {name: {"text": self.job.job_id[:8]} for name in ("search", "marks")}
        bodies |= {
            "preview": {},
            "redact": {},
            "their-plan": {"blank_sha256": self.blank},
            "erase": {"children": "keep"},
        }
        body = (bodies | {"trial": {"blank_sha256": self.blank, "file": "QQ=="}}).get(path.split("/")[-1])
        query = {"index": 0, "size": 1, "old": 0, "new": 1, "day": datetime.now(UTC).date()}
        answer = http.request(method, path, params=query, json=body if method != "GET" else None)
        http.cookies.clear()
        return answer


@pytest.fixture(scope="module")
def world(system, tmp_path_factory):
    made = World(system, tmp_path_factory.mktemp("world"))
    made.add_endpoint()
    # `up` does not wait for the monitor.
    system.metrics_url("monitor")
    return made


def test_the_table_has_every_route(system):
    paths = httpx.get(f"{system.url}/openapi.json", trust_env=False).json()["paths"]
    assert {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods} == set(ROUTES)


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "paperseal_session=wrong"}])
def test_no_route_answers_a_stranger(system, world, headers):
    with httpx.Client(base_url=system.url, headers=headers, trust_env=False) as http:
        assert {route: world.call(http, route).status_code for route in ROUTES} == dict.fromkeys(ROUTES, 401)


def test_one_tenant_sees_nothing_of_another(system, world, tmp_path):
    other = system.add_tenant()
    with system.client(other) as client:
        client.download(client.wait(client.submit([digital_pdf(tmp_path / "own.pdf")]).job_id), tmp_path)
        assert list(client.jobs(sha256=world.job.inputs[0])) == []
    http = system.http(other)
    for route, (_, status) in ROUTES.items():
        answer = world.call(http, route)
        assert answer.status_code == (404 if "{" in route else status), route
        for theirs in (world.tenant, world.job.job_id, world.outbox.id, "first-reviewer"):
            assert theirs not in answer.text, route
    assert system.client(world.tenant).status(world.job.job_id) == world.job and system.client(world.tenant).forms()
    assert world.outbox.endpoint()


# The operator comes last, because that walk ends by removing the endpoint.
@pytest.mark.parametrize("role", ["submitter", "reviewer", "auditor", "operator"])
def test_a_role_may_call_its_routes_and_no_others(system, world, role):
    http = system.http(world.tenant, [role])
    expected = {route: status if role in roles else 403 for route, (roles, status) in ROUTES.items()}
    assert {route: world.call(http, route).status_code for route in ROUTES} == expected
    assert ("output-1.pdf" in ZipFile(BytesIO(world.call(http, f"GET {JOB}/bundle").content)).namelist()) == (
        role in READERS
    )
    assert http.get(f"{world.job.status_url}/bundle?content=true").status_code == (200 if role in READERS else 403)


def signed_in(system, token, **headers):
    answer = httpx.post(
        f"{system.url}/v1/session", headers={"Authorization": f"Bearer {token}"} | headers, trust_env=False
    )
    cookie = answer.headers["set-cookie"]
    return httpx.Client(base_url=system.url, headers={"Cookie": cookie.split(";")[0]}, trust_env=False), cookie


def test_a_session_changes_nothing_without_the_consoles_header_and_ends_on_sign_out(system):
    token, console = system.token(), {"X-Paperseal-Console": "1"}
    http, cookie = signed_in(system, token)
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and token not in cookie
    assert http.get("/v1/me").json()["subject"] == "tester"
    assert http.delete("/v1/session").status_code == 401
    assert http.post("/v1/session", headers=console).status_code == 403
    assert http.delete("/v1/session", headers=console).status_code == 204
    assert http.get("/v1/me").status_code == 401


def test_revoking_a_token_ends_its_sessions(system):
    http, _ = signed_in(system, token := system.token())
    assert http.get("/v1/me").status_code == 200
    revoke_token(system.settings.tokens_file, digest(token.encode())[:12])
    assert http.get("/v1/me").status_code == 401


def test_away_from_this_machine_the_cookie_needs_https(system):
    assert "Secure" in signed_in(system, system.token(), Host="paperseal.example")[1]
