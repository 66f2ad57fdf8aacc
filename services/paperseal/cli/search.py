"""paperseal search, and the index behind it."""

from datetime import datetime
from typing import Annotated

import typer

from paperseal.cli.connect import connected, load_settings
from paperseal.cli.output import printable, say, show
from paperseal.errors import UserError

commands = typer.Typer()
index = typer.Typer(help="Look after the search index.", no_args_is_help=True)
commands.add_typer(index, name="index")


def _day(meaning: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=meaning)


@commands.command()
def search(
    words: Annotated[
        list[str],
        typer.Argument(metavar="WORD...", help="""All on one page. "A phrase" in quotes; a beginning as okon*."""),
    ],
    form: Annotated[str | None, typer.Option(metavar="NAME", help="Only in copies of this form.")] = None,
    field: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this field's value.")] = None,
    since: Annotated[datetime | None, _day("Only in jobs that were submitted on this day or later.")] = None,
    until: Annotated[datetime | None, _day("Only in jobs that were submitted on this day or earlier.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Leave out near hits, such as one misread letter.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most so many hits.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each hit.")] = False,
) -> None:
    """Find pages of published jobs. A line a hit: job, output, page and snippet."""
    from functools import cache
    from itertools import islice

    from paperseal.core.search.records import MAX_QUERY_LENGTH

    if not (text := " ".join(map(_as_typed, words)).strip()) or len(text) > MAX_QUERY_LENGTH:
        raise UserError(f"Give some words to look for, of up to {MAX_QUERY_LENGTH} characters in all.")
    note = cache(say)
    days = since and since.date(), until and until.date()
    with connected() as client:
        hits = client.search(
            text,
            form=form,
            field=field,
            since=days[0],
            until=days[1],
            exact=exact,
            on_wait=lambda: note("Waiting for the search index to catch up."),
        )
        hit = None
        for hit in islice(hits, limit):
            if as_json:
                print(hit.model_dump_json())
                continue
            if not hit.exact:
                note("Near hits:")
            place = {"text": "", "field": f"{hit.field}: ", "name": "named "}[hit.found_in]
            show(f"{hit.job_id}  {hit.output}  {hit.page}  {place}{hit.snippet}")
    if hit is None:
        say("Nothing was found.")


def _as_typed(argument: str) -> str:
    """The shell has taken the quotes off a phrase."""
    text = printable(" ".join(argument.split()))
    return f'"{text}"' if " " in text and '"' not in text else text


@index.command()
def rebuild() -> None:
    """Empty the index. The search service fills it again from the published jobs, and searches wait for that."""
    from paperseal.infra.search.index import Index
    from paperseal.infra.search.writing import empty
    from paperseal.infra.views.database import faults_in_words

    with faults_in_words():
        empty(Index(load_settings().database_url))
    say("The index is empty. The search service fills it again as it runs.")
