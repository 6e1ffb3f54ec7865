"""From files to a finished export in one command."""

import secrets
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from dayloom_cli.commands.datasets import Kind, describe_dataset, ensure_dataset
from dayloom_cli.commands.results import save_report, save_table
from dayloom_cli.errors import ClientError
from dayloom_cli.files import named_files
from dayloom_cli.local import temporary_server
from dayloom_cli.terminal import (
    AsJson,
    DatasetSettings,
    Files,
    FirstWeekday,
    LayoutOption,
    connected,
    layout_text,
    pairs,
    say,
    show,
)

commands = typer.Typer()


@commands.command()
def run(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .parquet file of days.")] = Path(
        "weeks.csv"
    ),
    report: Annotated[Path | None, typer.Option(help="Also save the HTML report here.")] = None,
    layout: LayoutOption = None,
    first_weekday: FirstWeekday = None,
    kind: Kind = "diary",
    dataset: Annotated[str | None, typer.Option(help="Add to this dataset. By default a new one is made.")] = None,
    settings: DatasetSettings = None,
    options: Annotated[
        list[str] | None, typer.Option("--option", "-O", metavar="NAME=VALUE", help="An option of the fit; repeatable.")
    ] = None,
    temporary: Annotated[bool, typer.Option("--temporary", help="Use a server of its own, and keep nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Upload files, fit, and export every person's completed days (for sensor data, their routine types)."""
    _check_targets([path for _, path in named_files(files)], [output, *filter(None, [report])])
    name, fit_options = dataset or f"run-{secrets.token_hex(4)}", pairs(options)
    server: Any = temporary_server() if temporary else nullcontext((None, None))
    with server as address, connected(*address) as client:
        ensure_dataset(client, name, kind, pairs(settings))
        uploaded = client.upload(name, files, layout=layout_text(layout), first_weekday=first_weekday)
        say(describe_dataset(uploaded), err=as_json)
        model = client.run("fit", **(fit_options | {"dataset": name}))
        result = client.run("impute" if uploaded["kind"] == "diary" else "signature", dataset=name, model=model.id)
        for warning in client.get(result.url).get("warnings", ()):
            say(f"Warning: {warning}", err=True)
        save_table(client, f"{result.url}/days", output)
        if report:
            save_report(client, result.url, report)
    if as_json or not temporary:
        made = {"dataset": name, "model": model.id, "result": result.id, "output": output, "report": report}
        show(made, f"Model {model.id}\nResult {result.id}", as_json=as_json)


def _check_targets(inputs: list[Path], targets: list[Path]) -> None:
    """Before the work, not after it."""
    for target in targets:
        if target.is_dir() or not target.parent.is_dir():
            raise ClientError(f"Cannot write {target}. Name a file in a folder that exists.")
        if target.exists() and any(map(target.samefile, inputs)):
            raise ClientError(f"{target} is one of the inputs. Write it to another file or folder.")
