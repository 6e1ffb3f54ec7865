"""What commands print, and the options that they share. Results go to standard output, progress to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dayloom_cli.errors import ProblemError

if TYPE_CHECKING:
    from dayloom_cli.client import Client, Job

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Files = Annotated[list[str], typer.Argument(help="Files named after their tables, folders of them, or TABLE=FILE.")]
LayoutOption = Annotated[str | None, typer.Option(help="A preset's name, a layout file, or a layout as JSON.")]
FirstWeekday = Annotated[str | None, typer.Option(help="Day 1's weekday, where the files do not say: 1-7 or a name.")]
JobOptions = Annotated[
    list[str] | None, typer.Option("--option", "-O", metavar="NAME=VALUE", help="An option of the job; repeatable.")
]
DatasetSettings = Annotated[
    list[str] | None, typer.Option("--setting", metavar="NAME=VALUE", help="A setting of a new dataset; repeatable.")
]


def pairs(texts: Iterable[str] | None) -> dict[str, Any]:
    """A value is JSON where it can be, and text otherwise."""
    values = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise typer.BadParameter(f"{text!r} must be NAME=VALUE.")
        try:
            values[name] = json.loads(value)
        except ValueError:
            values[name] = value
    return values


def layout_text(layout: str | None) -> str | None:
    is_file = layout and not layout.lstrip().startswith("{") and (layout.endswith(".json") or Path(layout).is_file())
    return Path(layout).read_text("utf-8-sig") if layout and is_file else layout


def say(text: str, *, err: bool = False) -> None:
    """Control characters are shown, not obeyed, since the text may come from someone's file."""
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text), err=err)


def show(document: object, text: str | None = None, *, as_json: bool = True) -> None:
    say(json.dumps(document, indent=2, default=str) if as_json or text is None else text)


def report_error(error: Exception, *, as_json: bool) -> None:
    from dayloom.errors import DayloomError, Fault, Problem

    problem = Problem.of(error if isinstance(error, DayloomError) else DayloomError(str(error))).model_dump()
    problem = error.problem if isinstance(error, ProblemError) else problem
    if as_json:
        show({"error": problem})
    faults = [str(Fault(**fault)) for fault in problem.get("errors", [])]
    lines = [f"{len(faults)} faults:", *(f"  {fault}" for fault in faults)] if len(faults) > 1 else [problem["detail"]]
    say("Error: " + "\n".join(lines), err=True)


@contextmanager
def connected(url: str | None = None, key: str | None = None) -> Iterator["Client"]:
    """A client that shows each job's progress: as a bar on a terminal, otherwise a line for each stage."""
    from rich.console import Console
    from rich.progress import Progress

    from dayloom_cli.client import Client

    bars = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    bar, latest = bars.add_task("", total=1), None

    def on_progress(job: "Job") -> None:
        nonlocal latest
        label = f"{job.kind}: {job.stage}"
        if bars.disable:
            if latest is None or (latest.id, latest.stage) != (job.id, job.stage):
                say(f"{label} ({job.progress:.0%})", err=True)
        else:
            bars.update(bar, description=label, completed=job.progress)
            (bars.stop if job.ended else bars.start)()
        latest = job

    with Client(url, key, on_progress=on_progress) as client:
        try:
            yield client
        except KeyboardInterrupt:
            if latest and not latest.ended and url is None:
                say(f"The job goes on. To stop it: dayloom cancel {latest.id}", err=True)
            raise
        finally:
            if not bars.disable:
                bars.stop()
