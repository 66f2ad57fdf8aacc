"""Scores the fields of registered forms against a folder's truth.json, for check_corpus.py."""

import json
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def folded(text: str) -> str:
    """Letters and digits alone, without case or accents, and with I and l as one."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", text).casefold())).replace("l", "i")


def copies_in(job: Json | None) -> list[Json]:
    file = Path(job["dir"], "output-1.fields.json") if job and job["state"] == "published" else None
    return json.loads(file.read_text(encoding="utf-8"))["forms"] if file and file.exists() else []


class FieldScores:
    def __init__(self) -> None:
        self._counts = Counter[tuple[str, str]]()

    def add(self, form: Json, job: Json | None) -> tuple[list[str], list[str]]:
        """Returns what is wrong and was not doubted, and what is wrong but was."""
        copies = copies_in(job)
        faults = [] if [copy["form"] for copy in copies] == [form["form"]] else ["not recognised as one copy"]
        read, caught = copies[0]["fields"] if not faults else {}, []
        for name, truth in form["fields"].items():
            found = read.get(name, {"value": None, "doubtful": True})
            is_text = isinstance(truth, str) and truth not in ("", "Yes", "No")
            kind = form["writing"] if is_text else "other"
            value = found["value"]
            right = folded(value) == folded(truth) if is_text and isinstance(value, str) else value == truth
            self._counts.update({(kind, "all"): 1, (kind, "right"): right, (kind, "doubted"): found["doubtful"]})
            self._counts[kind, "unnoticed"] += not right and not found["doubtful"]
            if not right and read:
                (caught if found["doubtful"] else faults).append(f"{name}: {value!r}, not {truth!r}")
        if job and job["state"] == "published":
            text = folded(Path(job["dir"], "output-1.txt").read_text(encoding="utf-8"))
            faults += [f"missing: {phrase}" for phrase in form.get("words", ()) if folded(phrase) not in text]
            faults += [f"present: {phrase}" for phrase in form.get("absent", ()) if folded(phrase) in text]
        return faults, caught

    def lines(self) -> list[str]:
        lines, counts = [], self._counts
        for kind, title in {
            "typed": "typed values",
            "hand": "handwritten values",
            "other": "boxes, signatures and empty fields",
        }.items():
            if total := counts[kind, "all"]:
                right, doubted = counts[kind, "right"], counts[kind, "doubted"]
                lines.append(
                    f"{title}: {right} of {total} right ({right / total:.1%}), "
                    f"{doubted} doubted ({doubted / total:.1%})"
                )
        unnoticed, total = (sum(n for (_, what), n in counts.items() if what == each) for each in ("unnoticed", "all"))
        return [*lines, f"wrong and not doubted: {unnoticed} of {total} fields"]
