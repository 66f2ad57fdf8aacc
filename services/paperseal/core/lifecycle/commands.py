"""What services ask of the ledger. Any command may arrive twice, late or out of order."""

from paperseal.core.lifecycle import events
from paperseal.core.media import Seems
from paperseal.core.reasons import InputFault, Reason
from paperseal.core.record import Actor, Body, Digest, JobId, Tagged, TenantId


class Submit(Body):
    kind = "submit"
    inputs: tuple[Digest, ...]
    request: events.Received
    intake_partition: int
    intake_offset: int
    # Set when the api has promised the job, but admission finds fault with its submission.
    refusal: Reason | None


class Derive(Body):
    """Begins a job that is made from the published one that its request names."""

    kind = "derive"
    inputs: tuple[Digest, ...]
    request: events.Received


class Claim(Body):
    kind = "claim"


class Renew(Body):
    kind = "renew"


class Fail(Body):
    kind = "fail"
    reason: Reason
    input: int | None = None
    other_faults: tuple[InputFault, ...] = ()
    # What the first file at fault seems to be.
    seems: Seems | None = None


class RecordManifest(Body):
    kind = "record_manifest"
    signature: events.ManifestSignature


# A person's request is sent as the event that it would cause.
Request = (
    events.Approved
    | events.Declined
    | events.Replayed
    | events.Cancelled
    | events.Held
    | events.Released
    | events.Erased
)


class Command(Tagged):
    tenant: TenantId
    job: JobId
    kind: str = ""
    actor: Actor
    lease: events.Lease | None = None
    # How many events the job had when the sender looked. It stops an old request from acting a second time.
    seen_events: int | None = None
    body: (
        Submit
        | Derive
        | Claim
        | Renew
        | Fail
        | events.TaskResult
        | RecordManifest
        | Request
        | events.Expired
        | events.AccessesLogged
    )


class Tick(Body):
    """Carries the broker's clock to a ledger that has nothing else to read."""

    kind = "tick"


_RESULT_STAGE = {
    events.Accepted: "admission",
    events.PagesRead: "processing",
    events.Validated: "validation",
    events.ReviewRequested: "validation",
    events.OutputStored: "publication",
}


def may_send(role: str, command: Command) -> bool:
    match command.body:
        case Submit():
            return role == "admission"
        case Claim() | Renew() | Fail():
            return command.lease is not None and command.lease.stage == role
        case RecordManifest():
            return role == "projector"
        case events.Expired() | events.AccessesLogged():
            return role == "janitor"
        case body if type(body) in _RESULT_STAGE:
            return command.lease is not None and command.lease.stage == role == _RESULT_STAGE[type(body)]
        case _:
            return role == "api"
