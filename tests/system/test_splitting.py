"""Packets with no separator sheets, and a reviewer's own plan."""

import json
import secrets

import pymupdf
import pytest

from paperseal.client import ApiError, Arrangement, Correction, IntakeClient, Options, PageTurn
from paperseal.documents.forms.specimen import blank_form, filled_form
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.tools.credentials import create_key
from tests import samples
from tests.harness import digital_pdf, pdftotext


def documents(client, status, folder):
    """The first line of each page of each output."""
    client.download(status, folder)
    pages = (pdftotext(folder / f"output-{each.number}.pdf").split("\f")[:-1] for each in status.outputs)
    return [[page.strip().partition("\n")[0] for page in each] for each in pages]


def test_a_split_by_text_keeps_its_phrase_out_of_kafka_the_views_and_the_logs(system, tmp_path):
    tenant, name = system.add_tenant(), f"Zq{secrets.token_hex(8)}"
    client, pages = system.client(tenant), ["Cover", f"For {name} one", "More", f"for {name.upper()}: two"]
    file, options = digital_pdf(tmp_path / "fax.pdf", *pages), Options(split=f"Text: For {name}")
    status = client.wait(client.submit([file], options))
    assert documents(client, status, tmp_path / "out") == [pages[:1], pages[1:3], pages[3:]]
    assert (status.options.split, client.details(status.job_id).split_phrase) == ("text", f"For {name}")

    create_key(system.settings.trust_file, tmp_path / "key.pem", "upstream", tenant=tenant)
    reach = {"store_url": system.settings.store_url, "topic_prefix": system.settings.topic_prefix, "tenant": tenant}
    kafka = {"bootstrap.servers": system.settings.kafka()["bootstrap.servers"]}
    with IntakeClient(kafka, key_file=tmp_path / "key.pem", submitter="fax", **reach) as intake:
        assert intake.submit([file], options).job == status.job_id
        other = client.wait(intake.submit([file], Options(split="text:Nowhere")))
    assert other.reason == "no_document_start"

    topics = ("intake", "commands", "evidence", "tasks.validation")
    records = [each.value() for topic in topics for each in read_to_end(system.settings, topic, "audit", 0)]
    files = [each.read_bytes() for folder in ("views", "logs") for each in (system.home / folder).iterdir()]
    assert any(status.job_id.encode() in each for each in records)
    assert not any(name.lower().encode() in each.lower() for each in (*records, *files))
    with pytest.raises(ApiError, match="phrase"):
        client.submit([file], Options(split="text"))


def test_a_split_by_bookmark_undoes_a_merge(system, tmp_path):
    client = system.client(system.add_tenant())
    parts = [["A1", "A2"], ["B1"], ["C1", "C2"]]
    files = [digital_pdf(tmp_path / f"{each[0]}.pdf", *each) for each in parts]
    with pymupdf.open(files[0]) as chapters:
        chapters.set_toc([[1, "One", 1], [1, "Two", 2]])
        chapters.saveIncr()
    client.download(client.wait(client.submit(files)), tmp_path / "merged")
    status = client.wait(client.submit([tmp_path / "merged/output-1.pdf"], Options(split="bookmark")))
    assert documents(client, status, tmp_path / "out") == parts


def test_a_packet_is_split_at_its_forms_and_goes_to_review_without_a_required_one(system, tmp_path):
    client = system.client(system.add_tenant(required_forms='["plan", "consent"]', allow_skip_review=True))
    (tmp_path / "blank.pdf").write_bytes(blank_form())
    (tmp_path / "filled.pdf").write_bytes(filled_form(scanned=False))
    client.add_form("plan", tmp_path / "blank.pdf")
    files = [digital_pdf(tmp_path / "cover.pdf", "Cover"), tmp_path / "filled.pdf", tmp_path / "filled.pdf"]
    status = client.wait(client.submit(files, Options(split="form", skip_review=True)))
    review = client.review(status.job_id)
    assert review.plan.documents == ((0,), (1, 2), (3, 4))
    assert status.reason == "required_form_missing"
    assert [each.detail for each in review.concerns] == ["The form consent is missing."]


def test_a_reviewer_rearranges_a_packet_and_the_proof_binds_that_plan(system, tmp_path):
    tenant = system.add_tenant()
    sender, reviewer = system.client(tenant, subject="sender"), system.client(tenant, subject="checker")
    files = [digital_pdf(tmp_path / "a.pdf", "A1", "B1", "A2", "Junk"), digital_pdf(tmp_path / "b.pdf", "B2", "C1")]
    status = sender.wait(sender.submit(files, Options(split="1-2,3-5", review=True)))
    job_id, draft = status.job_id, status.draft_sha256
    assert reviewer.review(job_id).plan == Arrangement(documents=[[0, 1], [2, 3, 4]], left_out=[5])

    plan = Arrangement(documents=[[2, 0], [4, 1], [5]], left_out=[3], turns=[PageTurn(page=5, degrees=90)])
    note = Correction(page=5, box=(0.1, 0.5, 0.3, 0.55), text="Noted")
    with pytest.raises(ApiError, match="page 3 is in no document"):
        reviewer.approve(job_id, draft, plan=plan.model_copy(update={"left_out": ()}))
    with pytest.raises(ApiError, match="left out"):
        reviewer.approve(job_id, draft, [note.model_copy(update={"page": 3})], plan)
    reviewer.approve(job_id, draft, [note], plan)
    assert reviewer.approve(job_id, draft, [note], plan).reviewer == "checker"

    status = sender.wait(job_id)
    out = tmp_path / "out"
    assert documents(sender, status, out)[:2] == [["A2", "A1"], ["B2", "B1"]]
    assert [each.model_dump() for each in status.left_out] == [{"input": 0, "page": 4, "reason": "by_reviewer"}]
    (turned,) = json.loads((out / "output-3.words.json").read_text())["pages"]
    assert samples.displayed(out / "output-3.pdf", dpi=72).size == (turned["width"], turned["height"]) == (842, 595)
    for word in turned["words"]:
        left, top, right, bottom = samples.word_boxes(out / "output-3.pdf")[word["text"]]
        assert word["box"][0] < (left + right) / 2 / 842 < word["box"][2]
        assert word["box"][1] < (top + bottom) / 2 / 595 < word["box"][3]
    review = sender.download_verified(status, out, system.settings.trust_file).manifest["predicate"]["review"]
    assert review["turned"] == [{"input": 1, "page": 2, "degrees": 90}]
    assert review["draftPageMap"]["setAside"] == [{"input": 1, "page": 2, "reason": "not_in_split"}]
    kinds = [each["kind"] for each in sender.request("GET", f"{status.status_url}/events").json()]
    assert "pages_read" not in kinds[kinds.index("review_requested") :]


def test_the_command_brings_a_page_back_only_once_its_doubts_were_shown(system, tmp_path):
    with samples.scanned(samples.picture(["Account l23O5I7", *samples.LINES])) as packet:
        packet.insert_pdf(samples.digital(["Cover"]), start_at=0)
        packet.set_metadata({"subject": secrets.token_hex(8)})
        packet.save(tmp_path / "packet.pdf")
    (job,) = system.process(tmp_path / "packet.pdf", "--split", "1", "--review", out=tmp_path)
    bringing = "review", job["job_id"], "--approve", "--bring-back", "2", "--start-at", "2"
    refused = system.cli(*bringing)
    assert (refused.returncode, "--checked 2" in refused.stderr) == (1, True)
    assert "Account [" in refused.stdout
    with pytest.raises(ApiError, match="comes back with doubts"):
        reviewer = system.client()
        reviewer.approve(
            job["job_id"], reviewer.status(job["job_id"]).draft_sha256, plan=Arrangement(documents=[[0, 1]])
        )
    assert system.cli(*bringing, "--checked", "2", "--out", tmp_path / "out").returncode == 0
    assert "speech therapy" in (tmp_path / "out/output-2.txt").read_text()
