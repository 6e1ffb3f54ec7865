"""Filling a whole dataset. Each stored part of its days is a shard, so memory does not grow with the dataset."""

from collections.abc import Iterator

import polars as pl

from dayloom.analysis.population.build import DRAWS, Arrays, population_of, reduce_days
from dayloom.analysis.population.population import Population
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.model_schema import NO_WEEKDAYS, ImputerName
from dayloom.jobs import datasets
from dayloom.jobs.imputations import write_block
from dayloom.jobs.models import MODEL, diary_model_in
from dayloom.jobs.shards import Task, run_shards
from dayloom.jobs.work import Work
from dayloom.memory import release_freed_memory
from dayloom.progress import Progress, span
from dayloom.schema import Options
from dayloom.state import State
from dayloom.store.contents import Contents, ContentWriter, person_blocks
from dayloom.store.objects import Manifest, keys_of
from dayloom.store.rows import Dataset, Json, Result

_DAYS_TIMES_DRAWS = 60_000
_REDUCED = "reduced"


class Completion(Options):
    imputer: ImputerName | None = None
    draws: int = 0
    seed: int = 0
    keep_days: bool = True
    """Whether the days themselves are wanted, besides the population."""


def complete_dataset(
    work: Work, dataset: Dataset, model: Result, options: Completion, progress: Progress
) -> tuple[Population, Manifest]:
    """The population, and the stored days and profiles."""
    datasets.require_days(dataset)
    shared = {MODEL: model.objects[MODEL], datasets.PERSONS: dataset.objects[datasets.PERSONS]}
    tasks = [
        Task("completion", shared | {datasets.DAYS: [part]}, options.model_dump())
        for part in dataset.objects[datasets.DAYS]
    ]
    outputs = run_shards(work, tasks, "imputing", span(progress, 0, 0.9))

    progress("adding up", 0.9)
    release_freed_memory()
    stored: Manifest = {}
    for output in outputs:
        for name, parts in output.items():
            stored.setdefault(name, []).extend(parts)
    reduced = {_REDUCED: stored.pop(_REDUCED)}
    work.scratch |= keys_of([reduced])
    settings = DiarySettings.model_validate(dataset.settings)
    population = population_of(
        _numbered_on(work.store.contents(reduced).states(_REDUCED)),
        work.contents(dataset).table(datasets.PERSONS),
        settings.grid,
        absent_days=settings.absent_days,
        saw_day_without_trips=_saw_day_without_trips(work, dataset),
    )
    return population, stored


def completion_warnings(dataset: Dataset, model: Result, population: Population) -> list[str]:
    """The model's own, and what this dataset lacks that the model could have used."""
    if population.observed_count == len(population.days.person):
        return []
    warnings: list[str] = list(model.document["warnings"])
    if not population.days.weekday.any():
        warnings.append(NO_WEEKDAYS)
    used = model.document["attributes"]
    if absent := set(used) - set(dataset.document["attributes"]):
        warnings.append(
            f"{dataset.name} lacks {len(absent)} of the model's {len(used)} attributes, which count as unknown."
        )
    return list(dict.fromkeys(warnings))


def run_shard(inputs: Contents, options: Json, writer: ContentWriter, progress: Progress) -> None:
    asked, model, days = Completion(**options), diary_model_in(inputs), inputs.table(datasets.DAYS)
    persons = inputs.persons(datasets.PERSONS, days["person_id"].unique().to_list())
    draws, done = max(asked.draws, DRAWS), 0
    for block in person_blocks(days, _DAYS_TIMES_DRAWS // draws):
        progress("imputing", done / days.height)
        diarists = persons.join(block, on="person_id", how="semi", maintain_order="left")
        completed = model.complete(block, diarists, imputer=asked.imputer, draws=draws, seed=asked.seed)
        if asked.keep_days:
            write_block(writer, completed, diarists, model.grid, asked.draws)
        writer.add_state(_REDUCED, State(arrays=reduce_days(completed, diarists["person_id"], model.grid)))
        done += block.height


def _numbered_on(blocks: Iterator[State]) -> Iterator[Arrays]:
    """Each block numbers its persons from 0. Blocks and persons are in the same order, and every person has days."""
    before = 0
    for block in blocks:
        persons = block.arrays["person"] + before
        before = int(persons[-1]) + 1
        yield block.arrays | {"person": persons}


def _saw_day_without_trips(work: Work, dataset: Dataset) -> bool | None:
    """None where the tables do not say, so that it is judged from the chains."""
    if "days" in dataset.objects:
        return work.contents(dataset).table("days").select((pl.col("trip_count") == 0).any()).item() or None
    return None if dataset.objects.keys() & {"chains", "episodes"} else False
