"""What an audit found."""

from pydantic import BaseModel

from paperseal.evidence.keys import rfc3339


class Finding(BaseModel):
    code: str
    tenant: str | None
    # A partition and offset of the topic, or a line of an export.
    position: str
    message: str


class TenantReport(BaseModel):
    events: int = 0
    jobs: int = 0
    manifests: int = 0
    # Set only when a checkpoint that the auditor kept was matched.
    complete_through: int | None = None
    complete_as_of_ms: int | None = None
    # The longest stretch of the log that enough of the auditor's witnesses cosigned, and when each did.
    witnessed_through: int | None = None
    witnessed_ms: dict[str, int] = {}
    # Entries of the access log whose batches are signed for, and whether those batches were there to be checked.
    accesses: int = 0
    accesses_checked: bool = False


class Report(BaseModel):
    tenants: dict[str, TenantReport] = {}
    findings: list[Finding] = []
    findings_left_out: int = 0
    # Where a well-signed record of a later release ended the audit, and the remedy.
    too_new: str | None = None

    @property
    def passed(self) -> bool:
        return not self.findings and not self.too_new

    def lines(self) -> list[str]:
        lines = [
            f"FAULT {each.code}: tenant {each.tenant or '-'}, {each.position}: {each.message}" for each in self.findings
        ]
        if self.findings_left_out:
            lines.append(f"... and {self.findings_left_out} more faults")
        for name, tenant in sorted(self.tenants.items()):
            counts = f"{tenant.events} events, {tenant.jobs} jobs, {tenant.manifests} manifests"
            lines.append(f"Tenant {name}: {counts}; {self._completeness(name, tenant)}.")
            if all(each.tenant != name for each in self.findings):
                lines += [f"  {_witnessing(tenant)}.", f"  {_access_log(tenant)}."]
        if self.too_new:
            lines.append(f"The audit could not be finished (too_new). At {self.too_new}")
        if self.findings:
            lines.append(f"The audit FAILED with {len(self.findings) + self.findings_left_out} fault(s).")
        return [*lines, "The audit passed."] if self.passed else lines

    def _completeness(self, name: str, tenant: TenantReport) -> str:
        if tenant.complete_as_of_ms is not None:
            return f"complete through {tenant.complete_through} as of {rfc3339(tenant.complete_as_of_ms)}"
        if any(each.tenant == name for each in self.findings):
            return "not whole"
        if self.too_new:
            return "not read to its end"
        if tenant.witnessed_through is not None:
            return f"complete through {tenant.witnessed_through}, by its witnesses"
        return "completeness was not checked (pass --checkpoint with one that you kept)"


def _witnessing(tenant: TenantReport) -> str:
    if tenant.witnessed_through is None:
        rest = " beyond the checkpoint that you kept" if tenant.complete_through else ""
        return f"No witness was checked (see --witnesses), so the operator's word was taken{rest}"
    who = ", ".join(f"{name} at {rfc3339(time_ms)}" for name, time_ms in tenant.witnessed_ms.items())
    later = tenant.events - tenant.witnessed_through
    rest = f". For the {later} since then, the operator's word was taken" if later else ""
    return f"The first {tenant.witnessed_through} events were witnessed by {who}{rest}"


def _access_log(tenant: TenantReport) -> str:
    if not tenant.accesses:
        return "No entry of the access log is signed for yet"
    if tenant.accesses_checked:
        return f"The access log's {tenant.accesses} signed entries are all there, unchanged"
    return (
        f"The access log's {tenant.accesses} signed entries were NOT CHECKED: they were not at hand (see --access-log)"
    )
