"""One contract, for FTS5 and for PostgreSQL."""

from pathlib import Path

import pytest
from sqlalchemy import text

from paperseal.core.search.blinding import Tokens
from paperseal.infra.search import writing as module
from paperseal.infra.search.index import END, Index, Lookup, Position
from paperseal.infra.search.writing import Sealed, create_tables, empty, scrub, writing
from tests.production.servers import Postgres


class Stage:
    """An index as the search service writes it and as the api reads it, and the folder of its files."""

    def __init__(self, writer, reader, files):
        self.writer, self.reader, self.files = Index(writer), Index(reader), files

    def add(self, job, *pages, tenant="clinic", time_ms=0):
        with writing(self.writer) as change:
            entries = (Sealed(page.split(), f"{job}{at}".encode()) for at, page in enumerate(pages))
            change.add(tenant, job, "pages", time_ms, entries)

    def find(self, *wanted, unwanted=(), below=END, limit=99, **days):
        lookup = Lookup(lambda _: (list(wanted), list(unwanted)), **days)
        return [each.sealed.decode() for each in self.reader.candidates(lookup, below=below, limit=limit)]

    def holds(self, token):
        return any(token.encode() in file.read_bytes() for file in self.files() if file.is_file())


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(params=["fts5", pytest.param("postgresql", marks=pytest.mark.production)])
def bare(request, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SHELF_SIZE", 4)
    if request.param == "fts5":
        made = Stage(*[f"sqlite:///{tmp_path}/views.db"] * 2, tmp_path.iterdir)
    else:
        server = request.getfixturevalue("postgres")
        name = server.add_database()

        def files():
            admin = Index(server.url(name)).engine
            with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
                db.exec_driver_sql("ANALYZE")
                # Unlike a checkpoint, copying a database's files writes out the pages of unlogged tables too.
                db.exec_driver_sql("CREATE DATABASE flush STRATEGY FILE_COPY")
                db.exec_driver_sql("DROP DATABASE flush")
                data = Path(db.scalar(text("SHOW data_directory")))
            admin.dispose()
            return data.rglob("*")

        made = Stage(server.url(name, f"{name}_search"), server.url(name, f"{name}_reader"), files)
    yield made
    made.writer.engine.dispose()
    made.reader.engine.dispose()


@pytest.fixture
def stage(bare):
    create_tables(bare.writer)
    return bare


def one_of(*phrases):
    return [Tokens(tuple(each.split())) for each in phrases]


def test_it_is_empty_before_the_service_has_run(bare):
    assert bare.reader.positions() == {}


def test_all_of_any_of_beginnings_and_exclusion(stage):
    stage.add("a", "aa bb", "aa cc", "bb cc dd01", "dd02", "ee")
    assert stage.find(one_of("aa bb")) == ["a0"]
    assert stage.find(one_of("aa", "dd01"), one_of("cc")) == ["a2", "a1"]
    assert stage.find([Tokens((), "dd")]) == ["a3", "a2"]
    assert stage.find([Tokens(("bb",), "dd")]) == ["a2"]
    assert stage.find(one_of("aa", "ee"), unwanted=[one_of("aa"), one_of("bb")]) == ["a4", "a1"]
    assert stage.find(one_of("dd")) == []


def test_paging_and_days_reach_across_shelves(stage):
    for job, time_ms in [("a", 300), ("b", 100), ("c", 200)]:
        stage.add(job, *["aa"] * 3, time_ms=time_ms)
    assert stage.find(one_of("aa"), below=7, limit=5) == ["c0", "b2", "b1", "b0", "a2"]
    assert stage.find(one_of("aa"), since_ms=200, before_ms=300) == ["c2", "c1", "c0"]
    assert stage.find(one_of("aa"), since_ms=201) == ["a2", "a1", "a0"]


def test_each_shelf_says_which_doubtful_tokens_it_has(stage):
    stage.add("a", "aa", "aa", "aa", "aa", "bb")
    told = []
    lookup = Lookup(lambda known: told.append(known) or ([one_of("ff")], []), doubtful=["aa", "bb", "cc"])
    stage.reader.candidates(lookup, below=END, limit=9)
    assert told == [{"bb"}, {"aa"}]


def test_entries_and_their_position_are_committed_together(stage):
    with pytest.raises(ZeroDivisionError), writing(stage.writer) as change:
        change.add("clinic", "a", "pages", 0, [Sealed(["aa"], b"lost")])
        change.reach("clinic", Position(5, "mark"))
        raise ZeroDivisionError
    assert (stage.find(one_of("aa")), stage.reader.positions()) == ([], {})
    stage.add("a", "aa")
    with writing(stage.writer) as change:
        change.reach("clinic", Position(7, "mark"))
    assert (stage.find(one_of("aa")), stage.reader.positions()) == (["a0"], {"clinic": (7, "mark")})


def test_what_is_removed_is_unfindable_at_once_and_then_in_no_file(stage):
    secret, kept = "5ec2e7a11f00d5ec2e7", "0ddba11c0ffee0ddba11"
    stage.add("a", f"aa {kept}", "aa")
    stage.add("b", *[f"aa {secret}"] * 5)
    stage.add("c", "aa")
    with writing(stage.writer) as change:
        change.remove("b", "pages")
    assert stage.find(one_of("aa", secret)) == ["c0", "a1", "a0"]
    assert stage.holds(secret)
    assert [scrub(stage.writer) for _ in range(3)] == [True, True, False]
    assert (stage.holds(secret), stage.holds(kept)) == (False, True)
    stage.add("d", "aa")
    assert stage.find(one_of("aa", secret)) == ["d0", "c0", "a1", "a0"]


def test_a_tenant_or_everything_can_be_forgotten(stage):
    stage.add("a", "aa", tenant="school")
    stage.add("b", "aa")
    with writing(stage.writer) as change:
        change.reach("school", Position(3, "mark"))
        change.forget("school")
        assert (change.parts("a"), change.parts("b")) == (set(), {"pages"})
    assert (stage.find(one_of("aa")), stage.reader.positions()) == (["b0"], {})
    empty(stage.writer)
    stage.add("a", "aa")
    assert stage.find(one_of("aa")) == ["a0"]
