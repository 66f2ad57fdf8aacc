"""The auditor's question: what became of this file? The server only finds the jobs; the answer is verified here."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paperseal.client import Client
from paperseal.core.status.job import JobStatus
from paperseal.evidence.keys import Trust
from paperseal.evidence.verify import MANIFEST, NotVerified, Verified, verify_folder
from paperseal.evidence.witnesses import Witnesses


@dataclass
class Provenance:
    sha256: str
    deployment: str
    verified: list[Verified] = field(default_factory=list)
    open_jobs: list[JobStatus] = field(default_factory=list)
    children: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        jobs = [{"job_id": each.job.id, "erased": each.job.erased, "manifest": each.manifest} for each in self.verified]
        open_jobs = [{"job_id": each.job_id, "state": each.state} for each in self.open_jobs]
        return {"sha256": self.sha256, "deployment": self.deployment, "jobs": jobs, "open_jobs": open_jobs}

    def remarks(self) -> list[str]:
        """What the server says, and no evidence of these jobs can."""
        waiting = [f"Job {each.job_id} is {each.state}, and has no manifest yet." for each in self.open_jobs]
        return waiting + [f"The server says that {line}" for line in self.children]


def find_provenance(client: Client, sha256: str, trust: Trust, witnesses: Witnesses | None = None) -> Provenance:
    found = Provenance(sha256, trust.deployment)
    for status in reversed(list(client.jobs(sha256=sha256))):
        if status.manifest_sha256 is None:
            found.open_jobs.append(status)
            continue
        with tempfile.TemporaryDirectory() as folder:
            client.download(status, Path(folder), content=False)
            verified = verify_folder(Path(folder), trust, evidence_only=True, witnesses=witnesses)
        if all(subject["digest"]["sha256"] != sha256 for subject in verified.manifest["subject"]):
            raise NotVerified(
                "altered", MANIFEST, f"the server offered job {status.job_id}, which does not name the file"
            )
        found.verified.append(verified)
        found.children += [
            f"job {c.job_id} {c.relation} job {status.job_id}, and is {c.state}." for c in status.children
        ]
    return found
