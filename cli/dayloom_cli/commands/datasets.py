"""Getting files in."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dayloom_cli.errors import ClientError, ProblemError
from dayloom_cli.files import named_files
from dayloom_cli.terminal import (
    AsJson,
    DatasetSettings,
    Files,
    FirstWeekday,
    LayoutOption,
    connected,
    layout_text,
    pairs,
    show,
)

if TYPE_CHECKING:
    from dayloom.tables.inspect import Inspection
    from dayloom_cli.client import Client

commands = typer.Typer()

Kind = Literal["diary", "sensor"]


@commands.command()
def upload(
    dataset: str,
    files: Files,
    kind: Annotated[Kind, typer.Option(help="Of the dataset, if it is new.")] = "diary",
    layout: LayoutOption = None,
    first_weekday: FirstWeekday = None,
    mode: Literal["merge", "replace"] = "merge",
    settings: DatasetSettings = None,
    as_json: AsJson = False,
) -> None:
    """Send files to a dataset, creating it if need be, and print its quality report."""
    named_files(files)
    with connected() as client:
        ensure_dataset(client, dataset, kind, pairs(settings))
        document = client.upload(dataset, files, layout=layout_text(layout), first_weekday=first_weekday, mode=mode)
    show(document, describe_dataset(document), as_json=as_json)


@commands.command()
def inspect(
    files: Files,
    kind: Annotated[Kind | None, typer.Option(help="By default, told from the files.")] = None,
    layout: LayoutOption = None,
    settings: DatasetSettings = None,
    save_layout: Annotated[Path | None, typer.Option(help="Write the proposed layout here, to edit.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the columns and codes in files, propose a layout, and try them without storing anything."""
    from dayloom.diaries.diary import DiarySettings
    from dayloom.errors import validated
    from dayloom.sensors.schema import SensorSettings
    from dayloom.tables.batch import Upload
    from dayloom.tables.inspect import inspect_files

    given = pairs(settings)
    of_sensors = {name: given.pop(name) for name in SensorSettings.model_fields if name in given}
    inspection = inspect_files(
        [Upload(name, path.name, path.read_bytes()) for name, path in named_files(files)],
        kind=kind,
        layout=layout_text(layout),
        diary=validated(DiarySettings, given),
        sensor=validated(SensorSettings, of_sensors),
    )
    if save_layout:
        with save_layout.open("x") as file:
            json.dump(inspection.layout or {}, file, indent=2)
    show(inspection.model_dump(mode="json"), "\n".join(_describe_inspection(inspection)), as_json=as_json)
    if inspection.faults:
        raise typer.Exit(1)


@commands.command()
def simulate(
    folder: Path,
    kind: Kind = "diary",
    persons: Annotated[int, typer.Option(min=1, max=1_000_000)] = 600,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write a synthetic survey or sensor study as CSV files, to try things on."""
    from dayloom.diaries.simulate import simulate_diaries
    from dayloom.sensors.simulate import simulate_sensors

    tables = (simulate_diaries(persons, seed=seed) if kind == "diary" else simulate_sensors(persons, seed=seed)).tables
    if taken := [name for name in tables if (folder / f"{name}.csv").exists()]:
        raise ClientError(f"{folder} holds a {taken[0]}.csv already. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    show(None, f"Wrote synthetic tables to {folder}: {', '.join(tables)}.", as_json=False)


def ensure_dataset(client: "Client", name: str, kind: Kind, settings: dict[str, Any]) -> None:
    try:
        client.create_dataset(name, kind, **settings)
    except ProblemError as error:
        if error.status != 409:
            raise
        stored = client.get(f"/v1/datasets/{name}")["settings"]
        if changed := [setting for setting, value in settings.items() if not _agrees(stored.get(setting), value)]:
            raise ClientError(f"The dataset {name} exists with another {changed[0]}. Choose a new name.") from None


def _agrees(stored: Any, given: Any) -> bool:
    both_objects = isinstance(stored, dict) and isinstance(given, dict)
    return bool(given.items() <= stored.items() if both_objects else stored == given)


def describe_dataset(dataset: dict[str, Any]) -> str:
    head = f"{dataset['name']}: {dataset['person_count']:,} persons."
    return "\n".join([head, *_describe_quality(dataset["quality"], dataset["notes"])])


def _describe_quality(quality: dict[str, Any], notes: list[dict[str, Any]]) -> list[str]:
    lines = ["Days: {observed:,} observed, {missing:,} missing, {rejected:,} rejected.".format(**quality)]
    for label, findings in (("rejected", quality["rejections"]), ("repaired", quality["repairs"]), ("noted", notes)):
        lines += [f"  {finding['count']:>7,} {label}: {finding['description']}" for finding in findings]
    return lines


def _describe_inspection(inspection: "Inspection") -> list[str]:
    lines = []
    for file in inspection.files:
        lines.append(f"{file.file}: {file.rows:,} rows, read as {file.table or 'no table'}")
        for column in file.columns:
            values = ", ".join(map(str, column.codes or column.examples))
            used = f" -> {column.used_as}" if column.used_as else ""
            lines.append(f"  {column.name}{used}: {values[:90]}")
    if inspection.preset:
        lines.append(f"\nThe preset {inspection.preset} fits. Upload with --layout {inspection.preset}")
    elif inspection.layout:
        lines.append(f"\nLayout (--save-layout writes it to a file):\n{json.dumps(inspection.layout, indent=2)}")
    lines += [f"To do: {task}" for task in inspection.to_do]
    lines += [f"Fault: {fault}" for fault in inspection.faults]
    if inspection.quality:
        notes = [note.model_dump() for note in inspection.notes]
        lines += ["\nAn upload would succeed.", *_describe_quality(inspection.quality.model_dump(), notes)]
    return lines
