"""Files as they really arrive, through the whole system: exports, e-mail, faxes, and folders that are watched."""

import json
import subprocess
from contextlib import contextmanager

import pymupdf

from paperseal.core.record import digest
from paperseal.documents.specimens import scan
from paperseal.evidence.verify import verify_folder
from tests.harness import PAPERSEAL, digital_pdf, eventually, pdftotext
from tests.laying import mail

CHAT = "[03/10/2026, 10:41:00] Zoë: <b>order</b> #L0I1QO8Y2 🙏\n[03/10/2026, 10:42:00] Ali: مرحبا नमस्ते 你好\n"


def as_tenant(system, **policy):
    tenant = system.add_tenant(**policy)
    return tenant, {"PAPERSEAL_URL": system.url, "PAPERSEAL_TOKEN": system.token(tenant)}


def processed(system, environment, *arguments):
    result = system.cli("process", *arguments, "--json", **environment)
    assert result.stdout, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def fax(path, *numbers, total):
    with pymupdf.open() as pdf:
        for number in numbers:
            page = pdf.new_page()
            page.insert_text((30, 24), f"10/05/2026 09:14 FROM: RIVERSIDE 555-201-7788 P.{number:03}/{total:03}")
            page.insert_text((72, 200), "A referral for the clinic")
        pdf.save(path)
    return path


def test_a_folder_of_mixed_files_is_merged_with_the_originals_beside_the_pages(system, tmp_path):
    (case := tmp_path / "case").mkdir()
    (case / "2 chat.txt").write_text(CHAT, encoding="utf-16")
    (case / "10 referral.eml").write_bytes(bytes(mail("Urgent.", ("scan.pdf", scan(1, seed=1, marker="KESTREL")))))
    (case / "Thumbs.db").write_bytes(b"\0")
    [report] = processed(
        system, as_tenant(system, allow_skip_review=True)[1], case, "--merge", "--no-review", "--out", case / "out"
    )

    assert (report["state"], report["pages"]) == ("published", 3)
    folder = case / "out" / report["dir"]
    assert verify_folder(folder, system.trust).job.inputs[0] == digest((case / "2 chat.txt").read_bytes())
    assert (folder / "original-1.txt").read_bytes() == (case / "2 chat.txt").read_bytes()
    assert (folder / "original-2.eml").read_bytes() == (case / "10 referral.eml").read_bytes()
    chat, message, attachment = (folder / "output-1.txt").read_text().split("\f")
    assert chat == CHAT
    assert "Subject: Referral" in message and "KESTREL" in attachment
    assert all(
        word in pdftotext(folder / "output-1.pdf") for word in ("#L0I1QO8Y2", "🙏", "नमस्ते", "Urgent.", "KESTREL")
    )
    with pymupdf.open(folder / "output-1.pdf") as pdf:
        assert pdf.get_toc() == [
            [1, "2 chat.txt", 1],
            [1, "10 referral.eml", 2],
            [2, "Referral", 2],
            [2, "scan.pdf", 3],
        ]


def test_what_is_missing_or_refused_is_named_and_the_names_stay_out_of_the_evidence(system, tmp_path):
    tenant, environment = as_tenant(system, allow_skip_review=True)
    (message := tmp_path / "a.eml").write_bytes(
        bytes(mail("See both.", ("Quillfeather.zip", b"PK\x05\x06" + bytes(18))))
    )
    (login := tmp_path / "report.pdf").write_text("<html><body>Please sign in</body></html>")
    broken = fax(tmp_path / "fax.pdf", 1, 4, total=7)
    omitted, refused, incomplete = processed(system, environment, message, login, broken, "--out", tmp_path / "out")

    assert (omitted["state"], omitted["reason"]) == ("needs_review", "content_not_shown")
    assert "“Quillfeather.zip” is not shown: it seems to be an archive" in omitted["concerns"][0]["detail"]
    assert refused["reason"] == "not_a_document" and "seems to be a web page" in refused["message"]
    assert incomplete["reason"] == "fax_pages_missing"
    assert "pages 2, 3, 5-7 are missing" in system.cli("review", incomplete["job_id"], **environment).stdout
    with system.http(tenant) as http:
        public = [http.get(f"/v1/jobs/{omitted['job_id']}{route}").text for route in ("", "/events")]
    assert "Quillfeather" not in "".join([*public, system.logs()])

    still_omitted, lifted = processed(system, environment, message, broken, "--no-review", "--out", tmp_path / "out")
    assert (still_omitted["state"], lifted["state"]) == ("needs_review", "published")
    with system.client(tenant) as client:
        events = client.request("GET", f"/v1/jobs/{lifted['job_id']}/events").json()
    assert next(each for each in events if each["kind"] == "validated")["body"]["unreviewed"]


@contextmanager
def watching(system, environment, inbox, out):
    with (out.parent / "said").open("ab") as said:
        command = [*PAPERSEAL, "watch", inbox, "--out", out, "--settle", "1"]
        watch = subprocess.Popen(command, env=system.environment | environment, stdout=said, stderr=said)
    try:
        yield lambda text: eventually(lambda: text in (out.parent / "said").read_text())
    finally:
        watch.kill()
        watch.wait()


def test_a_watch_sends_each_file_once_and_collects_it_across_a_kill(system, tmp_path):
    tenant, environment = as_tenant(system)
    (inbox := tmp_path / "inbox").mkdir()
    out = tmp_path / "out"
    slow = digital_pdf(tmp_path / "slow.pdf", "Written slowly").read_bytes()
    with system.client(tenant, subject="reviewer") as reviewer:
        with watching(system, environment, inbox, out) as says:
            fax(inbox / "fax.pdf", 1, total=2)
            (inbox / "login.pdf").write_text("<html><body>Please sign in</body></html>")
            with (inbox / "slow.pdf").open("wb", buffering=0) as file:
                file.write(slow[:300])
                says("slow.pdf waits, because a program has it open")
                says("fax.pdf: needs_review")
                says("login.pdf: rejected")
                second = system.cli("watch", inbox, "--out", out, **environment)
                assert "Another watch" in second.stderr
                file.write(slow[300:])
            says("slow.pdf: published")

        [waiting] = reviewer.jobs(state="needs_review")
        reviewer.approve(waiting.job_id, waiting.draft_sha256)
        (inbox / "done").mkdir()
        (inbox / "slow.pdf").rename(inbox / "done" / "slow.pdf")
        with watching(system, environment, inbox, out) as says:
            says("fax.pdf: published")
            says("done/slow.pdf: published")
        assert len(list(reviewer.jobs())) == 3

    for name in ("fax", "slow"):
        [folder] = out.glob(f"{name}-*")
        assert verify_folder(folder, system.trust).job.published_files
    [refusal] = (out / "refused.txt").read_text().splitlines()
    assert "login.pdf: rejected (not_a_document). The file seems to be a web page" in refusal
    assert sorted(path.name for path in inbox.rglob("*.pdf")) == ["fax.pdf", "login.pdf", "slow.pdf"]
