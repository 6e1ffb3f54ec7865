"""A tour on synthetic data, through a real server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dayloom_cli.commands.datasets import describe_dataset
from dayloom_cli.commands.results import save_report, save_table
from dayloom_cli.local import temporary_server
from dayloom_cli.terminal import connected, say

if TYPE_CHECKING:
    from dayloom_cli.client import Client, Result

commands = typer.Typer()

_WAVES = ("synthetic-wave-1", "synthetic-wave-2")
_STUDY = "synthetic-sensors"
_PLANTED_SHIFT = 0.3


@commands.command()
def demo(folder: Annotated[Path, typer.Option(help="Where to save what it makes.")] = Path("dayloom-demo")) -> None:
    """Complete a synthetic survey, compare two waves and measure routines, on a temporary server."""
    folder.mkdir(parents=True, exist_ok=True)
    say("All the data in this demo is synthetic.")
    with temporary_server() as address, connected(*address) as client:
        results = _complete_diaries(client, folder)
        results["comparison"] = _compare_waves(client, results["model"])
        results |= _measure_routines(client)
        for name, result in results.items():
            save_report(client, result.url, folder / f"synthetic-{name}.html")


def _complete_diaries(client: "Client", folder: Path) -> dict[str, "Result"]:
    from dayloom.diaries.simulate import simulate_diaries
    from dayloom.grid import Grid

    say("\n1. A travel survey with missing days")
    client.create_dataset(_WAVES[0])
    say(describe_dataset(client.upload(_WAVES[0], simulate_diaries(seed=1).tables)))
    model = client.run("fit", dataset=_WAVES[0])
    grid = Grid()
    letters = ", ".join(f"{letter} {name}" for letter, name in zip(grid.activities, grid.names, strict=True))
    say(f"A day is a letter for each half hour from {grid.clock(0)}: {letters}.")
    say("The commonest day types, each with its most typical day:")
    for day_type in client.get(model.url)["day_types"][:5]:
        say("  {share:4.0%}  {medoid}  {description}".format(**day_type))
    imputation = client.run("impute", dataset=_WAVES[0], model=model.id)
    days = client.items(f"{imputation.url}/days")
    filled = next(day for day in days if day["source"] == "imputed" and "W" in day["chain"])
    say(f"The completed week of {filled['person_id']}:")
    for day in client.person(imputation.id, filled["person_id"])["days"]:
        say("  day {day}  {chain}  {source}".format(**day))
    save_table(client, f"{imputation.url}/days", folder / "synthetic-weeks.csv")
    return {"model": model, "imputation": imputation}


def _compare_waves(client: "Client", model: "Result") -> "Result":
    from dayloom.diaries.simulate import simulate_diaries

    say(f"\n2. A second wave, in which the highest earners spend {_PLANTED_SHIFT:.0%} of their days at home instead")
    client.create_dataset(_WAVES[1])
    client.upload(_WAVES[1], simulate_diaries(seed=2, home_shift=_PLANTED_SHIFT).tables)
    comparison = client.run("compare", datasets=_WAVES, model=model.id, by=["income"])
    say("Change in the share of home days, by income:")
    for group in client.get(comparison.url)["groups"]:
        for change in group["changes"] or ():
            if (change["measure"], change["name"]) == ("family", "home"):
                interval = "{value:+6.1%} ({low:+.1%} to {high:+.1%})".format(**change["change"])
                say(f"  {group['group']:>12}  {interval}{'  found' if change['finding'] else ''}")
    return comparison


def _measure_routines(client: "Client") -> dict[str, "Result"]:
    from dayloom.sensors.simulate import simulate_sensors

    say("\n3. Phone and wearable days")
    client.create_dataset(_STUDY, "sensor")
    say(describe_dataset(client.upload(_STUDY, simulate_sensors(seed=1).tables)))
    model = client.run("fit", dataset=_STUDY)
    signature = client.run("signature", dataset=_STUDY, model=model.id)
    found = client.get(signature.url)
    say("Each person's two commonest routine types hold {top_two_share:.0%} of their days.".format(**found))
    say("How far a person's mix of types is from their own later on, and from other people's (0 is the same):")
    for kind, figures in found["persistence"].items():
        distances = "{self_mean:.2f} from oneself, {reference_mean:.2f} from others (p = {permutation_p:.2g})"
        say(f"  {kind:>10} signature: {distances.format(**figures)}")
    return {"routine-types": model, "signature": signature}
