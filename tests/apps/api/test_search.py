"""Finding pages by their words, and jobs by what people have at hand."""

import json
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pymupdf
import pytest

from paperseal.client import ApiError, Options
from paperseal.infra.runtime.home import write_atomically
from paperseal.infra.search.index import Index
from tests.harness import digital_pdf, eventually, paused


@pytest.fixture(scope="module")
def filed(system, tmp_path_factory):
    tenant, folder = system.add_tenant(), tmp_path_factory.mktemp("filed")
    client = system.client(tenant)
    sent = [("a.pdf", "okafor"), ("Okafor Zoë.pdf", None), ("b.pdf", None), ("c.pdf", None), ("okafor 2.pdf", "X-9")]
    jobs = [client.wait(client.submit(digital_pdf(folder / name), reference=ref)).job_id for name, ref in sent]
    return SimpleNamespace(tenant=tenant, client=client, jobs=jobs)


def found(client, text):
    return [job.job_id for job in client.find_jobs(text)]


def test_names_are_searched_only_for_those_who_may_read_them(system, filed):
    assert found(filed.client, "okafor") == [filed.jobs[at] for at in (4, 1, 0)]
    assert (found(filed.client, "zoe OKA"), found(filed.client, "%")) == ([filed.jobs[1]], [])
    operator = system.client(filed.tenant, ["operator"])
    assert (found(operator, "okafor"), found(operator, filed.jobs[2][:8])) == ([filed.jobs[0]], [filed.jobs[2]])
    assert found(system.client(system.add_tenant()), "okafor") == []


@pytest.fixture(scope="module")
def school(system, tmp_path_factory):
    tenant, folder = system.add_tenant(), tmp_path_factory.mktemp("school")
    client = system.client(tenant)

    def send(name, *pages, reference=None, **options):
        return client.wait(client.submit(digital_pdf(folder / name, *pages), Options(**options), reference=reference))

    jobs = SimpleNamespace(
        split=send("fax.pdf", "Liam Okonkwo", "Ada Lindqvist", "Pupil: Maya Okonkwo", split="1,2-3").job_id,
        misread=send("plan.pdf", "A plan for Maya Okomkwo").job_id,
        named=send("Okonkwo letter.pdf", "Dear parent", reference="CASE-2041").job_id,
        waiting=send("Okonkwo draft.pdf", "Maya Okonkwo", review=True).job_id,
    )
    return SimpleNamespace(tenant=tenant, client=client, jobs=jobs)


def places(client, text, **filters):
    return [(hit.job_id, hit.output, hit.page) for hit in client.search(text, **filters)]


def test_published_pages_and_names_are_found_exact_ones_first(system, school):
    jobs, hits = school.jobs, list(school.client.search("okonkwo"))
    assert [(hit.job_id, hit.output, hit.page, hit.found_in, hit.exact) for hit in hits] == [
        (jobs.named, 1, 1, "name", True),
        (jobs.split, 1, 1, "text", True),
        (jobs.split, 2, 2, "text", True),
        (jobs.misread, 1, 1, "text", False),
    ]
    assert (hits[2].snippet, hits[2].marks) == ("Pupil: Maya Okonkwo", [(12, 19)])
    assert places(school.client, '"maya okonkwo"', exact=True) == [(jobs.split, 2, 2)]
    assert places(school.client, "case-2041") == [(jobs.named, 1, 1)]
    assert found(school.client, "okonkwo draft") == [jobs.waiting]
    assert places(system.client(system.add_tenant()), "okonkwo") == []


def test_paging_gives_each_hit_once(school):
    asked, seen = {"text": "okonkwo", "limit": 1}, []
    while asked.get("after", 0) is not None:
        answer = school.client.request("POST", "/v1/search", json=asked).json()
        seen += [(hit["job_id"], hit["output"], hit["page"]) for hit in answer["hits"]]
        asked["after"] = answer["next"]
    assert seen == places(school.client, "okonkwo")


def test_days_bound_a_search(school):
    today, day = school.client.status(school.jobs.split).submitted.astimezone().date(), timedelta(days=1)
    assert len(places(school.client, "lindqvist", since=today, until=today)) == 1
    assert (
        places(school.client, "lindqvist", since=today + day) == places(school.client, "ada", until=today - day) == []
    )
    assert places(school.client, "lindqvist", since=date(1990, 1, 1), until=datetime.now(UTC))


def test_a_hit_opens_its_page_with_the_words_marked(school):
    client, path = school.client, f"/v1/jobs/{school.jobs.split}/outputs/2/pages/2"
    page = client.published_page(school.jobs.split, 2, 2)
    (box,) = client.request("POST", f"{path}/marks", json={"text": "okonkw0"}).json()["boxes"]
    assert [word.text for word in page.words if list(word.box) == box] == ["Okonkwo"]
    picture = pymupdf.Pixmap(client.published_picture(school.jobs.split, 2, 2))
    marked = pymupdf.Rect(box) * pymupdf.Matrix(picture.width, picture.height)
    assert picture.color_topusage(clip=marked)[0] < 0.8 < 0.99 < picture.color_topusage()[0]
    with pytest.raises(ApiError, match="no such output or page"):
        client.published_picture(school.jobs.split, 2, 3)


def test_the_command_prints_a_line_a_hit_and_no_log_has_the_query(system, school):
    remote = {"PAPERSEAL_URL": system.url, "PAPERSEAL_TOKEN": school.client.token}
    lines = system.cli("search", "Maya Okonkwo", "pupil", "--json", **remote).stdout.splitlines()
    assert [[json.loads(line)[key] for key in ("job_id", "output", "page", "snippet")] for line in lines] == [
        [school.jobs.split, 2, 2, "Pupil: Maya Okonkwo"]
    ]
    assert system.cli("search", "lindq*", **remote).stdout == f"{school.jobs.split}  2  1  Ada Lindqvist\n"
    accesses = school.client.request("GET", "/v1/access-log", params={"day": datetime.now(UTC).date()}).text
    assert '"search"' in accesses and "lindq" not in (accesses + system.logs()).lower()


def test_an_erased_job_is_unfindable_before_the_index_hears_of_it_and_a_lagging_index_says_so(system, tmp_path):
    client = system.client(system.add_tenant())
    job = client.wait(client.submit(digital_pdf(tmp_path / "Brightwell.pdf", "Quillfeather")))
    assert found(client, "brightwell") == [job.job_id] and places(client, "quillfeather")
    with paused(system, "search"):
        client.act(job.job_id, "erase")
        late = client.wait(client.submit(digital_pdf(tmp_path / "late.pdf", "Quillfeather")))
        for text in ("quillfeather", "brightwell"):
            answer = client.request("POST", "/v1/search", json={"text": text, "wait_s": 0}).json()
            assert (answer["hits"], answer["behind"] > 0) == ([], True)
    assert (places(client, "quillfeather"), found(client, "brightwell")) == ([(late.job_id, 1, 1)], [])


def test_a_policy_turns_it_off_and_the_index_is_made_again(system, tmp_path):
    tenant, file = system.add_tenant(search=True), system.settings.policy_file
    client, index = system.client(tenant), Index(system.settings.database_url)
    job = client.wait(client.submit(digital_pdf(tmp_path / "a.pdf", "Quillfeather"), reference="R-1"))

    def switch(old, new):
        table = f"[tenants.{tenant}]\nsearch = "
        write_atomically(file, file.read_text().replace(table + old, table + new).encode())

    assert places(client, "quillfeather")
    switch("true", "false")
    eventually(lambda: tenant not in index.positions())
    with pytest.raises(ApiError, match="turned the search of documents off"):
        places(client, "quillfeather")
    assert found(client, "R-1") == [job.job_id]
    switch("false", "true")
    assert places(client, "quillfeather") == [(job.job_id, 1, 1)]
    assert system.cli("index", "rebuild").returncode == 0
    assert places(client, "quillfeather") == [(job.job_id, 1, 1)]


def test_a_command_takes_the_short_id_or_the_folder(system, tmp_path):
    (line,) = system.process(digital_pdf(tmp_path / "a-1234abcd.pdf"), out=tmp_path)
    for given in (line["job_id"][:8], f"{line['dir']}/"):
        assert f"Job {line['job_id']} is published" in system.cli("explain", given).stdout
    assert "no job whose id begins with 00000000" in system.cli("explain", "00000000").stderr
