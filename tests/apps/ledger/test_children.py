"""Jobs made from jobs, and a reviewer's own plan, as the ledger takes them."""

import secrets

import pytest

from paperseal.core.lifecycle import commands
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.parent import Parent
from paperseal.core.plan import Plan, PlannedOutput, Run, SetAside, TurnedPage
from tests.histories import SOME_DIGEST, History, lease_on, outcome_of


def derive(history, parent_id, *, tenant="clinic", **named):
    parent, job_id = history.job(parent_id), secrets.token_hex(16)
    honest = {"job": parent_id, "manifest_sha256": parent.manifest_sha256 or SOME_DIGEST, "submitter": "sender"}
    request = parent.request.model_copy(update={"parent": Parent(relation="amends", **honest | named)})
    body = commands.Derive(inputs=parent.inputs, request=request)
    return job_id, history.handle(commands.Command(tenant=tenant, job=job_id, actor="opener", body=body))


def test_a_child_is_taken_only_if_it_names_a_published_parent_truly():
    history = History()
    published, waiting, erased = history.run(), history.run(doubtful=True), history.run()
    history.tell(history.job(erased), ev.Erased())
    untrue = [{"manifest_sha256": SOME_DIGEST}, {"submitter": "opener"}, {"job": "0" * 32}, {"tenant": "other"}]
    assert [derive(history, published, **each)[1] for each in untrue] == [[]] * 4
    assert [derive(history, each)[1] for each in (waiting, erased, published)] == [[], [], ["received"]]
    assert history.handle(history.commands[-1]) == []


def test_an_amendment_reads_nothing_and_its_first_sender_cannot_approve_it():
    history = History()
    job_id, _ = derive(history, history.run())
    job = history.job(job_id)
    history.tell(job, commands.Claim(), lease := lease_on(job, 0))
    history.tell(job, outcome_of(job, 0).model_copy(update={"inherited": (SOME_DIGEST,) * 2}), lease)
    assert history.job(job_id).stage == "validation"
    history.do_task(job_id, doubtful=True)
    approval = ev.Approved(draft_sha256=SOME_DIGEST, corrections_sha256=None)
    assert [history.tell(job, approval, actor=each) for each in ("sender", "opener")] == [[], ["approved"]]


def plan_of(*pages, aside=()):
    outputs = [PlannedOutput(runs=[Run(input=0, first=page, count=1)]) for page in pages]
    return Plan(
        outputs=outputs, set_aside=[SetAside(input=0, page=each, why="by_reviewer") for each in aside], blank=()
    )


@pytest.mark.parametrize(
    ("changes", "outputs"),
    [
        ({"plan": plan_of(1, 0)}, 2),
        ({"plan": plan_of(1, aside=[0])}, 1),
        ({"plan": plan_of(1)}, None),
        ({"plan": plan_of(0, 1, aside=[1])}, None),
        ({"plan": plan_of(0, 1, 2)}, None),
        ({"turned": [TurnedPage(input=0, page=1, degrees=45)]}, None),
        ({"turned": [TurnedPage(input=0, page=2, degrees=90)]}, None),
    ],
)
def test_an_approvals_plan_must_have_every_page_once(changes, outputs):
    history = History()
    job_id = history.run(doubtful=True)
    history.tell(history.job(job_id), ev.Approved(draft_sha256=SOME_DIGEST, corrections_sha256=None, **changes))
    job = history.job(job_id)
    assert (len(job.todo) if job.state == "validated" else None) == outputs
