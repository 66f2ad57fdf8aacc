"""Answers a query: the index proposes entries, and each is read and matched before it counts."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Engine

from paperseal.core.lifecycle.job import Job
from paperseal.core.search.blinding import NAMES, Blinder, Tokens, Wanted
from paperseal.core.search.matching import Match, match
from paperseal.core.search.query import parse
from paperseal.core.search.records import Entry, Search
from paperseal.infra.search.index import END, Candidate, Index, Lookup
from paperseal.infra.search.sealing import content_kind, unsealed
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.views import queries

# Entries that one request reads in vain, such as those of superseded jobs, before it answers with what it has.
MOST_PASSED_OVER = 500
_KEYS_AT_ONCE = 8


@dataclass(frozen=True)
class Finding:
    job: Job
    entry: Entry
    match: Match


class Finder:
    """For one request. Exact hits come first, and then near ones; a cursor's last bit says which it is among."""

    def __init__(self, index: Index, views: Engine, store: ContentStore, tenant: str, search: Search) -> None:
        self._index, self._views, self._store, self._tenant, self._search = index, views, store, tenant, search
        self._query = parse(search.text)

    def find(
        self, admitted: Callable[[list[Job]], list[Job]], *, only_names: bool = False
    ) -> tuple[list[Finding], int | None]:
        """`admitted` says which of some jobs may be found. Also returns the cursor that continues."""
        findings: list[Finding] = []
        passed_over, cursor = 0, self._search.after
        for following, finding in self._findings(admitted, only_names) if self._query.exact else ():
            if (finding and len(findings) == self._search.limit) or passed_over == MOST_PASSED_OVER:
                return findings, cursor
            cursor = following
            if finding:
                findings.append(finding)
            else:
                passed_over += 1
        return findings, None

    def _findings(
        self, admitted: Callable[[list[Job]], list[Job]], only_names: bool
    ) -> Iterator[tuple[int, Finding | None]]:
        below, tier = (END, 0) if self._search.after is None else divmod(self._search.after, 2)
        limit = self._search.limit + 1
        for is_near in range(tier, 1 if self._search.exact else 2):
            lookup = self._lookup(only_names, is_near=bool(is_near))
            while True:
                candidates = self._index.candidates(lookup, below=below, limit=limit)
                for candidate, job, entry in self._opened(candidates, admitted):
                    found = self._match(entry) if entry else None
                    yield 2 * candidate.id + is_near, Finding(job, entry, found) if job and entry and found else None
                if len(candidates) < limit:
                    break
                below = candidates[-1].id
            below = END

    @cached_property
    def _page(self) -> Blinder:
        return Blinder(self._store.naming, self._tenant)

    def _lookup(self, only_names: bool, *, is_near: bool) -> Lookup:
        search, query, blinder = self._search, self._query, self._page.of_field(self._search.field)
        labels = [self._page.label(NAMES)] if only_names else [self._page.of_form(search.form)] if search.form else []
        filters: Wanted = [[Tokens((label,))] for label in labels]
        exact = blinder.wanted(query.exact)
        lookup = Lookup(
            lambda _: (exact + filters, []),
            since_ms=round(search.since.timestamp() * 1000) if search.since else 0,
            before_ms=round(search.before.timestamp() * 1000) if search.before else END,
        )
        if not is_near:
            return lookup
        tokens = {each: blinder.token(each) for others in query.misreadings.values() for each in others}

        def plan(known: set[str]) -> tuple[Wanted, Wanted]:
            return blinder.wanted(query.near(lambda term: tokens[term] in known)) + filters, exact

        return replace(lookup, plan=plan, doubtful=sorted(tokens.values()))

    def _opened(
        self, candidates: list[Candidate], admitted: Callable[[list[Job]], list[Job]]
    ) -> Iterator[tuple[Candidate, Job | None, Entry | None]]:
        """The views have the last word on what is erased or has expired, as the index may not have heard yet."""
        with self._views.connect() as db:
            known = queries.jobs_with_ids(db, self._tenant, {each.job for each in candidates})
        jobs = {job.id: job for job in admitted(known)}

        def key(owner: tuple[str, bool]) -> bytes | None:
            job, kind = jobs.get(owner[0]), content_kind(is_names=owner[1])
            try:
                return self._store.of(job.tenant, job.id).key(kind) if job and job.has(kind) else None
            except ContentErased:
                return None

        owners = list({(each.job, each.is_names) for each in candidates})
        with ThreadPoolExecutor(_KEYS_AT_ONCE) as pool:
            keys = dict(zip(owners, pool.map(key, owners), strict=True))
        for each in candidates:
            own = keys[each.job, each.is_names]
            yield each, jobs.get(each.job), unsealed(each.sealed, own) if own else None

    def _match(self, entry: Entry) -> Match | None:
        if self._search.form and self._search.form not in entry.forms:
            return None
        return match(entry.searched(self._search.field), self._query, exact=self._search.exact)
