"""A view says when it is stale, recovers, and keeps its state in the address."""

from playwright.sync_api import expect

from tests.console.browsing import button, keys, open_section
from tests.harness import digital_pdf, paused


def test_a_view_says_when_it_is_stale_and_recovers_even_if_it_was_opened_in_the_outage(system, visit, tmp_path):
    client = system.client(system.add_tenant())
    job = client.wait(client.submit(digital_pdf(tmp_path / "a.pdf")))
    page = visit(f"{system.url}/console/#/jobs", client.token)
    expect(page.locator("a.name")).to_have_text(["a.pdf"])
    page.route("**/v1/**", lambda route: route.abort())
    expect(page.locator(".stale")).to_contain_text("Out of date")
    page.locator("a.name").click()
    expect(page.locator(".stale")).to_contain_text("Not loaded yet")
    page.reload()
    expect(page.locator(".stale")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Access token")).to_have_count(0)
    page.unroute("**/v1/**")
    expect(page.locator("main")).to_contain_text(job.manifest_sha256)
    expect(page.locator(".stale")).to_be_hidden()

    system.metrics_url("monitor")
    open_section(page, "Latency")
    expect(page.locator(".plot")).to_be_visible()
    with paused(system, "monitor"):
        expect(page.locator(".stale")).to_contain_text("The monitor")
    expect(page.locator(".stale")).to_be_hidden()


def test_relative_times_move_on_and_no_two_lines_of_the_axis_read_alike(system, visit, tmp_path):
    client = system.client(system.add_tenant())
    client.wait(client.submit(digital_pdf(tmp_path / "a.pdf")))
    page = visit(f"{system.url}/console/#/jobs", client.token)
    expect(page.locator("time")).to_have_text("just now")
    page.route("**/v1/jobs?*", lambda route: route.abort())
    expect(page.locator(".stale")).to_be_visible()
    page.clock.set_fixed_time(page.evaluate("() => Date.now()") / 1000 + 2 * 3600)
    expect(page.locator("time")).to_have_text("2 h ago")

    system.metrics_url("monitor")
    open_section(page, "Latency")
    expect(page.locator(".plot")).to_be_visible()
    latency = client.request("GET", "/v1/latency").json()
    for slowest_ms in (3, 1900, 70_000, 110_000, 200_000, 3e6, 5e6):
        minutes = {start: spread | {"p95_ms": slowest_ms} for start, spread in latency["minutes"].items()}
        page.route(
            "**/v1/latency", lambda route, _, minutes=minutes: route.fulfill(json=latency | {"minutes": minutes})
        )
        page.reload()
        labels = page.locator(".plot text[text-anchor=end]")
        expect(labels).to_have_count(5)
        assert len(set(labels.all_text_contents())) == 5


def test_back_keeps_the_page_and_an_emptied_page_gives_way_to_the_one_before(system, visit, tmp_path):
    client = system.client(system.add_tenant(max_attempts=1, require_malware_scan=True))
    *_, last = map(client.wait, [client.submit(digital_pdf(tmp_path / "a.pdf")) for _ in range(26)])
    page = visit(f"{system.url}/console/#/dead-letters", client.token)
    page.get_by_role("link", name="Next").click()
    page.get_by_role("row", name=last.job_id[:8]).get_by_role("link").click()
    expect(button(page, "Cancel job")).to_be_visible()
    page.go_back()
    expect(page.locator("a.name")).to_have_count(1)
    client.act(last.job_id, "cancel")
    expect(page.locator("a.name")).to_have_count(25)


def test_search_opens_a_hit_with_its_words_marked_and_keeps_the_query_out_of_addresses(system, visit, tmp_path):
    client = system.client(system.add_tenant())
    file = digital_pdf(tmp_path / "Muñoz referral.pdf", "Cover", "<b>Maya</b> Okomkwo")
    job = client.wait(client.submit(file, reference="CASE-2041"))
    client.wait(client.submit(digital_pdf(tmp_path / "other.pdf"), {"review": True}))
    page, addresses = visit(f"{system.url}/console/#/jobs", client.token), []
    page.on("request", lambda sent: addresses.extend([sent.url, page.url]))
    ours = ["Muñoz referral.pdf"]
    for text, names in [(job.job_id[:8].upper(), ours), ("oth", ["other.pdf"]), ("case-20", ours), ("zzz", [])]:
        page.get_by_role("searchbox").fill(text)
        keys(page, "Enter")
        expect(page.locator("h1")).to_have_text("Search")
        expect(page.locator(".content:not([inert]) .card")).to_be_visible()
        expect(page.locator("a.name")).to_have_text(names)
    page.get_by_role("searchbox").fill("maya okonkwo")
    keys(page, "Enter")
    expect(page.locator(".snippet")).to_have_text("<b>Maya</b> Okomkwo")
    expect(page.locator(".snippet mark")).to_have_text(["Maya", "Okomkwo"])
    page.locator("a.name").click()
    expect(page.get_by_role("img", name="Page 2")).to_be_visible()
    expect(page.locator(".published-page mark")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert download.value.suggested_filename == "CASE-2041 - Muñoz referral.pdf"
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("maya okonkwo")
    expect(page.locator("a.name")).to_have_text(ours)
    assert not [each for each in addresses if "okonkwo" in each]
