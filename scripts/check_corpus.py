#!/usr/bin/env python3
"""Runs a folder of documents through `paperseal process`, and checks the outputs with Poppler.

A folder with cases.json is checked case by case. One with NAME.gt.txt beside each NAME.pdf is scored by word F1.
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
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

STATES = {"published": "published", "review": "needs_review", "rejected": "rejected"}
# Of the page. Expected boxes hug the ink, and a text layer's are as high as the line.
BOX_TOLERANCE = 0.012


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--profile", choices=["fast", "standard"])
    arguments = parser.parse_args()
    options = ["--profile", arguments.profile] if arguments.profile else []
    with tempfile.TemporaryDirectory() as scratch:
        check = check_cases if (arguments.folder / "cases.json").exists() else score_scans
        return 0 if check(arguments.folder.resolve(), Path(scratch), options) else 1


def process(files: list[Path], scratch: Path, options: list[str]) -> dict[str, Json]:
    """Each file's job, by the file's name."""
    program = shutil.which("paperseal", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if program is None:
        sys.exit("paperseal is not installed. Run this script with the project's Python.")
    home = {} if os.environ.get("PAPERSEAL_URL") else {"PAPERSEAL_HOME": str(scratch / "home")}
    command = [program, "process", *map(str, files), "--out", tempfile.mkdtemp(dir=scratch), "--json", *options]
    # Its status is not 0 when a job is refused, which some cases expect.
    printed = subprocess.run(command, env=os.environ | home, stdout=subprocess.PIPE, text=True, check=False).stdout
    return {Path(job["file"]).name: job for job in map(json.loads, printed.splitlines())}


def check_cases(folder: Path, scratch: Path, options: list[str]) -> bool:
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    by_language: dict[str, list[Path]] = {}
    for case in cases:
        by_language.setdefault("+".join(case.get("languages", ())), []).append(folder / case["file"])
    jobs: dict[str, Json] = {}
    for languages, files in by_language.items():
        jobs |= process(files, scratch, options + (["--lang", languages] if languages else []))
    right = 0
    for case in cases:
        found = list(faults(case, jobs.get(Path(case["file"]).name)))
        print(f"{'WRONG' if found else 'ok':5}  {case['file']}  {'; '.join(found)}".rstrip())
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
    listed = json.loads(pdf.with_suffix(".words.json").read_text(encoding="utf-8"))["pages"]
    if (blank := [page["number"] for page in listed if page["blank"]]) != case.get("blank_pages", []):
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


def score_scans(folder: Path, scratch: Path, options: list[str]) -> bool:
    truths = {folder / f"{truth.name.removesuffix('.gt.txt')}.pdf": truth for truth in sorted(folder.glob("*.gt.txt"))}
    if not truths:
        sys.exit("The folder has neither cases.json nor *.gt.txt files.")
    jobs = process(list(truths), scratch, [*options, "--no-review"])
    matches, totals, published = Counter[str](), Counter[str](), 0
    for scan, truth in truths.items():
        job, found = jobs.get(scan.name), Counter[str]()
        if job and job["state"] == "published":
            found = words(pdftotext(Path(job["dir"], "output-1.pdf")))
            published += 1
        else:
            print(f"WRONG  {scan.name}  {job['state'] if job else 'no job was reported'}")
        expected, group = (
            words(truth.read_text(encoding="utf-8")),
            "forms" if scan.name.startswith("form_") else "clean",
        )
        matches[group] += (found & expected).total()
        totals[group] += found.total() + expected.total()
    for group, total in totals.items():
        print(f"word F1, {group}: {2 * matches[group] / max(total, 1):.3f}")
    print(f"{published} of {len(truths)} published")
    return published == len(truths)


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def pdftotext(pdf: Path, *options: str) -> str:
    return subprocess.run(["pdftotext", *options, pdf, "-"], capture_output=True, encoding="utf-8", check=True).stdout


if __name__ == "__main__":
    sys.exit(main())
