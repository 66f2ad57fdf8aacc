from collections import Counter

import pytest

from paperseal.apps.ledger.schedule import Schedule
from paperseal.core.lifecycle import commands
from tests.histories import History, lease_on


class Workers:
    """Finishes one page a step, in the order in which the pages went out."""

    def __init__(self, *, limit=4, each=3):
        self.history, self.schedule = History(), Schedule("processing")
        self.limit, self.each = limit, each

    def add(self, tenant, pages):
        job_id = self.history.begin(tenant)
        self.history.do_task(job_id, pages=pages)
        self.schedule.observe(self.history.job(job_id))
        return job_id

    def send(self, now_ms=0):
        def is_bulk(job):
            return self.history.state.tenants[job.tenant].backlog.pages > job.policy.bulk_pages

        return list(self.schedule.due(now_ms, limit=self.limit, tenant_limit=lambda _: self.each, is_bulk=is_bulk))

    def step(self):
        self.send()
        job_id, task = next(iter(self.schedule.dispatched))
        self.history.do_task(job_id, task)
        self.schedule.observe(job := self.history.job(job_id))
        return job


def test_one_tenant_never_takes_all_the_room():
    workers = Workers()
    workers.add("big", 50)
    assert [(each.job.tenant, each.lane) for each in workers.send()] == [
        ("big", 0),
        ("big", 1),
        ("big", 2),
    ]
    workers.add("other", 50)
    assert [each.job.tenant for each in workers.send()] == ["other"]


def test_a_small_job_does_not_wait_for_its_own_tenants_large_one():
    workers = Workers()
    workers.add("school", 500)
    for _ in range(10):
        workers.step()
    small = workers.add("school", 2)
    assert [workers.step().id for _ in range(9)].count(small) == 2


def test_small_jobs_finish_in_the_order_in_which_they_came():
    workers = Workers()
    jobs = [workers.add("school", 2) for _ in range(6)]
    assert [workers.step().id for _ in range(12)] == [each for each in jobs for _ in range(2)]


def test_like_tenants_share_equally_and_idling_earns_no_credit():
    workers = Workers()
    workers.add("early", 400)
    for _ in range(100):
        workers.step()
    workers.add("late", 400)
    assert abs(Counter(workers.step().tenant for _ in range(100))["late"] - 50) <= 4


@pytest.mark.parametrize(("limit", "each"), [(2, 2), (4, 3), (7, 5)])
def test_a_backlog_gives_way_to_a_burst_but_does_not_starve(limit, each):
    workers = Workers(limit=limit, each=each)
    workers.add("backlog", 1000)
    for _ in range(50):
        workers.add("burst", 2)
    assert 8 <= Counter(workers.step().tenant for _ in range(100))["backlog"] <= 13


def test_a_backlog_has_the_room_that_a_burst_cannot_use():
    workers = Workers(limit=16, each=4)
    workers.add("backlog", 1000)
    workers.add("burst", 50)
    assert Counter(each.job.tenant for each in workers.send()) == {"backlog": 4, "burst": 4}


def test_a_backlog_does_not_give_way_to_a_tenant_that_is_stuck():
    workers = Workers()
    workers.add("burst", 50)
    workers.send()
    backlog = workers.add("backlog", 1000)
    for task in range(5):
        assert [each.job.tenant for each in workers.send(4000)] == ["backlog"]
        workers.history.do_task(backlog, task)
        workers.schedule.observe(workers.history.job(backlog))


def test_a_task_that_nobody_claims_is_sent_again():
    workers = Workers()
    workers.add("school", 1)
    (first,) = workers.send()
    assert workers.send() == []
    assert list(workers.schedule.due(11_000, limit=4, tenant_limit=lambda _: 3, is_bulk=lambda _: False)) == [first]


def test_while_all_that_is_out_is_stuck_other_tenants_get_a_task_past_the_limit_but_only_two():
    workers = Workers(limit=2, each=3)
    for _ in range(3):
        workers.add("stuck", 1)
    assert len(workers.send()) == 2
    for tenant in ("north", "south", "west"):
        workers.add(tenant, 5)
    sent = [[each.job.tenant for each in workers.send(ms)] for ms in (2000, 3000, 4000, 6000, 9000)]
    assert sent == [[], ["north"], [], ["south"], []]


def test_one_stuck_job_does_not_shut_out_its_own_tenants_next():
    workers = Workers()
    workers.add("school", 50)
    workers.send()
    small, _ = workers.add("school", 2), workers.add("school", 2)
    assert [[each.job.id for each in workers.send(ms)] for ms in (2000, 3000, 9000)] == [[], [small], []]


def test_retries_and_lost_tasks_go_out_after_a_clock_that_ran_ahead_is_set_back():
    workers = Workers()
    history, present_ms = workers.history, workers.history.now_ms
    history.now_ms += 10**11
    lease = lease_on(job := history.job(workers.add("school", 2)), 0)
    history.tell(job, commands.Claim(), lease)
    history.tell(job, commands.Fail(reason="engine_crashed"), lease)
    workers.schedule.observe(history.job(job.id))
    sent = [{each.task for each in workers.send(ms)} for ms in (history.now_ms, present_ms, present_ms + 11_000)]
    assert sent == [{1}, {0}, {0, 1}]
