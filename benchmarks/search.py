"""Searches through the API among 100,000 pages, and how soon a job is found.

The pages are made up, and are written to the index by its own code under real jobs, as reading them would take hours.
"""

import multiprocessing
import random
import time
from collections import defaultdict
from functools import cache
from itertools import accumulate
from statistics import quantiles

from benchmarks.running import deployment, run_jobs
from paperseal.core.options import Options
from paperseal.core.search.blinding import Blinder
from paperseal.core.search.entries import page_entries
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.infra.runtime.home import cores
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.search.index import Index
from paperseal.infra.search.sealing import sealed
from paperseal.infra.search.writing import Sealed, writing
from paperseal.infra.storage.content import ContentStore
from tests.harness import digital_pdf

JOBS, PAGES_A_JOB, WORDS_A_PAGE, QUERIES = 200, 500, 200, 40


@cache
def vocabulary():
    """Common words, and then made-up ones, whose use falls off as in a language."""
    chance = random.Random(0)
    syllables = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
    words = sorted(COMMON_WORDS) + ["".join(chance.choices(syllables, k=chance.randint(3, 4))) for _ in range(50_000)]
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def page(number):
    """Its text, and the pupil and the id that it names."""
    chance, (words, weights) = random.Random(number), vocabulary()
    pupil, pupils_id = " ".join(chance.sample(words[-20_000:], 2)).title(), str(chance.randrange(10**6, 10**7))
    return (
        f"{pupil} {pupils_id}\n" + " ".join(chance.choices(words, cum_weights=weights, k=WORDS_A_PAGE)),
        pupil,
        pupils_id,
    )


def rows_of(arguments):
    settings, job, first = arguments
    store, text = ContentStore(settings), "\f".join(page(first + each)[0] for each in range(PAGES_A_JOB))
    blinder, key = Blinder(store.naming, "local"), store.of("local", job).key("outputs")
    return job, [Sealed(blinder.tokens_of(entry), sealed(entry, key)) for entry in page_entries(1, text, None)]


def queries(chance):
    text, pupil, pupils_id = page(chance.randrange(JOBS * PAGES_A_JOB))
    surname, words = pupil.split()[1], text.split()
    return {
        "name": pupil,
        "misread name": f"{surname[:3]}x{surname[4:]}",
        "id": pupils_id,
        "beginning": f"{surname[:4]}*",
        "phrase": f'"{" ".join(words[10:13])}"',
        "common words": " ".join(chance.sample(vocabulary()[0][:20], 2)),
    }


def measure(_chosen, scratch):
    with deployment(scratch) as local, local.client() as client:
        run_jobs(client, [digital_pdf(scratch / "letter.pdf")] * JOBS, Options(), scratch / "out")
        jobs = [(local.settings, hit.job_id, at * PAGES_A_JOB) for at, hit in enumerate(client.search("referral"))]
        index = Index(local.settings.database_url)
        with multiprocessing.get_context("spawn").Pool(cores()) as pool:
            for job, rows in pool.imap(rows_of, jobs):
                with writing(index) as change:
                    change.add("local", job, "made up", now_ms(), rows)
        times, chance = defaultdict(list), random.Random(1)
        for _ in range(QUERIES):
            for kind, text in queries(chance).items():
                started = time.perf_counter()
                assert client.request("POST", "/v1/search", json={"text": text}).json()["hits"], text
                times[kind].append(time.perf_counter() - started)
        times["all"] = [each for taken in times.values() for each in taken]
        for number in range(20):
            client.wait(client.submit(digital_pdf(scratch / "new.pdf", f"Arrival {number + 10**8}")))
            started = time.perf_counter()
            assert list(client.search(str(number + 10**8)))
            times["until a new job is found"].append(time.perf_counter() - started)
        megabytes = sum(file.stat().st_size for file in (local.home / "views").glob("search.db*")) >> 20
    cuts = {kind: quantiles(taken, n=20, method="inclusive") for kind, taken in times.items()}
    figures = {kind: {"p50_ms": round(1000 * each[9]), "p95_ms": round(1000 * each[18])} for kind, each in cuts.items()}
    return figures | {"pages": len(jobs) * PAGES_A_JOB, "index_megabytes": megabytes}
