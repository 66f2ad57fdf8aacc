"""Schemathesis looks for server errors, and for answers that the OpenAPI document does not describe."""

from collections import defaultdict

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from paperseal.client import Client
from paperseal.infra.runtime.home import Home
from paperseal.tools.local.broker import free_ports
from tests.apps.api.loopback import Loopback
from tests.apps.api.replica import api_replica
from tests.apps.api.reviewing import REVIEW_ALL, waiting_digital_job

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
# Every other route must give its good answer at least once, so that the shape of that answer is checked.
NEEDS_MORE_THAN_CHANCE = {"cancel", "replay", "stamp", "inclusion", "consistency", "{endpoint_id}", "redeliver"}
# These need a real blank, or marks that match something.
NEEDS_MORE_THAN_CHANCE |= {"blanks", "{sha256}", "picture", "{name}", "fields.toml", "copies.csv", "trial", "redact"}


@pytest.fixture(scope="module")
def target(system, tmp_path_factory):
    """Real jobs, so that the generated requests get past the 404."""
    tenant, folder = system.add_tenant(**REVIEW_ALL), tmp_path_factory.mktemp("fuzz")
    token, jobs = system.token(tenant), [waiting_digital_job(system, tenant, folder) for _ in range(5)]
    with system.client(tenant) as client:
        client.approve(jobs[0].job_id, jobs[0].draft_sha256)
        client.download(client.wait(jobs[0].job_id), folder)
    loopback = {"webhook_networks": "127.0.0.0/8", "webhook_allow_http": "true", "monitor_url": monitor_of(system)}
    with Loopback() as receiver, api_replica(system, *free_ports(1), **loopback) as url:
        with Client(url, token) as client:
            endpoint = client.request("POST", "/v1/webhooks", json={"url": receiver.url}).json()["id"]
        yield {"url": url, "token": token, "jobs": jobs, "receiver": receiver.url, "endpoint": endpoint}
        with system.http(tenant) as http:
            for endpoint in http.get("/v1/webhooks").json():
                http.delete(f"/v1/webhooks/{endpoint['id']}")


def monitor_of(system):
    system.metrics_url("monitor")
    return Home(system.home).addresses()["monitor"]


def aim(case, target):
    published, to_approve, to_reject, waiting, spare = target["jobs"]
    verb = case.path.rpartition("/")[2]
    job = {"approve": to_approve, "reject": to_reject, "draft": waiting, "saved": waiting, "erase": spare}.get(
        verb, published
    )
    named = case.path_parameters or {}
    if len(str(named.get("job_id"))) == 32:
        named["job_id"] = job.job_id
    for name, real in {"position": 0, "index": 0, "name": "output-1.txt"}.items():
        if name in named and len(str(named[name])) % 2:
            named[name] = real
    if len(str(named.get("endpoint_id"))) == 16 and case.method != "DELETE":
        named["endpoint_id"] = target["endpoint"]
    if isinstance(case.body, dict) and len(str(case.body.get("draft_sha256"))) == 64:
        case.body["draft_sha256"] = job.draft_sha256
    if case.path == "/v1/webhooks":
        # No invented address may ever be registered: each becomes our own receiver's.
        if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
            case.body["url"] = target["receiver"]
        elif isinstance(case.body, str | bytes):
            case.body = case.body[:5]


def fuzz(operation, mode, target, statuses):
    @given(case=operation.as_strategy(generation_mode=mode))
    @settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def call(case):
        aim(case, target)
        headers = {"Authorization": f"Bearer {target['token']}"}
        statuses.add(case.call_and_validate(headers=headers, checks=CHECKS, timeout=90).status_code)

    call()


def test_no_server_error_and_no_answer_outside_the_document(target):
    document = schemathesis.openapi.from_url(f"{target['url']}/openapi.json")
    seen = defaultdict(set)
    for operation in (each.ok() for each in document.get_all_operations()):
        for mode in schemathesis.GenerationMode:
            fuzz(operation, mode, target, seen[operation.label])
    never_succeeded = {label for label, statuses in seen.items() if min(statuses) >= 300}
    assert {label.rpartition("/")[2] for label in never_succeeded} <= NEEDS_MORE_THAN_CHANCE
