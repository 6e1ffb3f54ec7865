"""Filling a whole dataset, a block of persons at a time, so that memory does not grow with it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dayloom.analysis.completed import Completed
from dayloom.analysis.population.build import DRAWS
from dayloom.diaries.diary import Diary
from dayloom.diaries.model_schema import ImputerName
from dayloom.progress import Progress
from dayloom.store.contents import person_blocks

if TYPE_CHECKING:
    from dayloom.diaries.model import DiaryModel

_DAYS_TIMES_DRAWS = 100_000


def completed_blocks(
    model: "DiaryModel",
    diary: Diary,
    progress: Progress,
    *,
    imputer: ImputerName | None = None,
    draws: int = 0,
    seed: int = 0,
) -> Iterator[Completed]:
    """With at least the draws that population estimates need."""
    draws, done = max(draws, DRAWS), 0
    for days in person_blocks(diary.days, _DAYS_TIMES_DRAWS // draws):
        progress("imputing", done / diary.days.height)
        persons = diary.persons.join(days, on="person_id", how="semi")
        yield model.complete(days, persons, imputer=imputer, draws=draws, seed=seed)
        done += days.height
