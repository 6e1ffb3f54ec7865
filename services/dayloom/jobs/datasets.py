"""A dataset's stored form: the native tables as they were merged, and the days and persons built from them."""

from collections.abc import Sequence

import polars as pl

from dayloom.diaries import assemble as diary_assemble
from dayloom.diaries import merge as diary_merge
from dayloom.diaries.diary import Diary, DiarySettings
from dayloom.errors import InvalidInputError
from dayloom.jobs.work import Work
from dayloom.native import SCHEMAS, Mode, Tables
from dayloom.quality import Finding, Quality
from dayloom.schema import Document
from dayloom.sensors import assemble as sensor_assemble
from dayloom.sensors import merge as sensor_merge
from dayloom.sensors.assemble import SensorDays
from dayloom.sensors.schema import SensorSettings
from dayloom.store.rows import Dataset

DAYS, PERSONS = "built-days", "built-persons"
_TABLE_PART_ROWS = 2_000_000


class DatasetSummary(Document):
    person_count: int = 0
    day_count: int = 0
    """Observed days."""
    row_counts: dict[str, int] = {}
    """Of each table, over all batches."""
    attributes: list[str] = []
    features: list[str] = []
    quality: Quality = Quality()
    notes: list[Finding] = []
    """What was left out of the latest batch's files or read as blank, and what it displaced."""


def settings_of(dataset: Dataset) -> DiarySettings | SensorSettings:
    return (DiarySettings if dataset.kind == "diary" else SensorSettings).model_validate(dataset.settings)


def stored_tables(work: Work, dataset: Dataset) -> dict[str, pl.DataFrame]:
    return {name: work.contents(dataset).table(name) for name in dataset.objects if name in SCHEMAS}


def merged(dataset: Dataset, stored: Tables, sent: Tables, mode: Mode) -> tuple[Tables, list[Finding]]:
    """The tables after a batch, and notes on what it displaced."""
    settings = settings_of(dataset)
    if isinstance(settings, DiarySettings):
        return diary_merge.merge_with_notes(stored, sent, mode=mode, settings=settings)
    return sensor_merge.merge_batch(stored, sent, mode=mode, settings=settings), []


def rebuild(work: Work, dataset: Dataset, tables: Tables, notes: Sequence[Finding] = ()) -> None:
    """Stages the dataset's next version."""
    settings = settings_of(dataset)
    data: Diary | SensorDays
    if isinstance(settings, DiarySettings):
        data = diary_assemble.build_diary(tables, settings)
    else:
        data = sensor_assemble.build_sensor_days(tables, settings)
    writer = work.writer()
    for name, table in tables.items():
        for start in range(0, table.height, _TABLE_PART_ROWS):
            writer.add_table(name, table.slice(start, _TABLE_PART_ROWS))
    writer.add_sorted(DAYS, data.days, rows=work.store.settings.shard_days)
    writer.add_sorted(PERSONS, data.persons, rows=50_000)
    summary = DatasetSummary(
        person_count=data.persons.height,
        day_count=data.quality.observed,
        row_counts={name: table.height for name, table in tables.items()},
        attributes=[name for name in data.persons.columns if name not in SCHEMAS["persons"]],
        features=data.features if isinstance(data, SensorDays) else [],
        quality=data.quality,
        notes=list(notes),
    )
    work.save_dataset(dataset, summary, writer)


def load_diary(work: Work, name: str) -> Diary:
    dataset = work.dataset(name)
    return Diary(*_days_and_persons(work, dataset), DiarySettings.model_validate(dataset.settings))


def load_sensor_days(work: Work, name: str) -> SensorDays:
    dataset = work.dataset(name)
    return SensorDays(*_days_and_persons(work, dataset), SensorSettings.model_validate(dataset.settings))


def require_days(dataset: Dataset) -> None:
    if not dataset.document.get("person_count"):
        raise InvalidInputError(f"The dataset {dataset.name!r} has no days. Send it a batch first.")


def _days_and_persons(work: Work, dataset: Dataset) -> tuple[pl.DataFrame, pl.DataFrame]:
    require_days(dataset)
    return work.contents(dataset).table(DAYS), work.contents(dataset).table(PERSONS)
