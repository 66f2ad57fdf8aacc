"""Seconds for what users call, on a running deployment: for a job of 10 digital pages, and for one of 1,000."""

import shutil
import time
from collections import defaultdict
from contextlib import contextmanager

import pymupdf
from playwright.sync_api import sync_playwright

from benchmarks.running import deployment
from paperseal.documents.forms.specimen import blank_form, filled_form
from tests.console.browsing import sign_in, word_input

SIZES = (10, 1000)
LINE = "The student Maya Okonkwo follows spoken directions well, and asked for a seat by the window."


def letters(path, pages):
    with pymupdf.open() as pdf:
        for number in range(pages):
            pdf.new_page().insert_text(
                (72, 100), [f"Letter {number}", LINE, *[LINE.replace("Maya Okonkwo", "also")] * 10]
            )
        pdf.save(path)
    return path


def copies(path, pages):
    """Of a form that was filled in on a computer."""
    with pymupdf.open(stream=filled_form(scanned=False)) as one, pymupdf.open() as pdf:
        one.bake()
        for _ in range(pages // len(one)):
            pdf.insert_pdf(one)
        pdf.save(path, garbage=4, deflate=True)
    return path


def measure(_chosen, scratch):
    figures = defaultdict(dict)
    with deployment(scratch) as local, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for pages in SIZES:
            (folder := scratch / str(pages)).mkdir()
            for name, seconds in one_size(local, browser, folder, pages).items():
                figures[name][pages] = seconds
    return figures


def one_size(local, browser, folder, pages):
    tenant, taken = local.add_tenant(allow_skip_review=True), {}
    client, reviewer = local.client(tenant), local.client(tenant, subject="reviewer")
    trust = "--trust", local.settings.trust_file

    @contextmanager
    def timed(name):
        started = time.perf_counter()
        yield
        taken[name] = round(time.perf_counter() - started, 2)

    def command(name, *arguments, as_client=client):
        with timed(name):
            result = local.cli(*arguments, PAPERSEAL_TOKEN=as_client.token)
        assert result.returncode == 0, result.stderr

    def screen(name, address, shown):
        with timed(f"console: {name}"):
            page.goto(f"{local.url}/console/#/{address}")
            shown().first.wait_for(timeout=120_000)

    file, out = letters(folder / "letters.pdf", pages), folder / "out"
    command("process", "process", file, "--out", out)
    (job,), (made,) = client.jobs(), out.iterdir()
    command("process --pdfa", "process", file, "--pdfa", "--out", folder / "archival")
    command("process --split text:", "process", file, "--split", "text:Letter", "--out", folder / "split")
    command("jobs", "jobs")
    command("explain", "explain", job.job_id)
    command("download --inputs", "download", job.job_id, "--inputs", "--out", made)
    command("verify --html", "verify", made, *trust, "--html", folder / "report.html")
    command("provenance", "provenance", file, *trust)
    command("search, all hits", "search", "okonkwo")
    command("redact --dry-run", "redact", job.job_id, "--text", "Maya Okonkwo", "--dry-run")
    command("redact, one box", "redact", job.job_id, "--box", "1:0.1,0.1,0.5,0.2", "--out", folder / "boxed")
    if pages == SIZES[0]:
        command("redact, a phrase", "redact", job.job_id, "--text", "Maya Okonkwo", "--out", folder / "redacted")
    command("amend", "amend", job.job_id)
    (waiting,) = client.jobs(state="needs_review")
    command("review JOB", "review", waiting.job_id)
    page = browser.new_page()
    page.goto(local.url)
    sign_in(page, reviewer.token)
    screen("a job", f"jobs/{job.job_id}", lambda: page.get_by_text("Evidence bundle"))
    screen("redact", f"redact/{job.job_id}", lambda: page.locator(".sheet img"))
    screen("review", f"review/{waiting.job_id}", lambda: word_input(page))
    with timed("console: thumbnails"):
        page.get_by_role("button", name="Pages").click()
        page.locator(".thumb").first.wait_for()
    page.close()
    command(
        "review --approve --out",
        "review",
        waiting.job_id,
        "--approve",
        "--out",
        folder / "approved",
        as_client=reviewer,
    )
    (folder / "blank.pdf").write_bytes(blank_form())
    command("forms add", "forms", "add", "plan", folder / "blank.pdf")
    command(
        "process, copies of a form",
        "process",
        copies(folder / "copies.pdf", pages),
        "--no-review",
        "--out",
        folder / "copies",
    )
    command("fields --csv", "fields", "plan", "--csv", folder / "copies.csv")
    command("export", "export", "--out", folder / "log")
    command("audit --export", "audit", *trust, "--export", folder / "log")
    command("backup create", "backup", "create", folder / "backup")
    command("erase --with-children", "erase", job.job_id, "--with-children")
    return taken
