"""Metrics, traces, health, the monitor and the load test; and that none of them shows a document."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from paperseal.cli.connect import SERVICES
from paperseal.documents.specimens import scan
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.infra.kafka.topics import declared
from paperseal.infra.runtime.health import Health
from paperseal.infra.runtime.settings import Settings
from paperseal.tools.loadtest.correspondence import mail_with
from tests.harness import Deployment, eventually

MARKER = "Zanzibar"


@pytest.fixture(scope="module")
def collector():
    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


@pytest.fixture(scope="module")
def watched(kafka, collector, tmp_path_factory):
    """A deployment that has had the marker in a scan, in broken files, in an e-mail, in names and in a reference."""
    folder = tmp_path_factory.mktemp("seeing")
    tracing = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector[0], "OTEL_BSP_SCHEDULE_DELAY": "200"}
    local = Deployment(folder / "home", kafka, environment=tracing)
    contents = [
        scan(2, seed=4, marker=MARKER),
        f"%PDF-1.7\n1 0 obj <</{MARKER} ({MARKER}\n%%EOF".encode(),
        MARKER.encode(),
        mail_with([(f"{MARKER}.txt", MARKER.encode()), (f"{MARKER}.zip", b"PK\x05\x06")]),
    ]
    files = [folder / f"{MARKER}-{number}.pdf" for number in range(3)] + [folder / f"{MARKER}.eml"]
    for file, data in zip(files, contents, strict=True):
        file.write_bytes(data)
    try:
        lines = local.start().process(*files, "--reference", MARKER, out=folder)
        headers = {"Idempotency-Key": MARKER}
        for fields in ({"split": MARKER}, {MARKER: MARKER}, {}):
            local.http().post("/v1/jobs", files={"file": (MARKER, b"")}, data=fields, headers=headers)
        assert len(list(local.client().jobs(reference=MARKER))) == 4
        assert MARKER in lines[3]["concerns"][0]["detail"]
        assert MARKER in Path(lines[0]["dir"], "output-1.txt").read_text()
        yield local, lines[0]["job_id"]
    finally:
        local.stop()


def spans_of(bodies, job):
    batches = [each for body in list(bodies) for each in ExportTraceServiceRequest.FromString(body).resource_spans]
    return [
        span for batch in batches for scope in batch.scope_spans for span in scope.spans if span.trace_id.hex() == job
    ]


def test_one_trace_runs_from_upload_to_publication(watched, collector):
    wanted = ["admission", "job", "processing", "processing", "publication", "queue_wait", "upload", "validation"]
    eventually(lambda: sorted(span.name for span in spans_of(collector[1], watched[1])) == wanted)
    spans = spans_of(collector[1], watched[1])
    (root,) = (span for span in spans if not span.parent_span_id)
    assert {span.parent_span_id for span in spans if span != root} == {root.span_id}


def test_every_segment_has_a_histogram_and_every_service_is_healthy(watched):
    local, _ = watched
    assert local.metric("api", "paperseal_acknowledgement_seconds_count", tenant="local") == 5
    for segment in ("admission", "queue_wait", "processing", "validation", "publication", "delivery"):
        assert local.metric("projector", f"paperseal_{segment}_seconds_count", tenant="local") == 1
    health = {name: httpx.get(f"{local.metrics_url(name)}/healthz", trust_env=False).status_code for name in SERVICES}
    assert health == dict.fromkeys(SERVICES, 200)


def test_a_loop_that_has_stalled_fails_the_health_check(tmp_path):
    health = Health("test", Settings(home_folder=tmp_path, run_dir=tmp_path))
    health.ready()
    address = json.loads(next(tmp_path.glob("*.target.json")).read_text())[0]["targets"][0]
    health.progress("tasks", next_within_s=-1)
    answer = httpx.get(f"http://{address}/healthz", trust_env=False)
    assert (answer.status_code, answer.json()["stalled"]) == (503, ["tasks"])


def test_the_monitor_keeps_its_window_across_a_kill(watched, tmp_path):
    local, _ = watched
    tenant = local.add_tenant(**{"budgets.processing_ms": 1})
    client, http = local.client(tenant), local.http(tenant)
    (tmp_path / "scan.pdf").write_bytes(scan(1, seed=5))
    client.wait(client.submit([tmp_path / "scan.pdf"]).job_id)

    def latency():
        return (answer := http.get("/v1/latency").json()).get("jobs") and answer

    before = eventually(latency)
    assert before["budget_breaches"]["processing"] == 1 and before["segments"]["total"]["p99_ms"] > 0
    dead = local.kill("monitor")
    eventually(lambda: not dead.is_running())
    assert eventually(latency) == before


def test_the_marker_is_in_no_log_metric_trace_topic_or_view(watched, collector):
    local, job = watched
    eventually(lambda: any(span.name == "job" for span in spans_of(collector[1], job)))
    names = {
        topic.name.removeprefix(local.settings.topic_prefix): topic.partitions for topic in declared(local.settings)
    }
    messages = [
        m for name, count in names.items() for n in range(count) for m in read_to_end(local.settings, name, "audit", n)
    ]
    places = {
        "logs": local.logs().encode(),
        "metrics": "".join(local.metrics_text(name) for name in SERVICES).encode(),
        "traces": b"".join(collector[1]),
        "topics": b"".join(repr((each.key(), each.value(), each.headers())).encode() for each in messages),
        "views": b"".join(
            file.read_bytes() for folder in ("views", "state") for file in (local.home / folder).rglob("*.db*")
        ),
    }
    assert all(places.values())
    assert [name for name, data in places.items() if MARKER.lower().encode() in data.lower()] == []


def test_the_load_test_plays_every_scenario(watched, tmp_path):
    result = watched[0].cli("loadtest", "--scale", 0.02, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    burst, doubtful, mixed = json.loads((tmp_path / "report.json").read_text())
    assert (burst["states"], doubtful["states"]) == ({"published": 5}, {"needs_review": 1})
    assert mixed["kinds"] == {
        "merge": {"published as 1": 1},
        "split by count": {"published as 3": 1},
        "photo": {"published as 1": 1},
        "digital letter": {"published as 1": 1},
        "broken file": {"not_a_document": 1},
        "chat exports": {"published as 1": 1},
        "Word letter": {"published as 1": 1},
        "e-mail split by bookmark": {"published as 3": 1},
        "split by phrase": {"published as 2": 1},
        "split by form": {"published as 2": 1},
        "incomplete fax": {"fax_pages_missing": 1},
    }
    assert burst["segments"]["queue_wait"]["count"] == 5 and burst["duplicate_deliveries"] is not None
    assert burst["slowest"]["job_id"] in (tmp_path / "report.html").read_text()
