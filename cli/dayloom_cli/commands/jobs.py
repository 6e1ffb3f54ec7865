"""Starting, watching and cancelling jobs."""

from typing import Annotated, Any

import typer

from dayloom_cli.terminal import AsJson, JobOptions, connected, pairs, show

commands = typer.Typer()

Model = Annotated[str, typer.Option(help="A model's id or alias.")]
Alias = Annotated[str | None, typer.Option(help="Give the result this name.")]


@commands.command()
def fit(datasets: list[str], options: JobOptions = None, alias: Alias = None, as_json: AsJson = False) -> None:
    """Learn day types, and imputers for diaries. Prints the model's id."""
    _run("fit", {"datasets": datasets}, options, alias, as_json)


@commands.command()
def impute(
    dataset: str, model: Model, options: JobOptions = None, alias: Alias = None, as_json: AsJson = False
) -> None:
    """Fill a dataset's missing days. Prints the imputation's id."""
    _run("impute", {"dataset": dataset, "model": model}, options, alias, as_json)


@commands.command()
def signature(
    dataset: str, model: Model, options: JobOptions = None, alias: Alias = None, as_json: AsJson = False
) -> None:
    """Measure each person's routine and its persistence."""
    _run("signature", {"dataset": dataset, "model": model}, options, alias, as_json)


@commands.command()
def evaluate(dataset: str, options: JobOptions = None, alias: Alias = None, as_json: AsJson = False) -> None:
    """Score the imputers on held-out households."""
    _run("evaluate", {"dataset": dataset}, options, alias, as_json)


@commands.command()
def select(dataset: str, options: JobOptions = None, alias: Alias = None, as_json: AsJson = False) -> None:
    """Recommend a number of day types."""
    _run("select", {"dataset": dataset}, options, alias, as_json)


@commands.command()
def compare(
    datasets: list[str], model: Model, options: JobOptions = None, alias: Alias = None, as_json: AsJson = False
) -> None:
    """Compare two datasets, or two filters of one."""
    sides = {"datasets": datasets} if len(datasets) > 1 else {"dataset": datasets[0]}
    _run("compare", sides | {"model": model}, options, alias, as_json)


@commands.command()
def erase(dataset: str, person_ids: list[str], as_json: AsJson = False) -> None:
    """Remove persons from a dataset for good, and compute again whatever drew on them."""
    with connected() as client:
        erasure = client.get(client.run("erase", dataset=dataset, person_ids=person_ids).url)
    lines = [f"Erased {sum(erasure['person_counts'].values())}; {erasure['not_found']} not found."]
    lines += [f"{each['id']} -> {each['successor'] or each['reason']}" for each in erasure["replacements"]]
    show(erasure, "\n".join(lines), as_json=as_json)
    if erasure["not_found"]:
        raise typer.Exit(1)


@commands.command()
def cancel(job_id: str, as_json: AsJson = False) -> None:
    """Dismiss a queued or running job."""
    with connected() as client:
        job = client.cancel(job_id)
    show(job.model_dump(), job.status, as_json=as_json)


def _run(kind: str, inputs: dict[str, Any], options: list[str] | None, alias: str | None, as_json: bool) -> None:
    with connected() as client:
        result = client.run(kind, **(pairs(options) | inputs))
        if not as_json:
            show(None, result.id, as_json=False)
        if alias:
            client.set_alias(alias, result.id)
        if as_json:
            show(client.get(result.url))
