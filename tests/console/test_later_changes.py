"""Rearranging a packet in review, and amending, redacting and erasing what was published."""

import re

from playwright.sync_api import expect

from paperseal.client import Options
from tests.console.browsing import approve, button, keys
from tests.harness import digital_pdf, pdftotext


def texts(client, job_id, folder):
    client.download(status := client.wait(job_id), folder)
    return [pdftotext(folder / f"output-{each.number}.pdf").split() for each in status.outputs]


def test_a_packet_is_rearranged_from_the_keyboard_and_outlives_a_reload(system, visit, tmp_path):
    tenant = system.add_tenant()
    client = system.client(tenant, subject="sender")
    packet = digital_pdf(tmp_path / "a.pdf", "Anna", "Cover", "Boris", "Unplanned")
    job = client.wait(client.submit(packet, Options(review=True, split="1-3")))
    page = visit(f"{system.url}/console/#/review/{job.job_id}", system.token(tenant))
    page.get_by_role("button", name="Pages").click()
    expect(page.locator(".thumb").last).to_be_in_viewport(ratio=1)
    keys(page, "ArrowRight", "Delete")
    page.locator(".thumb", has_text="Page 3").click()
    keys(page, "s")
    page.locator(".thumb", has_text="Page 4").click()
    keys(page, "Delete", "t", "Escape")
    expect(page.get_by_text("2 documents found")).to_be_visible()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_text("2 documents found")).to_be_visible()
    approve(page)
    expect(page.get_by_text("a.pdf is approved.").first).to_be_visible()
    assert texts(client, job.job_id, tmp_path / "out") == [["Anna"], ["Boris", "Unplanned"]]
    assert [(each.page, each.reason) for each in client.status(job).left_out] == [(2, "by_reviewer")]


def test_a_published_job_is_redacted_amended_and_erased(system, visit, tmp_path):
    tenant = system.add_tenant()
    client = system.client(tenant, subject="sender")
    job = client.wait(client.submit(digital_pdf(tmp_path / "a.pdf", "Ben pushed Maya Okonkwo at lunch", "Second")))
    page = visit(f"{system.url}/console/#/jobs/{job.job_id}", system.token(tenant))
    with page.expect_download() as report:
        page.get_by_label("Download Report").click()
    assert "operator's own check" in report.value.path().read_text()

    page.get_by_role("link", name="Redact", exact=True).click()
    page.get_by_label("Phrase to remove").fill("maya okonkwo")
    keys(page, "Enter")
    page.locator(".sheet").get_by_title("Ben").click()
    expect(page.get_by_text("2 places to remove")).to_be_visible()
    expect(page.locator(".mark.going").first).to_have_css("background-color", re.compile(r"rgba\(0, 0, 0, 0\.6"))
    button(page, "Redact…").click()
    keys(page, "Control+Enter")
    expect(page.get_by_text("Redacted copy of")).to_contain_text("with 2 places blacked out")
    copy = page.url.rpartition("/")[2]
    assert texts(client, copy, tmp_path / "copy") == [["pushed", "at", "lunch", "Second"]]

    page.get_by_role("link", name=f"job {job.job_id[:8]}").click()
    button(page, "Amend").click()
    page.locator("main").get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("button", name="Pages").click()
    keys(page, "ArrowRight", "s", "Escape")
    approve(page)
    expect(page.get_by_text("a.pdf is approved.").first).to_be_visible()

    page.goto(f"{system.url}/console/#/jobs/{job.job_id}")
    expect(page.get_by_text("This job is superseded by")).to_be_visible()
    button(page, "Erase").click()
    keys(page, "Control+Enter")
    expect(page.get_by_text("Say whether they are erased too.")).to_be_visible()
    page.get_by_label("Jobs made from it").select_option("erase")
    keys(page, "Control+Enter")
    expect(page.get_by_text("The content was erased.")).to_be_visible()
    assert client.status(copy).erased
