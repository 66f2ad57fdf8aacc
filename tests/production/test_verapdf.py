"""veraPDF, the reference validator, on our PDF/A outputs."""

import json
import subprocess
from pathlib import Path

from tests.pdfa_samples import AFRESH, KEPT, outputs_of


def broken_rules(files):
    """By each file's name."""
    report = subprocess.run(["verapdf", "--flavour", "2b", "--format", "json", *files], capture_output=True).stdout
    return {
        Path(job["itemDetails"]["name"]).name: [
            f"{rule['clause']}-{rule['testNumber']}" for rule in job["validationResult"][0]["details"]["ruleSummaries"]
        ]
        for job in json.loads(report)["report"]["jobs"]
    }


def test_every_sample_conforms_and_a_plain_output_does_not(tmp_path):
    plain, archival = zip(*(outputs_of(name, tmp_path) for name in KEPT | AFRESH), strict=True)
    found = broken_rules([plain[0], *archival])
    assert found.pop(plain[0].name)
    assert found == {file.name: [] for file in archival}
