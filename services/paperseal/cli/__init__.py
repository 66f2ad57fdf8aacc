"""The `paperseal` command. Each command imports what it needs only when it runs, so that it starts quickly."""

import sys

import typer

from paperseal.cli import (
    children,
    credentials,
    evidence,
    forms,
    jobs,
    loadtest,
    log,
    models,
    process,
    review,
    search,
    system,
    watch,
    webhooks,
    witness,
)
from paperseal.cli.output import say
from paperseal.errors import UserError

# Typer's own tracebacks show local variables, which can hold a document's text.
app = typer.Typer(
    help="Makes scans searchable, and signs every step.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_FOR_DOCUMENTS = (process, watch, system, jobs, search, review, children, forms)
for module in (*_FOR_DOCUMENTS, evidence, log, witness, loadtest, webhooks, credentials, models):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app()
    except UserError as error:
        say(f"paperseal: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"paperseal: {error.filename or 'a file'}: {error.strerror or error}.")
        sys.exit(1)
