"""A survey's days and persons, as every diary method takes them."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl
from pydantic import Field

from dayloom.grid import MINUTES_PER_DAY, Grid
from dayloom.quality import Quality
from dayloom.schema import Options

DAYS_SCHEMA: dict[str, pl.DataType] = {
    "person_id": pl.String(),
    "day": pl.Int32(),
    "date": pl.Date(),
    "weekday": pl.Int8(),
    "status": pl.String(),
    "reason": pl.String(),
    "chain": pl.String(),
    "weight": pl.Float64(),
}


class DiarySettings(Options):
    grid: Grid = Grid()
    turn_minute: int = Field(180, ge=0, lt=MINUTES_PER_DAY)
    """When one survey day ends and the next begins, in minutes after midnight, unless a layout says."""
    absent_days: Literal["unknown", "home"] = "unknown"
    """What a diary day with no records is: a day to impute, or a day spent at home."""
    link_mode_changes: bool = False
    """Whether legs that end in a change of mode are joined into one trip."""


@dataclass(frozen=True)
class Diary:
    days: pl.DataFrame
    """`DAYS_SCHEMA`, sorted by person and day. Each diarist has every day from 1 to 7, or to their last.

    `status` is observed, missing or rejected, and only an observed day has a chain. Consecutive day numbers are
    consecutive dates unless the records say otherwise. `date`, `weekday` and `weight` are null where they are unknown.
    """
    persons: pl.DataFrame
    """One row for each diarist, sorted: person_id, household_id and weight (both may be null), then attributes."""
    settings: DiarySettings = field(default_factory=DiarySettings)
    quality: Quality = field(default_factory=Quality)

    @property
    def grid(self) -> Grid:
        return self.settings.grid

    @property
    def observed(self) -> pl.DataFrame:
        return self.days.filter(pl.col("status") == "observed")
