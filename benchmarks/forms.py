"""Filled forms, a job each, beside OCRmyPDF on all their pages as one PDF: with no form registered, 3 or 100."""

import random
from collections import defaultdict
from statistics import median

import pymupdf

from benchmarks.rival import ocrmypdf
from benchmarks.running import cpu_seconds, deployment, run_jobs
from paperseal.core.options import Options
from paperseal.documents.ocr.common_words import COMMON_WORDS

MANY = 100


def made_up_blank(path, seed):
    chance, words = random.Random(seed), sorted(COMMON_WORDS)
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=612, height=792)
        for top in range(70, 720, chance.randint(22, 34)):
            page.insert_text((60, top), " ".join(chance.sample(words, chance.randint(2, 13))), fontsize=10)
        field = pymupdf.Widget()
        field.field_name, field.field_type = "name", pymupdf.PDF_WIDGET_TYPE_TEXT
        field.rect = pymupdf.Rect(60, 730, 300, 750)
        page.add_widget(field)
        pdf.save(path)
    return path


def measure(chosen, scratch):
    files, blanks = sorted(chosen.forms.glob("*.pdf")), sorted(chosen.forms.glob("blanks/*.pdf"))
    with pymupdf.open() as pdf:
        for file in files:
            pdf.insert_pdf(pymupdf.open(file))
        pdf.save(whole := scratch / "whole.pdf")
        pages = len(pdf)
    others = [made_up_blank(scratch / f"other-{seed}.pdf", seed) for seed in range(MANY - len(blanks))]
    seconds, cpu, clients = defaultdict(list), {}, {}
    with deployment(scratch) as local:
        for name, registered in {"none": [], "their own": blanks, str(MANY): blanks + others}.items():
            clients[name] = local.client(local.add_tenant(allow_skip_review=True))
            for blank in registered:
                clients[name].add_form(blank.stem, blank)
            run_jobs(clients[name], files[::4], Options(skip_review=True), scratch / "out")
        for _ in range(chosen.rounds):
            seconds["OCRmyPDF"].append(ocrmypdf([whole], None)[0])
            for name, client in clients.items():
                before = cpu_seconds(local)
                seconds[name].append(run_jobs(client, files, Options(skip_review=True), scratch / "out")[0])
                cpu[name] = {
                    each: round(1000 * used / pages) for each, used in (cpu_seconds(local) - before).most_common()
                }
    return {
        name: {
            "pages_per_s": round(pages / median(taken), 2),
            "times_ocrmypdf": round(median(a / b for a, b in zip(seconds["OCRmyPDF"], taken, strict=True)), 2),
            "cpu_ms_per_page": cpu.get(name),
        }
        for name, taken in seconds.items()
    }
