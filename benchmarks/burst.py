"""`paperseal loadtest burst`: on the scans, on the filled forms, and on those with their blanks registered."""

import json

from benchmarks.running import deployment


def measure(chosen, scratch):
    blanks = sorted(chosen.forms.glob("blanks/*.pdf"))
    cases = {"scans": (chosen.corpus, []), "forms": (chosen.forms, []), "forms, registered": (chosen.forms, blanks)}
    with deployment(scratch) as local:
        return {name: burst(local, *case, scratch / name) for name, case in cases.items()}


def burst(local, corpus, blanks, out):
    sender, other = clients = [local.client(local.add_tenant(allow_skip_review=True)) for _ in range(2)]
    for client in clients:
        for blank in blanks:
            client.add_form(blank.stem, blank)
    remote = {"PAPERSEAL_URL": local.url, "PAPERSEAL_TOKEN": sender.token, "PAPERSEAL_BACKLOG_TOKEN": other.token}
    result = local.cli("loadtest", "burst", "--corpus", corpus, "--out", out, **remote)
    assert result.returncode == 0, result.stderr
    (report,) = json.loads((out / "report.json").read_text())
    return {name: report[name] for name in ("states", "backlog_pages_done", "segments")}
