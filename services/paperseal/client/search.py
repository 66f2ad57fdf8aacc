"""The client's part for search."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import Any

import httpx

from paperseal.client.errors import ApiError
from paperseal.client.responses import parsed
from paperseal.core.pages import Page
from paperseal.core.search.records import Found, Hit


class SearchClient(ABC):
    _patience_s: float

    @abstractmethod
    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response: ...

    def search(
        self,
        text: str,
        *,
        form: str | None = None,
        field: str | None = None,
        since: date | None = None,
        until: date | None = None,
        exact: bool = False,
        on_wait: Callable[[], object] = lambda: None,
    ) -> Iterator[Hit]:
        """Every hit among the jobs that are published by now: exact ones first, and the newest first among them.

        `since` and `until` are the first and the last day of submission, by this machine's clock, or else moments.
        `on_wait` is called every few seconds for as long as the index is catching up.
        """
        asked: dict[str, Any] = {"text": text, "form": form, "field": field, "exact": exact, "limit": 100}
        asked |= {"since": since and _moment(since, days_on=0), "before": until and _moment(until, days_on=1)}
        found = self._once_in_step(asked, on_wait)
        yield from found.hits
        while found.next is not None:
            found = self._search(asked | {"after": found.next, "wait_s": 0})
            yield from found.hits

    def published_page(self, job_id: str, output: int, page: int) -> Page:
        """The final words of the page that a hit names."""
        return parsed(Page, self.request("GET", f"/v1/jobs/{job_id}/outputs/{output}/pages/{page}"))

    def published_picture(self, job_id: str, output: int, page: int) -> bytes:
        """A JPEG of that page."""
        return self.request("GET", f"/v1/jobs/{job_id}/outputs/{output}/pages/{page}/picture").content

    def _once_in_step(self, asked: dict[str, Any], on_wait: Callable[[], object]) -> Found:
        """It waits for as long as the index gains."""
        least, gained_at = None, time.monotonic()
        while (found := self._search(asked)).behind:
            if least is None or found.behind < least:
                least, gained_at = found.behind, time.monotonic()
            elif time.monotonic() - gained_at > self._patience_s:
                raise ApiError(503, "index_behind", "The search index is not catching up. Check the search service.")
            on_wait()
        return found

    def _search(self, asked: dict[str, Any]) -> Found:
        return parsed(Found, self.request("POST", "/v1/search", json=asked))


def _moment(when: date, *, days_on: int) -> str:
    if not isinstance(when, datetime):
        when = datetime(when.year, when.month, when.day) + timedelta(days=days_on)
    return when.astimezone().isoformat()
