"""Several datasets as one, for a model that is fitted on them together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import polars as pl

from dayloom.diaries.diary import Diary
from dayloom.sensors.assemble import SensorDays

Data = TypeVar("Data", Diary, SensorDays)


def pooled(parts: Sequence[Data]) -> Data:
    """Their ids are kept apart, since two surveys may both have a person 1."""
    if len(parts) == 1:
        return parts[0]

    def stacked(frames: Sequence[pl.DataFrame], *ids: str) -> pl.DataFrame:
        prefixed = (
            frame.with_columns((f"{index:02}/" + pl.col(name)).alias(name) for name in ids)
            for index, frame in enumerate(frames)
        )
        return pl.concat(prefixed, how="diagonal")

    days = stacked([part.days for part in parts], "person_id")
    return replace(parts[0], days=days, persons=stacked([part.persons for part in parts], "person_id", "household_id"))


def unpooled(ids: pl.Expr, part_count: int) -> pl.Expr:
    """The ids as they were sent."""
    return ids if part_count == 1 else ids.str.replace(r"^\d+/", "")
