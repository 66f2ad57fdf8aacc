"""The operator's rules for each tenant. A job keeps a copy of those that were in force when it arrived."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from paperseal.core.forms.definition import FormName
from paperseal.core.media import MediaType
from paperseal.core.pages import Confidence
from paperseal.core.record import Record, TenantId, added_setting

# Signed JSON holds integers up to 2**53, and some of these are multiplied into milliseconds.
Positive = Annotated[int, Field(gt=0, le=10**13)]
Days = Annotated[int, Field(ge=0, le=100_000)]


class Budgets(Record):
    """How long each segment of a job should take. A breach is reported; it decides nothing."""

    acknowledgement_ms: Positive = 100
    admission_ms: Positive = 500
    queue_wait_ms: Positive = 5_000
    processing_ms: Positive = 8_000
    validation_ms: Positive = 2_000
    publication_ms: Positive = 2_000
    delivery_ms: Positive = 1_000


class Retention(Record):
    """Days for which a closed job's content is kept. None keeps it until it is erased."""

    originals_days: Days | None = None
    results_days: Days | None = None
    outputs_days: Days | None = None
    # All content of a rejected or cancelled job.
    rejected_days: Days | None = 30


class TenantPolicy(Record):
    max_bytes: Positive = 500_000_000
    max_pages: Annotated[int, Field(gt=0, le=10_000)] = 3_000
    max_pixels: Positive = 120_000_000
    max_outputs: Positive = 1_000
    media_types: tuple[MediaType, ...] = MediaType.__args__  # type: ignore[attr-defined]
    require_consent: bool = False
    require_reference: bool = False
    require_malware_scan: bool = False

    review: Literal["doubtful", "all"] = "doubtful"
    review_below: Confidence | None = None
    review_sample_percent: Annotated[int, Field(ge=0, le=100)] = 0
    allow_skip_review: bool = False
    required_forms: Annotated[tuple[FormName, ...], Field(max_length=100)] = added_setting(())

    pdfa: bool = added_setting(False)
    search: bool = added_setting(True)

    running_tasks: Positive = 3
    pages_per_task: Annotated[int, Field(gt=0, le=50)] = 2
    bulk_pages: Positive = 100
    backlog_pages: Positive = 10_000
    backlog_bytes: Positive = 5_000_000_000
    backlog_fan_out: Positive = 10_000
    queue_age_s: Positive = 1_800

    lease_s: Annotated[int, Field(ge=2, le=3_600)] = 10
    task_deadline_s: Annotated[int, Field(gt=0, le=86_400)] = 300
    max_attempts: Annotated[int, Field(gt=0, le=100)] = 6
    backoff_base_ms: Positive = 1_000
    backoff_cap_ms: Positive = 60_000

    budgets: Budgets = Budgets()
    retention: Retention = Retention()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.review == "all" and self.allow_skip_review:
            raise ValueError('review = "all" contradicts allow_skip_review = true')
        return self


class Policy(Record):
    """The policy file: `[defaults]`, and a `[tenants.NAME]` table for each tenant that overrides them."""

    running_tasks: Positive = 4
    defaults: TenantPolicy = TenantPolicy()
    tenants: dict[TenantId, TenantPolicy] = Field(default_factory=dict)

    def of(self, tenant: str) -> TenantPolicy:
        """A tenant that has been taken out of the file still has its jobs, under the defaults."""
        return self.tenants.get(tenant, self.defaults)

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("tenants"), dict):
            tenants = {name: _overlay(data.get("defaults"), own) for name, own in data["tenants"].items()}
            return data | {"tenants": tenants}
        return data

    @model_validator(mode="after")
    def _room_for_others(self) -> Self:
        for name, tenant in self.tenants.items():
            if tenant.running_tasks >= self.running_tasks:
                raise ValueError(f"running_tasks of tenant {name} must be less than the global {self.running_tasks}")
        return self


def _overlay(base: Any, own: Any) -> Any:
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in own.items()}
    return own
