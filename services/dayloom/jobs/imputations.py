"""An imputation's stored form, and completed persons as callers read them."""

from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.completed import Completed
from dayloom.diaries.model_schema import ImputerName
from dayloom.grid import Grid
from dayloom.schema import Document
from dayloom.store.contents import Contents, ContentWriter

DAYS, PROFILES, POPULATION = "days", "profiles", "population"
_COLUMNS = ("person_id", "day", "source", "day_type", "chain", "date", "weekday", "weight", "membership")
_DESIGN = ("person_weight", "household_id")
"""What someone with only the export needs for weighted estimates and their errors."""
_IS_IMPUTED = pl.col("source") == "imputed"


class ImputationSummary(Document):
    grid: Grid
    imputer: ImputerName
    draws: int
    seed: int
    person_count: int
    day_count: int
    observed_day_count: int
    imputed_day_count: int
    warnings: list[str]
    """What the imputer could not know or learn."""


def day_rows(completed: Completed, grid: Grid, draws: int) -> pl.DataFrame:
    """One row for each day. With draws, an imputed day also lists them."""
    days = completed.days.with_columns(membership=pl.Series(completed.memberships)).select(_COLUMNS)
    if not draws:
        return days
    chains = grid.decode(completed.draws[:, :draws].reshape(-1, grid.slots))
    listed = chains.reshape((len(completed.draws), draws)).arr.to_list()
    return days.with_columns(
        draws=listed.gather(days.select(pl.when(_IS_IMPUTED).then(_IS_IMPUTED.cum_sum() - 1))[:, 0])
    )


def stacked_draws(days: pl.DataFrame, draws: int) -> pl.DataFrame:
    """From `day_rows`, one row for each day and draw. Draws count from 1."""
    numbers = pl.DataFrame({"draw": range(1, draws + 1)})
    drawn = pl.col("draws").list.get(pl.col("draw") - 1, null_on_oob=True)
    return (
        days.drop("membership")
        .join(numbers, how="cross", maintain_order="left_right")
        .select("person_id", "day", "draw", "source", chain=pl.coalesce(drawn, "chain"))
    )


def write_block(writer: ContentWriter, completed: Completed, persons: pl.DataFrame, grid: Grid, draws: int) -> None:
    """Parts are small because reading one person means reading, and checking, a whole part."""
    design = persons.select("person_id", person_weight="weight", household_id="household_id")
    days = day_rows(completed, grid, draws).join(design, on="person_id", how="left", maintain_order="left")
    lists = [name for name in ("membership", "draws") if name in days.columns]
    writer.add_sorted(DAYS, days.select(pl.exclude(lists), *lists), rows=2000, encoding="arrows")
    profiles = pl.Series("profile", completed.profiles.reshape(-1, grid.slots * len(grid.activities)))
    writer.add_sorted(
        PROFILES, completed.days.filter(_IS_IMPUTED).select("person_id").hstack([profiles]), rows=250, encoding="arrows"
    )


def read_person(contents: Contents, grid: Grid, person_id: str) -> dict[str, Any] | None:
    days = contents.persons(DAYS, [person_id])
    stored = contents.persons(PROFILES, [person_id])["profile"] if "imputed" in days["source"].to_list() else ()
    profiles = np.asarray(stored, np.float32).reshape(-1, grid.slots, len(grid.activities))
    return next(iter(person_documents(days, profiles, grid)), None)


def person_documents(days: pl.DataFrame, imputed_profiles: NDArray[np.float32], grid: Grid) -> list[dict[str, Any]]:
    """From `day_rows`, and the profiles of the imputed ones among them."""
    profiles = grid.one_hot(grid.encode(days["chain"]))
    profiles[(days["source"] == "imputed").to_numpy()] = imputed_profiles
    rows = [
        row | {"membership": membership, "profile": profile}
        for row, membership, profile in zip(
            days.drop("membership", *_DESIGN, strict=False).iter_rows(named=True),
            days["membership"].to_numpy(),
            profiles,
            strict=True,
        )
    ]
    return [
        {"person_id": person_id, "days": list(own)}
        for person_id, own in groupby(rows, lambda row: row.pop("person_id"))
    ]
