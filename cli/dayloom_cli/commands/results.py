"""Getting answers out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dayloom_cli.terminal import AsJson, connected, say, show

if TYPE_CHECKING:
    from dayloom_cli.client import Client

commands = typer.Typer()

Listed = Literal[
    "datasets", "jobs", "models", "imputations", "signatures", "evaluations", "selections", "comparisons", "aliases"
]
ResultName = Annotated[str, typer.Argument(help="A result's id or alias.")]
Output = Annotated[Path, typer.Option("--output", "-o")]
Parameters = Annotated[
    list[str] | None, typer.Option("--query", "-q", metavar="NAME=VALUE", help="A query parameter; repeatable.")
]


@commands.command("list")
def list_items(what: Listed, as_json: AsJson = False) -> None:
    """List datasets, jobs or results, newest first."""
    with connected() as client:
        items = list(client.items(f"/v1/{what}", limit=1000))
    fields = ("id", "name", "target", "kind", "status", "created_at")
    lines = ["  ".join(str(item[field]) for field in fields if field in item) for item in items]
    show(items, "\n".join(lines) or f"No {what}.", as_json=as_json)


@commands.command("show")
def show_result(result: ResultName) -> None:
    """Print a result as JSON."""
    with connected() as client:
        show(client.get(client.result(result).url))


@commands.command()
def export(
    result: ResultName,
    output: Output,
    table: Annotated[str, typer.Option(help="days, draws, time-use, families, summary or persons.")] = "days",
    query: Parameters = None,
) -> None:
    """Save a result's table as CSV, or as Parquet if the file's name ends in .parquet."""
    parameters: dict[str, list[str]] = {}
    for text in query or ():
        name, _, value = text.partition("=")
        parameters.setdefault(name, []).append(value)
    with connected() as client:
        url = client.result(result).url
        save_table(client, url if url.startswith("/v1/comparisons/") else f"{url}/{table}", output, **parameters)


@commands.command()
def report(result: ResultName, output: Output) -> None:
    """Save a result's report as one HTML page."""
    with connected() as client:
        save_report(client, client.result(result).url, output)


@commands.command()
def predict(model: str, chains: list[str], as_json: AsJson = False) -> None:
    """Print the day type of each chain."""
    with connected() as client:
        predictions = client.predict(model, chains)
    lines = [f"{chain}  {each['day_type']}" for chain, each in zip(chains, predictions, strict=True)]
    show(predictions, "\n".join(lines), as_json=as_json)


def save_table(client: "Client", path: str, output: Path, **query: object) -> None:
    client.download(path, output, **(query | {"format": "parquet" if output.suffix.lower() == ".parquet" else "csv"}))
    say(f"Wrote {output}", err=True)


def save_report(client: "Client", result_url: str, output: Path) -> None:
    client.download(f"{result_url}/report", output)
    say(f"Wrote {output}", err=True)
