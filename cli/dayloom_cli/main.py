"""The `dayloom` command. Commands import what they need when they run, so that `--help` is instant."""

import sys

import typer

from dayloom_cli.commands import access, datasets, demo, jobs, results, run, servers
from dayloom_cli.errors import ClientError, UnreachableError
from dayloom_cli.terminal import report_error

app = typer.Typer(
    help="Day types, completed travel diaries and routine signatures.",
    epilog="Exit codes: 1 refused or failed, 2 wrong usage, 3 server unreachable, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (demo, run, datasets, jobs, results, access, servers):
    app.add_typer(group.commands)


def main() -> None:
    try:
        app()
    except Exception as error:
        from pydantic import ValidationError

        from dayloom.errors import DayloomError

        if not isinstance(error, ClientError | DayloomError | OSError | ValidationError):
            raise
        report_error(error, as_json="--json" in sys.argv)
        sys.exit(3 if isinstance(error, UnreachableError) else 1)
