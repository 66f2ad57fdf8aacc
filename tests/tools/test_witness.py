"""The witness's answers, and what a verifier makes of its signatures. The operator here holds the true keys."""

import copy
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperseal.evidence.audit.auditor import Auditor
from paperseal.evidence.checkpoint import origin_of
from paperseal.evidence.keys import Signer, Trust
from paperseal.evidence.merkle import Frontier, consistency_proof, proves_consistency
from paperseal.evidence.succession import succession
from paperseal.evidence.verify import PROOF, NotVerified, verify_folder
from paperseal.evidence.witnesses import Witnesses, format_request
from paperseal.tools.witness.folder import WitnessFolder
from paperseal.tools.witness.server import Witness
from scripts import verify_standalone
from tests.histories import START, History


@pytest.fixture
def history():
    made = History()
    made.job_id = made.run()
    return made


@pytest.fixture
def folder(history, tmp_path):
    made = WitnessFolder(tmp_path / "witness")
    made.create("district.example/witness")
    made.add_trust(history.trust)
    return made


def offer(folder, history, old, *, more=""):
    """Each time to a new process, as it were."""
    tree, nodes = history.tree("clinic")
    proof = consistency_proof(old, tree.size, nodes) if old <= tree.size else []
    request = format_request(old, proof, history.checkpoint() + more)
    answer = Witness(WitnessFolder(folder.root), print).answer(request)
    return answer.status_code, answer.body.decode()


def rewritten(history, jobs):
    """Another history from the start, signed with the same keys, a minute later."""
    other = History(history.signers, history.trust, history.now_ms + 60_000)
    other.job_id = [other.run(pages=1) for _ in range(jobs)][-1]
    return other


def listing(*folders, **more):
    return Witnesses.model_validate({"witness": [{"key": str(each.key)} for each in folders], **more})


@given(st.integers(1, 70), st.integers(0, 70), st.data())
def test_a_consistency_proof_holds_for_the_true_trees_alone(old, added, data):
    tree, nodes, roots = Frontier(), {}, {}
    for leaf in range(new := old + added):
        nodes |= {(level, index): node for level, index, node in tree.append(bytes([leaf]))}
        roots[tree.size] = tree.root
    proof = consistency_proof(old, new, lambda level, index: nodes[level, index])
    assert proves_consistency(old, roots[old], new, roots[new], proof)
    hashes = [roots[old], roots[new], *proof]
    hashes[data.draw(st.integers(0, len(hashes) - 1))] = bytes(32)
    assert not proves_consistency(old, hashes[0], new, hashes[1], hashes[2:])
    assert not proves_consistency(old, roots[old], new, roots[new], [*proof, roots[new]])


def test_it_follows_a_log_that_grows(history, folder):
    assert offer(folder, history, 0)[0] == 200
    size = len(history.entries)
    history.run()
    assert offer(folder, history, 0) == (409, f"{size}\n")
    assert offer(folder, history, 999)[0] == 400
    status, line = offer(folder, history, size)
    assert status == 200 and len(listing(folder).cosignatures(history.checkpoint() + line)) == 1


@pytest.mark.parametrize(("jobs", "old", "status"), [(3, 13, 422), (1, 0, 409)], ids=["fork", "shrunk"])
def test_it_refuses_another_history_and_keeps_both_checkpoints(history, folder, jobs, old, status):
    offer(folder, history, 0)
    other = rewritten(history, jobs)
    assert offer(folder, other, old)[0] == status
    (proof,) = folder.refusals(origin_of(history.trust, "clinic"))
    assert (proof / "cosigned.checkpoint").read_text().startswith(history.checkpoint())
    assert (proof / "offered.checkpoint").read_text() == other.checkpoint()
    history.run()
    assert offer(folder, history, 13)[0] == 200


def test_a_true_checkpoint_that_comes_late_is_no_proof_of_a_fault(history, folder):
    earlier = copy.copy(history)
    earlier.entries = list(history.entries)
    history.run()
    offer(folder, history, 0)
    assert offer(folder, earlier, 0)[0] == 409
    assert folder.refusals(origin_of(history.trust, "clinic")) == []


def test_strangers_and_nonsense_are_refused(history, folder):
    stranger = History()
    stranger.run()
    assert offer(folder, stranger, 0)[0] == 403
    stranger.trust = Trust(deployment="elsewhere", keys=stranger.trust.keys)
    assert offer(folder, stranger, 0)[0] == 404
    assert Witness(folder, print).answer(b"old 0\n\n\xff").status_code == 400
    assert list(folder.checkpoints()) == []


def test_only_a_key_that_may_sign_names_its_successor(history, folder):
    old, new, deployment = history.signers["projector"], Signer(), history.trust.deployment
    history.signers["projector"] = new
    for false in (succession(deployment, history.signers["api"], new), succession("elsewhere", old, new)):
        assert offer(folder, history, 0, more=f"— {false}")[0] == 403
    revoked = tuple(key.model_copy(update={"revoked": START}) for key in history.trust.keys)
    folder.add_trust(Trust(deployment=deployment, keys=revoked))
    assert offer(folder, history, 0, more=f"— {succession(deployment, old, new)}")[0] == 403
    folder.add_trust(history.trust)
    assert offer(folder, history, 0, more=f"— {succession(deployment, old, new)}")[0] == 200
    assert offer(folder, history, 13)[0] == 200


def verdicts(bundle, history, witnesses):
    """Ours, and the standalone verifier's."""
    trust = json.loads(history.trust.model_dump_json(exclude_none=True))
    try:
        ours = [each.witness for each in verify_folder(bundle, history.trust, witnesses=witnesses).cosignatures]
    except NotVerified as failure:
        with pytest.raises(SystemExit, match="FAILED"):
            verify_standalone.verify(bundle, trust, witnesses.model_dump(exclude_none=True))
        return failure.code
    verify_standalone.verify(bundle, trust, witnesses.model_dump(exclude_none=True))
    return ours


def test_a_bundle_from_a_rewritten_history_fails(history, folder, tmp_path):
    line = offer(folder, history, 0)[1]
    true = history.write_folder(history.job_id, tmp_path / "true")
    (true / PROOF).write_text((true / PROOF).read_text() + line)
    assert verdicts(true, history, listing(folder)) == ["district.example/witness"]

    other = rewritten(history, 2)
    false = other.write_folder(other.job_id, tmp_path / "false")
    assert verify_folder(false, history.trust).cosignatures is None
    assert verdicts(false, history, listing(folder)) == "not_witnessed"
    (false / PROOF).write_text((false / PROOF).read_text() + line)
    assert verdicts(false, history, listing(folder)) == "altered"


def test_a_threshold_counts_each_witness_once(history, folder, tmp_path):
    (absent := WitnessFolder(tmp_path / "absent")).create("insurer.example")
    bundle = history.write_folder(history.job_id, tmp_path / "job")
    (bundle / PROOF).write_text((bundle / PROOF).read_text() + 2 * offer(folder, history, 0)[1])
    assert verdicts(bundle, history, listing(folder, absent)) == "not_witnessed"
    assert verdicts(bundle, history, listing(folder, absent, threshold=1)) == ["district.example/witness"]
    with pytest.raises(ValueError, match="one key twice"):
        listing(folder, folder)
    with pytest.raises(ValueError, match="Copy it again"):
        Witnesses.model_validate(tomllib.loads(f'[[witness]]\nkey = "x{folder.key}"'))


def test_an_audit_holds_a_log_to_what_was_cosigned(history, folder):
    def audit(audited, note):
        auditor = Auditor(history.trust, witnesses=listing(folder))
        auditor.offer_cosigned(note, "")
        for entry in audited.entries:
            auditor.event(entry, "")
        return auditor.finish()

    note = history.checkpoint() + offer(folder, history, 0)[1]
    history.run()
    report = audit(history, note)
    assert report.passed and "For the 13 since then, the operator's word was taken" in "".join(report.lines())
    other = rewritten(history, 3)
    assert [each.code for each in audit(other, note).findings] == ["two_histories"]
    assert [each.code for each in audit(other, other.checkpoint()).findings] == ["not_witnessed"]
