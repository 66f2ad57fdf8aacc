"""One job of 100 pages and one of 1,000, each on a new deployment."""

import pymupdf

from benchmarks.running import deployment, peak_megabytes, run_jobs
from paperseal.core.options import Options


def measure(chosen, scratch):
    scans = sorted(chosen.corpus.glob("*.pdf"))
    for pages in (100, 1000):
        with pymupdf.open() as pdf:
            # The same hundred pages, once or ten times. Each is opened afresh, so that no two share an image.
            for number in range(pages):
                pdf.insert_pdf(pymupdf.open(scans[number % 100 * len(scans) // 100]))
            pdf.save(scratch / f"{pages}.pdf")
    per_page, peaks = {}, {}
    for pages in (100, 1000):
        with deployment(scratch) as local, local.client() as client:
            seconds, _ = run_jobs(client, [scratch / f"{pages}.pdf"], Options(skip_review=True), scratch / "out")
            per_page[pages], peaks[pages] = seconds / pages, peak_megabytes(local)
    return {
        "ms_per_page": {pages: round(seconds * 1000) for pages, seconds in per_page.items()},
        "time_ratio": round(per_page[1000] / per_page[100], 2),
        "peak_megabytes": {name: [peak, peaks[1000][name]] for name, peak in peaks[100].items()},
        "worst_memory_ratio": round(max(peaks[1000][name] / peak for name, peak in peaks[100].items()), 2),
    }
