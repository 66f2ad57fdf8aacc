"""One job of 100 pages and one of 1,000, each on a new deployment."""

import pymupdf

from benchmarks.running import deployment, peak_megabytes, run_jobs
from paperseal.core.options import Options
from paperseal.documents.specimens import scan


def measure(_chosen, scratch):
    (scratch / "100.pdf").write_bytes(scan(100, seed=1))
    with pymupdf.open() as pdf:
        # Opened afresh each time, so that no two pages share an image.
        for _ in range(10):
            pdf.insert_pdf(pymupdf.open(scratch / "100.pdf"))
        pdf.save(scratch / "1000.pdf")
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
