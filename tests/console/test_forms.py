"""Drawing a form's fields, and reviewing a copy by them."""

import csv

from playwright.sync_api import expect

from paperseal.documents.forms.specimen import PLACES, VALUES, blank_form, filled_form
from tests.console.browsing import approve, button, keys, open_section, word_input


def draw(page, place):
    sheet = page.locator(".sheet").bounding_box()
    left, top, right, bottom = (side * sheet["width"] / 612 for side in place.box)
    page.mouse.move(sheet["x"] + left - 4, sheet["y"] + top - 4)
    page.mouse.down()
    page.mouse.move(sheet["x"] + right, sheet["y"] + bottom, steps=3)
    page.mouse.up()


def test_a_flat_form_is_drawn_tried_saved_reviewed_and_exported(system, visit, tmp_path):
    tenant = system.add_tenant()
    (blank := tmp_path / "blank.pdf").write_bytes(blank_form(fillable=False))
    (filled := tmp_path / "filled.pdf").write_bytes(filled_form())
    client = system.client(tenant, subject="sender")
    page = visit(system.url, system.token(tenant))
    open_section(page, "Forms")
    page.get_by_label("Name").fill("plan")
    page.get_by_label("Blank").set_input_files(blank)
    button(page, "Add form").click()

    expect(page.locator(".mark.proposal").first).to_be_visible()
    draw(page, PLACES[0])
    page.keyboard.type("pupil")
    page.get_by_label("Pattern").fill("[A-Z ]+")
    for name, place in (("extra_time", PLACES[4]), ("large_print", PLACES[6])):
        sheet = page.locator(".sheet").bounding_box()
        page.locator(".marks").click(
            position={"x": (place.box[0] + 6) * sheet["width"] / 612, "y": (place.box[1] + 6) * sheet["width"] / 612}
        )
        page.keyboard.type(name)
        page.get_by_label("Group", exact=True).fill("support")
    page.get_by_label("Try on a filled copy").set_input_files(filled)
    expect(page.locator(".trial")).to_contain_text(VALUES["student_name"])
    expect(page.locator(".trial")).to_contain_text("Exactly one box of support must be ticked, and 2 are.")
    assert client.forms() == []
    button(page, "Save").click()
    expect(page.get_by_role("row").filter(has_text="plan")).to_contain_text("3 fields on 2 pages")

    job = client.wait(client.submit(filled))
    assert job.reason == "field_rule_broken"
    page.goto(f"{system.url}/console/#/review/{job.job_id}")
    expect(page.locator(".field-row.chosen")).to_contain_text("It should be of the pattern")
    expect(word_input(page)).to_have_value(VALUES["student_name"])
    page.keyboard.type("MAYA O")
    keys(page, "ArrowDown", "ArrowDown", "Space")
    expect(page.locator(".field-row.chosen")).to_contain_text("large_print")
    expect(word_input(page)).to_have_value("Not ticked")
    keys(page, "F2")
    expect(page.locator(".pane.text .chosen")).to_have_text("☐")
    expect(page.locator(".field-list")).to_be_hidden()
    keys(page, "F2")
    expect(page.locator(".field-row.corrected")).to_have_count(2)
    approve(page)
    expect(page.locator("#toasts")).to_contain_text("is approved")

    assert client.wait(job).state == "published"
    open_section(page, "Forms")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row[name] for name in ("pupil", "extra_time", "large_print", "problems")] == ["MAYA O", "true", "false", ""]
