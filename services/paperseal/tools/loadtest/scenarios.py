"""What each scenario sends, and when."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import pymupdf

from paperseal.core.options import Options
from paperseal.core.pages import Profile
from paperseal.documents.forms.specimen import blank_form, filled_form
from paperseal.documents.specimens import scan
from paperseal.tools.loadtest.correspondence import chat_export, mail_with, word_letter

DISTINCT_PAGES = 24
BURST_JOBS, BURST_SECONDS = 240, 180
BACKLOG_PAGES = 1000


@dataclass(frozen=True)
class Order:
    at_s: float
    files: tuple[Path, ...]
    options: Options
    # What the report calls it, in a scenario of several kinds.
    kind: str = ""


@dataclass(frozen=True)
class Scenario:
    orders: list[Order]
    # Another tenant's work, all of it waiting before the first order is sent.
    backlog: Sequence[Order] = ()
    # The blank of a form that is registered while the scenario plays.
    blank: Path | None = None


class SampleDocuments:
    """Makes the documents. Pages recur, but every job has its own key, so each is read afresh."""

    def __init__(self, folder: Path, *, profile: Profile, scale: float, corpus: Path | None) -> None:
        self._folder, self._corpus, self._scale = folder, corpus, scale
        self._random = random.Random(0)
        self._made = 0
        # Real scans include poor ones, and a job that waits for a person has no time to publication.
        self.options = Options(profile=profile, skip_review=corpus is not None)

    @cached_property
    def _pages(self) -> list[pymupdf.Document]:
        if self._corpus:
            return [pymupdf.open(path) for path in sorted(self._corpus.glob("*.pdf"))]
        return [pymupdf.open(stream=scan(1, seed=seed)) for seed in range(DISTINCT_PAGES)]

    def scaled(self, count: int) -> int:
        return max(1, round(count * self._scale))

    def arrivals(self, count: int, seconds: float, *, at_least: int = 1) -> list[float]:
        """One in each equal share of the time, at a random moment in it."""
        numbers = range(max(at_least, self.scaled(count)))
        return [(number + self._random.random()) * seconds / count for number in numbers]

    def keep(self, data: bytes, suffix: str = "") -> Path:
        self._made += 1
        (path := self._folder / f"document-{self._made}{suffix}").write_bytes(data)
        return path

    def scanned(self, pages: int) -> Path:
        with pymupdf.open() as pdf:
            for source in self._random.choices(self._pages, k=pages):
                pdf.insert_pdf(source, to_page=0)
            return self.keep(pdf.tobytes())

    def photo(self) -> Path:
        return self.keep(self._random.choice(self._pages)[0].get_pixmap(dpi=200).tobytes("jpeg"))

    def digital(self, *texts: str, top: float = 72) -> Path:
        """A page for each text."""
        with pymupdf.open() as pdf:
            for text in texts or ["Cover letter for a referral packet"]:
                pdf.new_page().insert_text((72, top), text)
            return self.keep(pdf.tobytes())

    def joined(self, *files: bytes) -> Path:
        with pymupdf.open() as pdf:
            for data in files:
                pdf.insert_pdf(pymupdf.open(stream=data))
            return self.keep(pdf.tobytes())

    def split(self, plan: str) -> Options:
        return self.options.model_copy(update={"split": plan})


def burst(samples: SampleDocuments) -> Scenario:
    """The start of a school day, while another district works through one long file and many short ones."""
    half = samples.scaled(BACKLOG_PAGES // 2)
    backlog = [samples.scanned(half), *(samples.scanned(2) for _ in range(half // 2))]
    return Scenario(
        [Order(at_s, (samples.scanned(2),), samples.options) for at_s in samples.arrivals(BURST_JOBS, BURST_SECONDS)],
        [Order(0, (file,), samples.options) for file in backlog],
    )


def doubtful(samples: SampleDocuments) -> Scenario:
    """A bad scanner: a run of pages that go to review."""
    poor = [samples.keep(scan(1, seed=seed, quality="poor")) for seed in range(samples.scaled(10))]
    options = samples.options.model_copy(update={"skip_review": False})
    return Scenario([Order(at_s, (poor[n % len(poor)],), options) for n, at_s in enumerate(samples.arrivals(40, 30))])


def mixed(samples: SampleDocuments) -> Scenario:
    """Every kind of file and of split, and files that are broken or incomplete. Each is sent at any scale."""
    usual, letter = samples.options, word_letter()
    mail = mail_with([("scan.pdf", samples.scanned(1).read_bytes()), ("letter.docx", letter)])
    exports = {suffix: samples.keep(chat_export(suffix, 100), suffix) for suffix in (".txt", ".csv", ".json", ".html")}
    fax = samples.digital(*(f"10/05/2026 09:14 FAX 555-0177 P.00{page}/003" for page in (1, 3)), top=24)
    kinds: dict[str, tuple[tuple[Path, ...], Options]] = {
        "merge": ((samples.digital(), samples.scanned(2), samples.photo()), usual),
        "split by count": ((samples.scanned(6),), samples.split("every:2")),
        "photo": ((samples.photo(),), usual),
        "digital letter": ((samples.digital(),), usual),
        "broken file": ((samples.keep(b"<html>Please sign in</html>", ".pdf"),), usual),
        "chat exports": (tuple(exports.values()), usual),
        "Word letter": ((samples.keep(letter, ".docx"),), usual),
        "e-mail split by bookmark": ((samples.keep(mail, ".eml"),), samples.split("bookmark")),
        "split by phrase": (
            (samples.digital(*["Referral request", "Notes"] * 2),),
            samples.split("text:Referral request"),
        ),
        "split by form": ((samples.joined(filled_form(seed=1), filled_form(seed=2)),), samples.split("form")),
        "incomplete fax": ((fax,), usual.model_copy(update={"skip_review": False})),
    }
    times = samples.arrivals(40, 45, at_least=len(kinds))
    orders = [Order(at_s, *kinds[kind], kind) for at_s, kind in zip(times, cycle(kinds), strict=False)]
    return Scenario(orders, blank=samples.keep(blank_form()))


SCENARIOS: dict[str, Callable[[SampleDocuments], Scenario]] = {"burst": burst, "doubtful": doubtful, "mixed": mixed}
