#!/usr/bin/env python3
"""Runs a folder of documents through `paperseal process`, and checks the outputs with Poppler.

What the folder holds decides the check:
  cases.json with "outcome"   each file's outcome, pages, words, blank pages and word positions
  cases.json with "phrases"   that no file is published with a phrase missing, and that those marked "no" are published
  truth.json                  that no filled form is published with a value wrong or missing
  NAME.gt.txt and NAME.pdf    word F1, and how many pages would need no review

With --blanks, each PDF of that folder is first registered as a form, with NAME.toml from --fields if there is one. The
fields are then scored against truth.json. In a folder without one, no page may be taken for any of those forms.
"""

import argparse
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from corpus_fields import FieldScores, copies_in, folded

Json = dict[str, Any]
# From files and the options of `process` to each file's job, by the file's name.
Run = Callable[[list[Path], list[str]], dict[str, Json]]

TEST_MODELS = Path(__file__).parents[1] / ".venv" / "models"

STATES = {"published": "published", "review": "needs_review", "rejected": "rejected"}
# Of the page. Expected boxes hug the ink, and a text layer's are as high as the line.
BOX_TOLERANCE = 0.012


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--profile", choices=["fast", "standard"], default="standard")
    parser.add_argument("--no-models", action="store_true", help="read with Tesseract alone")
    parser.add_argument("--library", action="store_true", help="read in this process, with no deployment")
    parser.add_argument("--blanks", type=Path, metavar="FOLDER")
    parser.add_argument("--fields", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.blanks and arguments.library:
        parser.error("forms are registered with a deployment, so leave --library out")
    if arguments.no_models:
        os.environ["PAPERSEAL_MODELS"] = "none"
    elif TEST_MODELS.is_dir():
        os.environ.setdefault("PAPERSEAL_MODELS", str(TEST_MODELS))
    folder = arguments.folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        run = partial(through_library if arguments.library else through_system, Path(scratch), arguments.profile)
        if arguments.blanks:
            register(Path(scratch), arguments.blanks, arguments.fields)
            passed = check_fields(folder, run) if (folder / "truth.json").exists() else check_no_match(folder, run)
        elif (folder / "truth.json").exists():
            passed = check_forms(folder, listed(folder / "truth.json"), run)
        elif not (folder / "cases.json").exists():
            passed = score_scans(folder, run)
        elif "phrases" in (cases := listed(folder / "cases.json"))[0]:
            passed = check_losses(
                folder, cases, run, must_publish=arguments.profile == "standard" and not arguments.no_models
            )
        else:
            passed = check_cases(folder, cases, run)
    return 0 if passed else 1


def listed(file: Path) -> list[Json]:
    return list(json.loads(file.read_text(encoding="utf-8")))


def paperseal(scratch: Path, *arguments: object) -> str:
    program = shutil.which("paperseal", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if program is None:
        sys.exit("paperseal is not installed. Run this script with the project's Python.")
    home = {} if os.environ.get("PAPERSEAL_URL") else {"PAPERSEAL_HOME": str(scratch / "home")}
    command = [program, *map(str, arguments)]
    # Its status is not 0 when a job is refused, which some cases expect.
    return subprocess.run(command, env=os.environ | home, stdout=subprocess.PIPE, text=True, check=False).stdout


def through_system(scratch: Path, profile: str, files: list[Path], options: list[str]) -> dict[str, Json]:
    out = tempfile.mkdtemp(dir=scratch)
    printed = paperseal(scratch, "process", *files, "--out", out, "--json", "--profile", profile, *options)
    return {Path(job["file"]).name: job for job in map(json.loads, printed.splitlines())}


def through_library(scratch: Path, profile: Any, files: list[Path], options: list[str]) -> dict[str, Json]:
    """For trials. It stands in for the gate with the rule that any doubt, or no text at all, means review."""
    from paperseal.core.policy import TenantPolicy
    from paperseal.core.reasons import Failure
    from paperseal.documents.inputs.inspection import inspect
    from paperseal.documents.output.assembly import SourcePage, assemble
    from paperseal.documents.reading.reader import Reader

    models, policy = os.environ.get("PAPERSEAL_MODELS", "none"), TenantPolicy()
    reader = Reader(models=None if models == "none" else Path(models))
    languages = tuple(options[options.index("--lang") + 1].split("+")) if "--lang" in options else ("eng",)
    read = partial(reader.read, profile=profile, languages=languages, ocr=True, find_separators=False)
    jobs: dict[str, Json] = {}
    for file in files:
        try:
            count = inspect(file, max_pages=policy.max_pages, max_pixels=policy.max_pixels).pages
            pages = [read(file, index, max_pixels=policy.max_pixels) for index in range(count)]
        except Failure as failure:
            jobs[file.name] = {"state": "rejected", "reason": failure.reason, "pages": None}
            continue
        pdf = Path(tempfile.mkdtemp(dir=scratch), "output-1.pdf")
        sources = [SourcePage(file, index, page, None) for index, page in enumerate(pages)]
        assemble(sources, pdf=pdf, text=pdf.with_suffix(".txt"), words=pdf.with_suffix(".words.json"))
        job: Json = {"state": "published", "reason": None, "pages": count, "dir": pdf.parent}
        stops = not any(page.words for page in pages) or (has_doubts(job) and "--no-review" not in options)
        jobs[file.name] = job | {"state": "needs_review", "reason": "doubt"} if stops else job
    return jobs


def has_doubts(job: Json) -> bool:
    pages = json.loads(Path(job["dir"], "output-1.words.json").read_text(encoding="utf-8"))["pages"]
    return any(page["unread_regions"] or any(word["doubtful"] for word in page["words"]) for page in pages)


def register(scratch: Path, blanks: Path, fields: Path | None) -> None:
    for blank in sorted(blanks.glob("*.pdf")):
        rules = fields and fields / f"{blank.stem}.toml"
        if not paperseal(
            scratch, "forms", "add", blank.stem, blank, *(["--fields", rules] if rules and rules.exists() else [])
        ):
            sys.exit(f"{blank} could not be registered.")


def check_fields(folder: Path, run: Run) -> bool:
    forms, scores, passed = listed(folder / "truth.json"), FieldScores(), True
    jobs = run([folder / form["file"] for form in forms], ["--no-review"])
    for form in forms:
        found, doubted = scores.add(form, jobs.get(form["file"]))
        report(form["file"], jobs.get(form["file"]), found)
        print("".join(f"         doubted, and wrong: {each}\n" for each in doubted), end="")
        passed &= not found
    print("\n".join(scores.lines()))
    return passed


def check_no_match(folder: Path, run: Run) -> bool:
    files = sorted(folder.glob("*.pdf"))
    jobs, right = run(files, ["--no-review"]), 0
    for file in files:
        job = jobs.get(file.name)
        found = [f"taken for {copy['form']}" for copy in copies_in(job)]
        found += [] if job and job["state"] == "published" else unpublished(job, may_wait=False)
        report(file.name, job, found)
        right += not found
    print(f"{right} of {len(files)} matched no form")
    return right == len(files)


def report(file: str, job: Json | None, found: list[str]) -> None:
    print(f"{'WRONG' if found else 'ok':5}  {file}  {job['state'] if job else ''}  {'; '.join(found)}".rstrip())


def unpublished(job: Json | None, *, may_wait: bool) -> list[str]:
    if job is None:
        return ["no job was reported"]
    return [] if may_wait and job["state"] == "needs_review" else [f"not published: {job['reason']}"]


def check_losses(folder: Path, cases: list[Json], run: Run, *, must_publish: bool) -> bool:
    jobs, outcomes = run([folder / case["file"] for case in cases], []), Counter[str]()
    for case in cases:
        job = jobs.get(case["file"])
        if job and job["state"] == "published":
            text = spaced(Path(job["dir"], "output-1.txt").read_text(encoding="utf-8"))
            found = [f"missing: {phrase}" for phrase in case["phrases"] if spaced(phrase) not in text]
            found += [f"present: {phrase}" for phrase in case.get("absent", ()) if spaced(phrase) in text]
            outcomes["published wrong" if found else "published right"] += 1
        else:
            found = unpublished(job, may_wait=case["review"] == "allowed" or not must_publish)
            outcomes["held but should be published" if found else "held for review"] += 1
        report(case["file"], job, found)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    return outcomes.keys() <= {"published right", "held for review"}


def check_forms(folder: Path, forms: list[Json], run: Run) -> bool:
    jobs, published, wrong = run([folder / form["file"] for form in forms], []), Counter[str](), 0
    for form in forms:
        job = jobs.get(form["file"])
        if job and job["state"] == "published":
            found = list(lost_values(form, Path(job["dir"], "output-1.txt").read_text(encoding="utf-8")))
            published[form["writing"]] += 1
        else:
            found = unpublished(job, may_wait=True)
        report(form["file"], job, found)
        wrong += bool(found)
    for writing, count in Counter(form["writing"] for form in forms).items():
        print(f"{writing}: {published[writing]} of {count} published without review")
    print(f"{wrong} of {len(forms)} wrong")
    return not wrong


def lost_values(form: Json, text: str) -> Iterator[str]:
    """With no form registered a value has no field, so it must only be in the text as often as it is on the form."""
    fields = [value for name, value in form["fields"].items() if "signature" not in name]
    ticks = [value for value in fields if value is True or value in ("Yes", "No")]
    values = Counter(value for value in fields if value and value not in ticks) + Counter(form.get("words", ()))
    yield from (f"missing: {value}" for value, times in values.items() if folded(text).count(folded(value)) < times)
    yield from (f"present: {phrase}" for phrase in form.get("absent", ()) if folded(phrase) in folded(text))
    if (found := len(re.findall(r"☒|(?<!\S)X(?!\S)", text))) != len(ticks):
        yield f"{found} ticks, not {len(ticks)}"


def check_cases(folder: Path, cases: list[Json], run: Run) -> bool:
    by_language: dict[str, list[Path]] = {}
    for case in cases:
        by_language.setdefault("+".join(case.get("languages", ())), []).append(folder / case["file"])
    jobs: dict[str, Json] = {}
    for languages, files in by_language.items():
        jobs |= run(files, ["--lang", languages] if languages else [])
    right = 0
    for case in cases:
        job = jobs.get(Path(case["file"]).name)
        found = list(faults(case, job))
        report(case["file"], job, found)
        right += not found
    print(f"{right} of {len(cases)} right")
    return right == len(cases)


def faults(case: Json, job: Json | None) -> Iterator[str]:
    if job is None:
        yield "no job was reported"
        return
    if job["state"] != STATES[case["outcome"]]:
        yield f"{job['state']} ({job['reason']}), not {case['outcome']}"
        return
    if "pages" in case and job["pages"] != case["pages"]:
        yield f"{job['pages']} pages, not {case['pages']}"
    if job["state"] != "published":
        if not job["reason"]:
            yield "no reason was given"
        return
    pdf = Path(job["dir"], "output-1.pdf")
    text = pdftotext(pdf)
    if (pages := text.count("\f")) != case["pages"]:
        yield f"the PDF has {pages} pages"
    found = words(text)
    if missing := [word for word in case["words"] if not words(word) <= found]:
        yield f"not found: {', '.join(missing)}"
    described = json.loads(pdf.with_suffix(".words.json").read_text(encoding="utf-8"))["pages"]
    if (blank := [page["number"] for page in described if page["blank"]]) != case.get("blank_pages", []):
        yield f"blank pages: {blank}"
    for word, expected in case.get("word_boxes", {}).items():
        errors = (max(abs(a - b) for a, b in zip(box, expected, strict=True)) for box in boxes(pdf, word))
        if min(errors, default=1) > BOX_TOLERANCE:
            yield f"misplaced: {word}"


def boxes(pdf: Path, word: str) -> Iterator[list[float]]:
    """Where the first page has a word, as fractions of the page as displayed."""
    listing = pdftotext(pdf, "-bbox", "-cropbox", "-l", "1")
    details = subprocess.run(["pdfinfo", pdf], capture_output=True, text=True, errors="replace", check=True).stdout
    # The listing gives the words as displayed, but the page's size before its rotation.
    size = [float(side) for side in re.findall(r"Page size: +([\d.]+) x ([\d.]+)", details)[0]]
    if re.search(r"Page rot: +(90|270)", details):
        size.reverse()
    for *box, text in re.findall(r'<word xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>', listing):
        if words(word) <= words(html.unescape(text)):
            yield [float(value) / side for value, side in zip(box, size * 2, strict=True)]


def score_scans(folder: Path, run: Run) -> bool:
    truths = {folder / f"{truth.name.removesuffix('.gt.txt')}.pdf": truth for truth in sorted(folder.glob("*.gt.txt"))}
    if not truths:
        sys.exit("The folder has no cases.json, truth.json or *.gt.txt files.")
    jobs = run(list(truths), ["--no-review"])
    matches, totals, files, sure, published = Counter[str](), Counter[str](), Counter[str](), Counter[str](), 0
    for scan, truth in truths.items():
        job, found = jobs.get(scan.name), Counter[str]()
        group = "forms" if scan.name.startswith("form_") else "clean"
        if job and job["state"] == "published":
            found = words(pdftotext(Path(job["dir"], "output-1.pdf")))
            published += 1
            sure[group] += not has_doubts(job)
        else:
            report(scan.name, job, unpublished(job, may_wait=False))
        expected = words(truth.read_text(encoding="utf-8"))
        files[group] += 1
        matches[group] += (found & expected).total()
        totals[group] += found.total() + expected.total()
    for group, total in totals.items():
        print(
            f"{group}: word F1 {2 * matches[group] / max(total, 1):.3f}, {sure[group]} of {files[group]} with no doubt"
        )
    print(f"{published} of {len(truths)} published")
    return published == len(truths)


def spaced(text: str) -> str:
    """Its words between single spaces, so that a phrase matches only whole ones."""
    return " " + " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())) + " "


def words(text: str) -> Counter[str]:
    return Counter(spaced(text).split())


def pdftotext(pdf: Path, *options: str) -> str:
    return subprocess.run(["pdftotext", *options, pdf, "-"], capture_output=True, encoding="utf-8", check=True).stdout


if __name__ == "__main__":
    sys.exit(main())
