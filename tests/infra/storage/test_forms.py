from concurrent.futures import ThreadPoolExecutor

import pytest

from paperseal.apps.janitor.forms import sweep_blanks, sweep_errands
from paperseal.core.forms.definition import BadForm
from paperseal.core.record import digest
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.errands import Errand, Request
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.views.database import connect, migrate
from paperseal.tools.local.setup import set_up
from tests.core.forms.made import FORM

LATER = 2**60


@pytest.fixture
def store(tmp_path):
    set_up(settings := Settings(home_folder=tmp_path))
    return ContentStore(settings)


def add(forms, name, at_ms=1, blank=None):
    form = FORM.model_copy(update={"name": name, "blank_sha256": digest((blank or name).encode())})
    forms.put_blank_file("school", form.blank_sha256, "original", b"A filled copy, by mistake")
    forms.put_definition("school", form)
    return forms.change("school", lambda register: register.with_form(form, actor="ann", now_ms=at_ms))[1]


def test_changes_made_at_once_by_several_apis_are_all_kept(store):
    names = [f"form{number}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add(FormStore(store), name), names))
    assert set(FormStore(store).register("school").forms) == set(names)
    assert FormStore(store).register("clinic").sha256 is None


def test_the_register_of_any_moment_can_be_had_and_its_digest_follows_from_its_versions_alone(store):
    forms, reader = FormStore(store), FormStore(store)
    assert reader.register("school").forms == {}
    one, two = add(forms, "one", 100), add(forms, "two", 200)
    assert add(forms, "two", 250) == two
    forms.change("school", lambda register: register.without("two", now_ms=300))
    found = [reader.register_at("school", ms).sha256 for ms in (99, 100, 299, 300)]
    assert found == [None, one.sha256, two.sha256, one.sha256]


def test_a_job_costs_one_look_at_the_store_however_many_forms_there_are(store, monkeypatch):
    forms, opened = FormStore(store), []
    for number in range(20):
        add(forms, f"form{number}")
    forms.register("school")
    monkeypatch.setattr(store.objects, "open", opened.append)
    assert len(forms.register_at("school", now_ms()).forms) == 20 and len(opened) == 1


def test_a_blank_can_be_only_one_form(store):
    add(forms := FormStore(store), "one")
    with pytest.raises(BadForm, match="registered as one"):
        add(forms, "other", blank="one")
    with pytest.raises(BadForm, match="There is a form called one"):
        add(forms, "ONE")


def test_the_janitor_removes_only_blanks_that_nothing_needs(store, tmp_path):
    migrate(views := connect(f"sqlite:///{tmp_path}/views.db"))
    forms = FormStore(store)
    add(forms, "kept", blank="old edition"), add(forms, "kept"), add(forms, "removed"), add(forms, "just_removed")
    forms.put_blank_file("school", digest(b"never saved"), "original", b"x")
    forms.change("school", lambda register: register.without("removed", now_ms=2))
    forms.change("school", lambda register: register.without("just_removed", now_ms=LATER + 1))
    assert not any(b"by mistake" in store.objects.get(each.key) for each in store.objects.list("forms"))
    sweep_blanks(forms, views, "school", before_ms=5)
    assert len(forms.blanks_stored_before("school", LATER)) == 5
    sweep_blanks(forms, views, "school", before_ms=LATER)
    assert forms.blanks_stored_before("school", LATER) == set(map(digest, [b"kept", b"old edition", b"just_removed"]))


def test_an_errand_goes_to_one_worker_and_the_janitor_removes_an_abandoned_one(store):
    Errand.new(store, "school").ask(Request(max_pixels=1), b"A filled copy")
    (errand,) = Errand.listed(store)
    assert [errand.take(), errand.take()] == [Request(max_pixels=1), None]
    sweep_errands(store, now_ms())
    assert errand.is_taken()
    sweep_errands(store, now_ms() + 3_600_000)
    assert errand.content.is_gone("originals") and not list(store.objects.list("tenants"))
    assert [each.key for each in store.objects.list("errands")] == ["errands/bell"]
