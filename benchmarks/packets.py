"""An e-mail with attachments and a long chat export, each at two sizes, through a running deployment."""

from statistics import median

from benchmarks.running import cpu_seconds, deployment, run_jobs
from paperseal.core.options import Options
from paperseal.documents.specimens import scan
from paperseal.tools.loadtest.correspondence import chat_export, mail_with, word_letter


def mail(pairs):
    """With so many scans, and as many Word letters."""
    letter = word_letter()
    return mail_with(each for n in range(pairs) for each in [(f"{n}.pdf", scan(1, seed=n)), (f"{n}.docx", letter)])


def measure(chosen, scratch):
    files = {
        "mail_by_attachments": (".eml", {2 * pairs: mail(pairs) for pairs in (1, 10)}),
        "export_by_messages": (".json", {count: chat_export(".json", count) for count in (500, 5000)}),
    }
    figures = {}
    with deployment(scratch) as local, local.client() as client:

        def timed(file):
            before = cpu_seconds(local)
            seconds, _ = run_jobs(client, [file], Options(skip_review=True), scratch / "out")
            return seconds, (cpu_seconds(local) - before).total()

        for name, (suffix, sizes) in files.items():
            figures[name] = {}
            for size, data in sizes.items():
                (file := scratch / f"{size}{suffix}").write_bytes(data)
                if size == min(sizes):
                    timed(file)  # Loads the parsers.
                seconds, cpu = map(median, zip(*(timed(file) for _ in range(chosen.rounds)), strict=True))
                figures[name][size] = {"seconds": round(seconds, 2), "cpu_s": round(cpu, 2)}
            small, large = (figures[name][size]["cpu_s"] for size in sizes)
            figures[name]["cpu_for_ten_times_the_size"] = round(large / small, 1)
    return figures
