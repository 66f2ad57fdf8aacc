"""The whole pipeline beside OCRmyPDF, faster-paddle and our bare engine, in turn and on the same cores."""

import resource
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import pymupdf

from benchmarks.bare import bare_engine
from benchmarks.peer import pictures_of, warm_peer
from benchmarks.plot import bar_chart
from benchmarks.running import cpu_seconds, deployment, models_folder, peak_megabytes, run_jobs
from paperseal.core.options import Options
from paperseal.infra.runtime.home import cores
from scripts.check_corpus import pdftotext, words

PROFILES = ("fast", "standard")


def measure(chosen, scratch):
    truths = sorted(chosen.corpus.glob("*.gt.txt"))
    shapes = {"one PDF": packed(truths, len(truths), scratch), "two-page jobs": packed(truths, 2, scratch)}
    seconds, scores, cpu = defaultdict(list), {}, defaultdict(Counter)
    models = models_folder(scratch)
    pictures = pictures_of(shapes["one PDF"], scratch)
    with deployment(scratch) as local, bare_engine(models) as bare, local.client() as client, warm_peer("tiny") as peer:
        peer(pictures[:4])

        def ours(jobs, profile):
            return run_jobs(client, jobs, Options(profile=profile, skip_review=True), scratch / "out")

        # Both of ours are services that stay warm. OCRmyPDF's time includes its start-up, as it does for its users.
        for run in (ours, bare):
            run(dict(list(shapes["two-page jobs"].items())[4:10]), "standard")
        for number in range(chosen.rounds):
            for shape, jobs in shapes.items():
                tools = {"OCRmyPDF": (ocrmypdf, None)} | {profile: (ours, profile) for profile in PROFILES}
                tools |= {f"bare {profile}": (bare, profile) for profile in PROFILES if len(jobs) > 1}
                for tool, (run, profile) in tools.items():
                    before = cpu_seconds(local) + Counter(ocrmypdf=children_cpu_seconds())
                    taken, pdfs = run(jobs, profile)
                    if run is not bare:
                        cpu[f"{tool}, {shape}"] += (
                            cpu_seconds(local) + Counter(ocrmypdf=children_cpu_seconds()) - before
                        )
                    seconds[tool, shape].append(taken)
                    scores[tool, shape] = word_f1(
                        [page for pdf in pdfs for page in pdftotext(pdf).split("\f")[:-1]], truths
                    )
                    print(f"round {number + 1}: {tool}, {shape}: {taken:.1f} s", file=sys.stderr)
            taken, texts = peer(pictures)
            seconds["faster-paddle", "one PDF"].append(taken)
            scores["faster-paddle", "one PDF"] = word_f1(texts, truths)
        peaks = peak_megabytes(local) | {"ocrmypdf": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024}

    def ratio(other, own):
        return round(median(a / b for a, b in zip(seconds[other], seconds[own], strict=True)), 2)

    table = {}
    for tool, shape in seconds:
        row = {"pages_per_s": round(len(truths) / median(seconds[tool, shape]), 2), "word_f1": scores[tool, shape]}
        row["times_ocrmypdf"] = ratio(("OCRmyPDF", shape), (tool, shape))
        if (f"bare {tool}", shape) in seconds:
            row["share_of_bare"] = ratio((f"bare {tool}", shape), (tool, shape))
        table[f"{tool}, {shape}"] = row
    (chosen.out / "speed.svg").write_text(bar_chart({name: row["pages_per_s"] for name, row in table.items()}))
    pages = len(truths) * chosen.rounds
    cpu_ms = {run: {name: round(used * 1000 / pages) for name, used in each.most_common()} for run, each in cpu.items()}
    return {"table": table, "cpu_ms_per_page": cpu_ms, "peak_megabytes": peaks}


def packed(truths, size, scratch):
    """The corpus's pages as PDFs of `size` pages: each file, and how many pages it has."""
    jobs = {}
    for start in range(0, len(truths), size):
        with pymupdf.open() as pdf:
            for truth in truths[start : start + size]:
                pdf.insert_pdf(pymupdf.open(truth.with_name(truth.name.replace(".gt.txt", ".pdf"))))
            pdf.save(file := scratch / f"{size}-{start}.pdf")
            jobs[file] = len(pdf)
    return jobs


def ocrmypdf(jobs, _profile):
    """With its fast flags, and as many calls at once as there are cores."""

    def call(file):
        flags = ["--quiet", "--output-type", "pdf", "--optimize", "0", "--jobs", str(cores())]
        subprocess.run(["ocrmypdf", *flags, file, made := file.with_suffix(".rival.pdf")], check=True)
        return made

    started = time.perf_counter()
    with ThreadPoolExecutor(cores()) as pool:
        pdfs = list(pool.map(call, jobs))
    return time.perf_counter() - started, pdfs


def children_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def word_f1(pages, truths):
    matches, totals = Counter(), Counter()
    for page, truth in zip(pages, truths, strict=True):
        found, expected = words(page), words(truth.read_text(encoding="utf-8"))
        group = "forms" if truth.name.startswith("form_") else "clean"
        matches[group] += (found & expected).total()
        totals[group] += found.total() + expected.total()
    return {group: round(2 * matches[group] / total, 3) for group, total in totals.items()}
