"""The console's main paths, in real Chromium."""

import re
import zipfile
from datetime import UTC, datetime

from playwright.sync_api import expect

from paperseal.core.options import Options
from paperseal.documents.specimens import scan
from tests.apps.api.reviewing import REVIEW_ALL, dead_letters, small_scan
from tests.console.browsing import approve, button, keys, sign_in, word_input
from tests.harness import digital_pdf, pdftotext

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_poor_scan_is_uploaded_corrected_by_keyboard_approved_and_verified(system, visit, tmp_path):
    tenant, began = system.add_tenant(), datetime.now(UTC).replace(microsecond=0)
    (tmp_path / "poor.pdf").write_bytes(scan(1, seed=2, quality="poor"))
    desk = visit(system.url, system.token(tenant, ["submitter"], "front-desk"))
    expect(desk.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Jobs", "Search", "Upload", "Forms", "Latency"]
    )
    desk.get_by_role("navigation").get_by_role("link", name="Upload").click()
    desk.locator("input[type=file]").set_input_files(tmp_path / "poor.pdf")
    desk.get_by_role("button", name="Upload 1 file").click()
    expect(desk.get_by_text("Needs review")).to_be_visible()
    desk.get_by_role("link", name="Open").click()

    page = visit(system.url, system.token(tenant, ["reviewer"], "checker@clinic.example"))
    expect(page.get_by_role("link", name="poor.pdf")).to_be_visible()
    keys(page, "n")
    expect(page.locator(".word.chosen")).to_have_class(re.compile("doubtful"))
    page.wait_for_function("() => document.querySelector('.sheet img').naturalWidth > 1000")
    with system.client(tenant) as client:
        (job,) = client.jobs()
        doubts = client.review(job.job_id).pages[0].doubtful_words
        words = client.page(job.job_id, 0).words
    assert page.locator(".mark.doubtful:not(.unread)").count() == len(doubts)
    page.locator(".word.doubtful:not(.unread)").first.click()
    expect(word_input(page)).to_have_value(words[min(doubts)].text)
    keys(page, *"Zanzibar", "Enter", *"Undone", "Control+z", "Tab", *"Abandoned", "Escape")
    keys(page, "Control+m", "ArrowDown", "Shift+ArrowRight", *"Quokka")
    assert sorted(page.locator(".word.corrected").all_inner_texts()) == ["Quokka", "Zanzibar"]
    keys(page, "Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("2 corrections")
    keys(page, "Control+Enter")
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    expect(desk.get_by_role("link", name="Download output-1.pdf")).to_be_visible()
    with desk.expect_download() as download:
        desk.get_by_role("link", name="Download Evidence bundle").click()
    assert download.value.suggested_filename == f"poor-{job.job_id[:8]}.zip"
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    for text in (pdftotext(tmp_path / "out" / "output-1.pdf"), (tmp_path / "out" / "output-1.txt").read_text()):
        assert [word in text for word in ("Zanzibar", "Quokka", "Undone", "Abandoned")] == [True, True, False, False]
    account = system.cli("verify", tmp_path / "out", "--trust", system.settings.trust_file).stdout
    time = re.search(r"approved by checker@clinic\.example at (\S+), with corrections", account)[1]
    assert began <= datetime.fromisoformat(time) <= datetime.now(UTC)


def test_markup_in_a_scan_a_name_a_reference_and_a_correction_shows_as_text(system, visit, tmp_path):
    tenant = system.add_tenant(**REVIEW_ALL)
    files = [small_scan(tmp_path / f"{MARKUP}.pdf", "Plain <b>bold</b> words"), digital_pdf(tmp_path / "b.pdf", MARKUP)]
    with system.client(tenant, subject="sender") as client:
        job = client.wait(client.submit(files, reference=f"<h1>{MARKUP}").job_id)
        scanned = client.page(job.job_id, 0).text
    assert "<b>" in scanned
    page = visit(system.url, system.token(tenant))

    def shows(where, text):
        expect(page.locator(where)).to_contain_text(text)
        assert page.locator("img[src=x], b, td h1, dd h1").count() == 0

    shows("tbody", f"{MARKUP}.pdf and 1 more{job.job_id[:8]} · <h1>{MARKUP}")
    keys(page, "n")
    shows(".pane.text", scanned)
    page.keyboard.type(f"<b>{MARKUP}")
    shows(".word.corrected", f"<b>{MARKUP}")
    keys(page, "PageDown")
    shows(".editor", "text in the file itself")
    shows(".pane.text", MARKUP)
    approve(page)
    shows("main", "Nothing to review")
    page.goto(f"{system.url}/console/#/jobs/{job.job_id}")
    shows("main", f"Page 1: <b>{MARKUP}")
    shows("h1", f"{MARKUP}.pdf")


def test_every_page_fits_a_phone_and_the_operators_pages_work(system, visit, tmp_path):
    tenant = system.add_tenant(max_attempts=1)
    client = system.client(tenant, subject="sender")
    good = client.submit([digital_pdf(tmp_path / f"{'long' * 40}.pdf")], reference="CASE-1").job_id
    (dead,) = (job.job_id for job in dead_letters(system, tenant, tmp_path))
    held = client.submit([digital_pdf(tmp_path / "held.pdf")], Options(expected_documents=2)).job_id
    assert [client.wait(job).state for job in (good, dead, held)] == ["published", "dead_lettered", "needs_review"]
    system.metrics_url("monitor")
    page = visit(system.url, width=360)
    page.get_by_label("Access token").fill("pst_wrong")
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    sign_in(page, system.token(tenant))

    def go(path, sign):
        page.goto(f"{system.url}/console/#/{path}")
        expect(page.locator("main")).to_contain_text(sign)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, path

    go("review", "Unexpected document count")
    go(f"review/{held}", "Add missed text")
    go("upload", "Drop scans here")
    go("latency", "95th percentile")
    go("webhooks", "No endpoints")
    go(f"jobs/{'0' * 32}", "no job with that id")
    go(f"jobs/{good}", "output-1.words.json")
    page.get_by_role("button", name="Legal hold").click()
    expect(page.locator(".timeline")).to_contain_text("Legal hold placed")
    go("jobs", "CASE-1")
    page.get_by_label("State").select_option("dead_lettered")
    expect(page.locator("a.name")).to_have_text([f"Job {dead[:8]}"])
    page.get_by_label("State").select_option("")
    page.get_by_role("searchbox").fill("CASE-1")
    keys(page, "Enter")
    expect(page.locator("a.name")).to_have_text([f"{'long' * 40}.pdf"])
    go("dead-letters", "What went wrong")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_text(f"Job {dead[:8]} was replayed.")).to_be_visible()
    assert "replayed" in [event["kind"] for event in client.request("GET", f"/v1/jobs/{dead}/events").json()]
    button(page, "Sign out").click()
    expect(page.get_by_label("Access token")).to_be_visible()
