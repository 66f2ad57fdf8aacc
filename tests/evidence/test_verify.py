"""Each test changes one thing in a good folder. Our verifier and the standalone one must both object."""

import json
from datetime import timedelta

import pytest

from paperseal.core.lifecycle import events as ev
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.keys import Signer, Trust
from paperseal.evidence.manifest import MANIFEST_TYPE
from paperseal.evidence.verify import EVENTS, MANIFEST, PROOF, NotVerified, verify_folder
from scripts import verify_standalone
from tests.histories import START, History


@pytest.fixture
def history():
    made = History()
    made.run()
    return made


@pytest.fixture
def folder(history, tmp_path):
    return history.write_folder(history.run(pages=1), tmp_path)


def standalone(folder, trust):
    verify_standalone.verify(folder, json.loads(trust.model_dump_json(exclude_none=True)))


def objection(folder, trust):
    with pytest.raises(SystemExit, match="FAILED"):
        standalone(folder, trust)
    with pytest.raises(NotVerified) as caught:
        verify_folder(folder, trust)
    return caught.value


def change_lines(folder, change):
    lines = (folder / EVENTS).read_bytes().splitlines(keepends=True)
    change(lines)
    (folder / EVENTS).write_bytes(b"".join(lines))


def with_key(trust, role, /, **changes):
    keys = tuple(key.model_copy(update=changes) if key.role == role else key for key in trust.keys)
    return Trust(deployment=trust.deployment, keys=keys)


def test_a_good_folder_verifies_even_with_windows_line_ends(history, folder):
    standalone(folder, history.trust)
    for name in (EVENTS, PROOF):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert verify_folder(folder, history.trust).outputs_checked == 1


@pytest.mark.parametrize("name", ["output-1.pdf", EVENTS, MANIFEST, PROOF])
def test_any_changed_byte_is_noticed_and_its_file_named(history, folder, name):
    good = (folder / name).read_bytes()
    # Every byte of the envelopes' frames, and a sample of their payloads.
    line_ends = [at for at, byte in enumerate(good) if byte == 10][:1]
    edges = {at + step for at in (0, *line_ends, len(good)) for step in range(-280, 30)}
    for at in sorted((edges | set(range(0, len(good), 37))) & set(range(len(good)))):
        (folder / name).write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        with pytest.raises(NotVerified, match=name):
            verify_folder(folder, history.trust)


def test_a_changed_output(history, folder):
    (folder / "output-1.pdf").write_bytes(b"another")
    assert "output-1.pdf: it was altered" in str(objection(folder, history.trust))


def test_a_missing_output_needs_an_erasure_or_a_flag(history, folder, tmp_path, capsys):
    (folder / "output-1.pdf").unlink()
    with pytest.raises(NotVerified, match="it is missing"):
        verify_folder(folder, history.trust)
    standalone(folder, history.trust)
    assert "1 of the 1 output files are not here" in capsys.readouterr().out
    part = history.write_folder(history.run(split="every:1"), tmp_path / "part")
    (part / "output-1.pdf").unlink()
    assert objection(part, history.trust).code == "missing"
    job = verify_folder(folder, history.trust, evidence_only=True).job
    history.tell(job, ev.Erased())
    (history.write_folder(job.id, tmp_path / "later") / "output-1.pdf").unlink()
    assert verify_folder(tmp_path / "later", history.trust).job.erased
    standalone(tmp_path / "later", history.trust)


def test_an_added_output(history, folder):
    (folder / "output-2.pdf").touch()
    with pytest.raises(NotVerified, match=r"output-2\.pdf: it was added"):
        verify_folder(folder, history.trust)


@pytest.mark.parametrize("line", [0, 4, -2, -1])
def test_a_removed_event(history, folder, line):
    change_lines(folder, lambda lines: lines.pop(line))
    assert "removed" in str(objection(folder, history.trust))


def test_reordered_events(history, folder):
    change_lines(folder, lambda lines: lines.insert(2, lines.pop(3)))
    assert "line 3: events were reordered" in str(objection(folder, history.trust))


def test_a_second_manifest_signed_with_the_true_key(history, folder):
    payload = Envelope.parse((folder / MANIFEST).read_bytes()).payload.replace(b"not_needed", b"approved")
    (folder / MANIFEST).write_bytes(Envelope.sign(MANIFEST_TYPE, payload, history.signers["projector"]).dumps())
    assert "not the manifest that the events record" in str(objection(folder, history.trust))


def test_another_jobs_proof(history, folder, tmp_path):
    (folder / PROOF).write_bytes((history.write_folder(history.run(), tmp_path / "other") / PROOF).read_bytes())
    assert PROOF in str(objection(folder, history.trust))


def test_an_unknown_key_is_not_called_an_alteration(folder):
    assert objection(folder, History().trust).code == "unknown_key"


def test_a_key_of_the_wrong_role(history, folder):
    assert objection(folder, with_key(history.trust, "ledger", role="processing")).code == "wrong_role"


@pytest.mark.parametrize("end", ["not_after", "revoked"])
@pytest.mark.parametrize("role", ["ledger", "projector"])
def test_a_key_counts_only_within_its_period(history, folder, role, end):
    assert objection(folder, with_key(history.trust, role, **{end: START})).code == "out_of_period"
    later = with_key(history.trust, role, **{end: START + timedelta(days=1)})
    rotated = Trust(deployment=later.deployment, keys=(*later.keys, Signer().trusted_as(role, since=START)))
    assert verify_folder(folder, rotated).job.state == "published"
