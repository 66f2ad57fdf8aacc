"""Webhook endpoints and their deliveries. They are kept apart from the views, which can be deleted and rebuilt."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from paperseal.infra.storage import layout
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.webhooks.deliveries import Delivery, DeliveryState, Pause, StoredEndpoint

_ENDPOINT, _DISABLED, _AGAIN = "endpoint", "disabled", "again-"
_MARKED = {"pending", "failed"}


@dataclass
class Controls:
    """What operators have asked of one endpoint."""

    exists: bool = False
    disabled: bool = False
    # The number of the delivery that each request asks for.
    redeliveries: dict[str, int] = field(default_factory=dict)


def controls(objects: ObjectStore, *tenant: str) -> dict[tuple[str, str], Controls]:
    """By tenant and endpoint; of one tenant, or of all."""
    found: defaultdict[tuple[str, str], Controls] = defaultdict(Controls)
    for each in objects.list(layout.webhook_control(*tenant)):
        owner, endpoint, name = each.key.split("/")[-3:]
        entry = found[owner, endpoint]
        entry.exists |= name == _ENDPOINT
        entry.disabled |= name == _DISABLED
        if name.startswith(_AGAIN):
            entry.redeliveries[name] = int(name.split("-")[1])
    return {place: entry for place, entry in found.items() if entry.exists}


@dataclass(frozen=True)
class Outbox:
    """One endpoint's objects. The api changes only its controls, so it never races the sender for a delivery."""

    objects: ObjectStore
    tenant: str
    id: str

    def endpoint(self) -> StoredEndpoint | None:
        found = self.objects.get_if_present(self._control(_ENDPOINT))
        return StoredEndpoint.model_validate_json(found) if found else None

    def create(self, endpoint: StoredEndpoint) -> None:
        self.objects.put(self._control(_ENDPOINT), endpoint.model_dump_json().encode())

    def remove(self) -> None:
        self.objects.delete(self._control(_ENDPOINT))
        for folder in (self._control(), self._state()):
            for each in list(self.objects.list(folder)):
                self.objects.delete(each.key)
            self.objects.tidy(folder)

    def disable(self) -> None:
        self.objects.put(self._control(_DISABLED), b"")

    def enable(self) -> None:
        self.objects.delete(self._control(_DISABLED))

    def is_disabled(self) -> bool:
        return self.objects.exists(self._control(_DISABLED))

    def request_redelivery(self, number: int) -> None:
        self.objects.put(self._control(f"{_AGAIN}{number}-{secrets.token_hex(4)}"), b"")

    def close_request(self, name: str) -> None:
        self.objects.delete(self._control(name))

    def cursor(self) -> int | None:
        found = self.objects.get_if_present(self._state("cursor"))
        return int(found) if found else None

    def move_cursor(self, seq: int) -> None:
        self.objects.put(self._state("cursor"), str(seq).encode())

    def delivery(self, number: int) -> Delivery | None:
        found = self.objects.get_if_present(self._state("log", str(number)))
        return Delivery.model_validate_json(found) if found else None

    def save(self, delivery: Delivery) -> None:
        """A delivery that is pending or failed is never without its mark, whenever the process dies."""
        number = str(delivery.number)
        if delivery.state in _MARKED:
            self.objects.put_if_absent(self._state(delivery.state, number), b"")
        self.objects.put(self._state("log", number), delivery.model_dump_json().encode())
        for stale in _MARKED - {delivery.state}:
            self.objects.delete(self._state(stale, number))

    def newest_first(self, state: DeliveryState | None = None, *, after: int | None = None) -> Iterator[Delivery]:
        """The marks spare it from reading deliveries in other states."""
        numbers = set(self._numbers_in(state if state and state in _MARKED else "log"))
        if state == "delivered":
            numbers = numbers.difference(*map(self._numbers_in, _MARKED))
        wanted = (number for number in sorted(numbers, reverse=True) if after is None or number < after)
        return (each for each in map(self.delivery, wanted) if each and state in (None, each.state))

    def mark_earlier_failures(self) -> None:
        """0.1.0 marked none, so its log is read through once."""
        if self.objects.exists(done := self._state("failures-marked")):
            return
        for each in self.newest_first():
            if each.state == "failed":
                self.save(each)
        self.objects.put(done, b"")

    def pause(self) -> Pause | None:
        """The latest, which may be over."""
        found = self.objects.get_if_present(self._state("pause"))
        return Pause.model_validate_json(found) if found else None

    def set_pause(self, pause: Pause | None) -> None:
        if pause:
            self.objects.put(self._state("pause"), pause.model_dump_json().encode())
        else:
            self.objects.delete(self._state("pause"))

    def pending(self) -> list[Delivery]:
        return list(self.newest_first("pending"))[::-1]

    def forget_finished(self, *, before_ms: int) -> None:
        waiting = {str(each.number) for each in self.pending()}
        for each in list(self.objects.list(self._state("log"))):
            if each.modified_ms < before_ms and (number := each.key.rpartition("/")[2]) not in waiting:
                for mark in _MARKED:
                    self.objects.delete(self._state(mark, number))
                self.objects.delete(each.key)

    def _numbers_in(self, folder: str) -> list[int]:
        return sorted(int(each.key.rpartition("/")[2]) for each in self.objects.list(self._state(folder)))

    def _control(self, *name: str) -> str:
        return layout.webhook_control(self.tenant, self.id, *name)

    def _state(self, *name: str) -> str:
        return layout.webhook_state(self.tenant, self.id, *name)
