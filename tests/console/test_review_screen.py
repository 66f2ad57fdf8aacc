"""A reviewer decides only on purpose, and loses no work."""

import random

import pytest
from playwright.sync_api import expect

from paperseal.core.options import Options
from tests.apps.api.reviewing import REVIEW_ALL, small_scan, waiting_job
from tests.console.browsing import approve, button, choose, held_up, keys, shown_text, sign_in, until, word_input
from tests.harness import digital_pdf
from tests.samples import filled_form

LINES = ("Pupil name Ana Dias", "Signature of parent")


@pytest.fixture
def tenant(system):
    return system.add_tenant(**REVIEW_ALL)


@pytest.fixture
def job(system, tenant, tmp_path):
    return waiting_job(system, tenant, small_scan(tmp_path / "form.pdf", *LINES))


@pytest.fixture
def review(system, tenant, visit):
    def open_review(job, subject="checker"):
        page = visit(f"{system.url}/console/#/review/{job.job_id}", system.token(tenant, subject=subject))
        expect(word_input(page)).to_be_focused()
        return page

    return open_review


def published_text(system, tenant, job):
    with system.client(tenant) as client:
        return client.request("GET", f"{client.wait(job.job_id).status_url}/outputs/output-1.txt").text


def drag(page, left, top, right, bottom):
    sheet = page.locator(".sheet").bounding_box()
    page.mouse.move(sheet["x"] + sheet["width"] * left, sheet["y"] + sheet["height"] * top)
    page.mouse.down()
    page.mouse.move(sheet["x"] + sheet["width"] * right, sheet["y"] + sheet["height"] * bottom, steps=3)
    page.mouse.up()


def test_typing_edits_the_chosen_word_and_no_run_of_ordinary_keys_decides(system, tenant, job, review):
    page, decisions = review(job), []
    page.on("request", lambda sent: sent.url.endswith(("/approve", "/reject")) and decisions.append(sent.url))
    choose(page, "Dias")
    keys(page, *"Diaz", "Tab", "Enter")
    expect(page.locator(".word.corrected")).to_have_text(["Diaz"])
    ordinary = random.Random(14).choices([*"ar ", "Tab", "Tab", "Shift+Tab", "Enter", "Enter"], k=25)
    for name in ("Approve", "Reject"):
        # The hardest start is in the dialog itself, with a reason typed and the keyboard on the button that confirms.
        button(page, name).press("Enter")
        expect(page.get_by_role("dialog")).to_be_visible()
        keys(page, *"no")
        page.get_by_role("dialog").get_by_role("button", name=name).focus()
        keys(page, "Enter", " ", "NumpadEnter")
        expect(page.get_by_role("dialog")).to_be_visible()
        keys(page, "Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "Reject").focus()
    keys(page, "Enter", *ordinary)
    assert (decisions, system.client(tenant).status(job.job_id).state) == ([], "needs_review")


def test_a_slow_approval_is_sent_once_and_its_outcome_is_told_after_its_dialog_is_closed(job, review):
    page = review(job)
    with held_up(page, "**/approve") as waiting:
        approve(page)
        keys(page, "Control+Enter")
        expect(page.get_by_role("dialog")).to_contain_text("closing does not take it back")
        expect(button(page, "Go back")).to_have_count(0)
        button(page, "Close").click()
        expect(button(page, "Reject")).to_be_disabled()
        expect(page.locator("#toasts")).to_contain_text("Sending the approval of form.pdf")
        expect(word_input(page)).not_to_be_editable()
        assert len(waiting) == 1
    expect(page.locator("#toasts")).to_have_text("form.pdf is approved.")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_a_correction_that_came_too_late_for_ones_own_approval_is_not_lost_in_silence(system, tenant, job, review):
    page = review(job)
    keys(page, *"Student")
    system.client(tenant, subject="checker").approve(job.job_id, job.draft_sha256)
    expect(page.locator(".toast.bad")).to_contain_text("had already been approved, without 1 later correction")


def test_corrections_and_place_outlive_a_reload_an_outage_and_the_session(system, tenant, job, review):
    page = review(job)
    choose(page, "Dias")
    keys(page, *"Diaz")
    choose(page, "parent")
    expect(page.locator(".progress-note")).to_contain_text("1 correction · Saved")
    page.reload()
    expect(page.locator(".word.corrected")).to_have_text(["Diaz"])
    expect(word_input(page)).to_have_value("parent")

    page.context.set_offline(True)
    keys(page, *"guardian")
    expect(page.locator(".progress-note")).to_contain_text("Not saved")
    page.context.clear_cookies()
    page.context.set_offline(False)
    expect(page.locator(".sign-in")).to_contain_text("This tab keeps some corrections")
    sign_in(page, system.token(tenant, subject="checker"))
    expect(page.locator(".progress-note")).to_contain_text("2 corrections · Saved")

    elsewhere, colleague = review(job), review(job, "colleague")
    expect(elsewhere.locator(".word.corrected")).to_have_text(["Diaz", "guardian"])
    expect(colleague.locator(".word.corrected")).to_have_count(0)
    choose(elsewhere, "Ana")
    keys(elsewhere, *"Anna")
    expect(elsewhere.locator(".progress-note")).to_contain_text("3 corrections · Saved")
    with held_up(page, "**/saved"):
        choose(page, "Pupil")
        keys(page, *"Stu")
    expect(page.locator(".word.corrected")).to_have_text(["Stu", "Anna", "Diaz", "guardian"])
    keys(page, *"dent")
    expect(word_input(page)).to_have_value("Student")
    expect(page.locator(".progress-note")).to_contain_text("4 corrections · Saved")
    keys(elsewhere, "Control+Enter")
    expect(elsewhere.get_by_role("dialog")).to_contain_text("Pupil → Student")


def test_added_text_shows_where_it_will_be_read_and_undo_brings_it_back(system, tenant, job, review):
    page = review(job)
    drag(page, 0.6, 0.2, 0.9, 0.35)
    keys(page, *"Grade 4")
    expect(page.locator(".hint")).to_contain_text("It is read after Dias")
    drag(page, 0.5, 0.7, 0.9, 0.9)
    keys(page, *"Signed", "Backspace")
    expect(word_input(page)).to_have_value("Signe")
    keys(page, "Control+z")
    choose(page, "Pupil")
    choose(page, "Signed")
    keys(page, "Backspace")
    choose(page, "name")
    expect(page.locator(".word.corrected")).to_have_text(["Grade 4"])
    keys(page, "Control+z")
    expect(page.locator(".word.corrected")).to_have_text(["Grade 4", "Signed"])
    shown = shown_text(page)
    approve(page)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert published_text(system, tenant, job) == shown == "Pupil name Ana Dias Grade 4\nSignature of parent\nSigned\n"
    boxes = [each.box for each in system.client(tenant).review(job.job_id).corrections]
    assert boxes == [pytest.approx(box, abs=0.01) for box in [(0.6, 0.2, 0.9, 0.35), (0.5, 0.7, 0.9, 0.9)]]


def test_the_screen_says_what_it_shows_and_takes_nothing_that_no_output_would(system, tenant, review, tmp_path):
    filled_form(name="Okafor").save(tmp_path / "claim.pdf")
    files = [tmp_path / "claim.pdf", digital_pdf(tmp_path / "b.pdf"), small_scan(tmp_path / "spare.pdf", *LINES)]
    with system.client(tenant, subject="sender") as client:
        job = client.wait(client.submit(files, Options(split="1,2", expected_documents=3), reference="CASE-7"))
    page = review(job)
    expect(page.locator("h1")).to_contain_text("Reference: CASE-7")
    expect(page.locator("h1")).to_contain_text("2 documents found, 3 expected")
    choose(page, "Okafor")
    expect(word_input(page)).not_to_be_editable()

    picker = page.get_by_label("Page", exact=True)
    page.route("**/pages/2", lambda route: route.abort(), times=1)
    picker.select_option("2")
    expect(page.locator("#toasts")).to_contain_text("Page 3 could not be opened")
    expect(picker).to_have_value("0")
    with held_up(page, "**/pages/2") as waiting:
        picker.select_option("2")
        until(page, lambda: waiting)
        expect(picker).to_have_value("0")
    expect(picker.locator("option:checked")).to_contain_text("spare.pdf, page 1 · left out")
    choose(page, "Dias")
    keys(page, *"Diaz", "Control+m", *"more")
    drag(page, 0.5, 0.7, 0.9, 0.9)
    expect(page.locator(".hint")).to_contain_text("This page is in no output")
    expect(page.locator(".progress-note")).to_contain_text("0 corrections")


def test_a_rejection_needs_a_reason_and_the_loser_of_a_race_is_taken_to_the_outcome(job, review):
    first, second, own = (review(job, name) for name in ("one", "two", "sender"))
    expect(button(own, "Approve")).to_be_disabled()
    keys(second, *"Student", "Control+Enter")
    keys(first, "Control+Shift+Enter", *"   ", "Control+Enter")
    expect(first.locator(".field", has_text="Reason").get_by_role("alert")).to_contain_text("Say why")
    keys(first, *"Wrong <b>pupil", "Control+Enter")
    expect(first.get_by_text("Nothing to review")).to_be_visible()
    expect(second.locator("#toasts")).to_contain_text("one has already rejected form.pdf. Your 1 correction did not")
    for page in (second, own):
        expect(page.locator(".notice.bad")).to_contain_text("Wrong <b>pupil")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_key_counts_at_once_after_a_dialog_is_closed(job, review):
    page = review(job)
    keys(page, "Control+g")
    # A busy browser hands over the next key before it tells the page that the dialog has closed.
    page.get_by_role("dialog").evaluate(
        """(dialog) => {
          dialog.close();
          dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true }));
        }"""
    )
    expect(page.get_by_role("dialog", name="Approve form.pdf?")).to_be_visible()
