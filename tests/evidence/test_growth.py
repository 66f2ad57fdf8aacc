"""What a later release may sign. It is never taken for tampering."""

import json
import shutil

import pytest

from paperseal.core.options import Options
from paperseal.core.record import canonical
from paperseal.core.signed_settings import SignedOptions
from paperseal.errors import TooNew
from paperseal.evidence.audit.auditor import Auditor
from paperseal.evidence.audit.export import audit_export
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.entries import EVENT_TYPE, Entry
from paperseal.evidence.keys import Trust
from paperseal.evidence.verify import EVENTS, NotVerified, verify_folder
from paperseal.infra.kafka.codec import VERSIONS, schema_file
from paperseal.infra.kafka.evidence import read_record, record_value
from scripts import write_schemas
from tests.evidence.test_format1 import TRUST, entries
from tests.histories import History

LATER_EVENTS = {
    "reason": lambda event: event | {"kind": "dead_lettered", "body": {"reason": "solar_flare"}},
    "kind": lambda event: event | {"kind": "amended"},
    "field": lambda event: event | {"witnessed": True},
    "field of the body": lambda event: event | {"body": event["body"] | {"forms": []}},
}


def resigned(history, entry, change, *, role="ledger", payload_type=EVENT_TYPE):
    return Envelope.sign(payload_type, canonical(change(json.loads(entry.envelope.payload))), history.signers[role])


def lines_with(history, place, envelope):
    envelopes = [each.envelope for each in history.entries]
    envelopes[place] = envelope
    return [each.dumps() + b"\n" for each in envelopes]


def failure_with(tmp_path, change, **how):
    history = History()
    folder = history.write_folder(history.run(), tmp_path / "job")
    (folder / EVENTS).write_bytes(
        b"".join(lines_with(history, 4, resigned(history, history.entries[4], change, **how)))
    )
    with pytest.raises(NotVerified) as failure:
        verify_folder(folder, history.trust)
    return failure.value


@pytest.mark.parametrize("change", LATER_EVENTS.values(), ids=LATER_EVENTS)
def test_verify_names_the_remedy(tmp_path, change):
    failure = failure_with(tmp_path, change)
    assert failure.code == "too_new" and "line 5" in str(failure) and "Upgrade paperseal" in str(failure)


def test_a_later_type_of_event_is_too_new(tmp_path):
    assert failure_with(tmp_path, dict, payload_type=EVENT_TYPE.replace("v1", "v7")).code == "too_new"


def test_only_a_ledger_is_believed_to_be_newer(tmp_path):
    assert failure_with(tmp_path, LATER_EVENTS["kind"], role="processing").code == "wrong_role"


def test_an_audit_stops_there_with_no_fault_and_does_not_pass():
    history = History()
    history.run()
    auditor = Auditor(history.trust, [Checkpoint.verify(history.checkpoint(), history.trust)])
    lines = lines_with(history, 4, resigned(history, history.entries[4], LATER_EVENTS["reason"]))
    audit_export([*lines, json.dumps({"checkpoint": history.checkpoint()}).encode()], auditor)
    report = auditor.finish()
    assert (report.findings, report.passed, report.tenants["clinic"].complete_through) == ([], False, None)
    assert report.lines()[-1].startswith("The audit could not be finished (too_new). At line 5")


def test_a_new_setting_is_no_new_format(tmp_path):
    class LaterOptions(Options):
        embossed: bool = True

    history = History()
    job_id = history.begin()
    request = history.entries[0].event.body.model_copy(update={"options": SignedOptions.of(LaterOptions())})
    first = Entry.sign(history.entries[0].event.model_copy(update={"body": request}), history.signers["ledger"])
    read = read_record(record_value(first), history.trust)
    assert read.event.job == job_id and read.event.body.options.root["embossed"] is True
    auditor = Auditor(history.trust)
    auditor.event(read, "")
    assert auditor.finish().passed
    with pytest.raises(TooNew):
        read.event.body.require_known_settings()


def test_a_trust_file_may_name_a_later_service():
    trust = json.loads(TRUST.model_dump_json())
    trust["keys"][0]["role"] = "search"
    assert Trust.model_validate(trust).keys[0].role == "search"


def test_an_earlier_releases_events_go_back_on_the_topic_as_they_were_signed():
    assert [read_record(record_value(each), TRUST) for each in entries()] == entries()


RELEASED = {
    "Command.v1.avsc": "3fa1ecb5877cbf13",
    "Marker.v1.avsc": "596a3b3b4f9c2691",
    "Receipt.v1.avsc": "bbd85fdfc8784659",
    "SignedEvent.v1.avsc": "83bc9aece40e495e",
    "Submission.v1.avsc": "03a44e5139e4e50b",
    "Task.v1.avsc": "2c24f0109bd3b2d1",
    "Tick.v1.avsc": "1436f235904c9aab",
    "Timing.v1.avsc": "5942b4373887907a",
}


def test_released_schemas_keep_their_fingerprints():
    pins = json.loads((write_schemas.SCHEMAS / "released.json").read_text())
    assert RELEASED.items() <= pins.items()
    assert {name: write_schemas.fingerprint_of((write_schemas.SCHEMAS / name).read_text()) for name in pins} == pins


def test_a_released_schema_is_not_rewritten(tmp_path, monkeypatch):
    folder = shutil.copytree(write_schemas.SCHEMAS, tmp_path / "schemas")
    changed = next(model for model, version in VERSIONS.items() if version > 1)
    monkeypatch.setitem(VERSIONS, changed, 1)
    with pytest.raises(SystemExit, match=schema_file(changed)):
        write_schemas.write_schemas(folder)
    assert (folder / schema_file(changed)).read_bytes() == (write_schemas.SCHEMAS / schema_file(changed)).read_bytes()
