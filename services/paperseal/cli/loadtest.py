"""paperseal loadtest"""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paperseal.cli.connect import connected, is_remote, load_settings, local_deployment
from paperseal.cli.job_flags import Profile
from paperseal.cli.output import say, show, show_table
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.client import Client
    from paperseal.tools.loadtest.report import ScenarioReport
    from paperseal.tools.loadtest.scenarios import Scenario

commands = typer.Typer()


@commands.command()
def loadtest(
    out: Annotated[Path, typer.Option(help="Gets report.json and report.html.", file_okay=False)],
    scenarios: Annotated[list[str] | None, typer.Argument(help="burst, doubtful or mixed. The default is all.")] = None,
    profile: Profile = Profile.standard,
    scale: Annotated[float, typer.Option(min=0.01, max=10, help="More or fewer jobs, at the same rate.")] = 1,
    corpus: Annotated[Path | None, typer.Option(help="Use the first pages of these PDFs.", file_okay=False)] = None,
    metrics: Annotated[list[str] | None, typer.Option(help="A service's /metrics address. May be repeated.")] = None,
) -> None:
    """Play scenarios against a deployment, and report where the time goes."""
    from paperseal.tools.loadtest.report import as_page
    from paperseal.tools.loadtest.scenarios import SCENARIOS, SampleDocuments

    if unknown := set(scenarios or ()) - SCENARIOS.keys():
        raise UserError(f"There is no scenario {unknown.pop()}. Choose from: {', '.join(SCENARIOS)}.")
    if corpus and not any(corpus.glob("*.pdf")):
        raise UserError(f"{corpus} holds no PDF.")
    out.mkdir(parents=True, exist_ok=True)
    outcomes = []
    with tempfile.TemporaryDirectory() as folder, _tenants() as (client, other, local_metrics):
        samples = SampleDocuments(Path(folder), profile=profile.value, scale=scale, corpus=corpus)
        for name in scenarios or SCENARIOS:
            say(f"Playing {name}.")
            outcomes.append(_play(name, SCENARIOS[name](samples), client, other, metrics or local_metrics))
            rows = ((segment, s.p50_ms, s.p95_ms, s.p99_ms) for segment, s in outcomes[-1].segments.items())
            show_table((name.upper(), "P50 MS", "P95 MS", "P99 MS"), rows)
    (out / "report.json").write_text(json.dumps([each.model_dump(mode="json") for each in outcomes]) + "\n")
    (out / "report.html").write_text(as_page(outcomes), encoding="utf-8")
    show(f"The report is {out / 'report.html'}.")


def _play(
    name: str, scenario: "Scenario", client: "Client", other: "Client | None", urls: Sequence[str]
) -> "ScenarioReport":
    from paperseal.tools.loadtest.play import form_registered, pages_done, play, waiting_backlog
    from paperseal.tools.loadtest.report import duplicate_deliveries, report_of

    if scenario.backlog and other is None:
        raise UserError(f"{name} needs a second tenant. Put its token in PAPERSEAL_BACKLOG_TOKEN.")
    other = other or client
    with waiting_backlog(other, scenario.backlog) as backlog, form_registered(client, scenario.blank) as has_form:
        orders = [each for each in scenario.orders if has_form or each.options.split != "form"]
        if len(orders) < len(scenario.orders):
            say("The split by form is left out: registering its form takes a token with the role operator too.")
        done_before, repeats_before = pages_done(other, backlog), duplicate_deliveries(urls)
        played = play(client, orders)
        done, repeats = pages_done(other, backlog), duplicate_deliveries(urls)
    duplicates = None if repeats is None or repeats_before is None else repeats - repeats_before
    return report_of(name, played, duplicates=duplicates, backlog_done=done - done_before if backlog else None)


@contextmanager
def _tenants() -> Iterator[tuple["Client", "Client | None", list[str]]]:
    """Two tenants' clients, and the local services' metrics. Locally the test has tenants of its own."""
    from paperseal.client import Client
    from paperseal.tools.credentials import add_tenant, issue_token, revoke_token, token_id

    with ExitStack() as stack:
        if is_remote():
            client, second = stack.enter_context(connected()), os.environ.get("PAPERSEAL_BACKLOG_TOKEN")
            yield client, stack.enter_context(Client(os.environ["PAPERSEAL_URL"], second)) if second else None, []
            return
        home, settings, clients = stack.enter_context(local_deployment()), load_settings(), []
        for tenant in ("loadtest", "loadtest-backlog"):
            add_tenant(settings.policy_file, tenant, "allow_skip_review = true\n")
            token = issue_token(settings.tokens_file, tenant, "loadtest", ["submitter", "operator"])
            stack.callback(revoke_token, settings.tokens_file, token_id(token))
            clients.append(stack.enter_context(Client(home.addresses()["url"], token)))
        targets = (json.loads(file.read_bytes())[0]["targets"][0] for file in home.run.glob("*.local.target.json"))
        yield clients[0], clients[1], [f"http://{target}/metrics" for target in targets]
