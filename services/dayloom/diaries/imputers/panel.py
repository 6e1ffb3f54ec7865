"""Diaries as arrays, and the one way in which an imputer gets to see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.grid import Codes

Rows = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

MAX_CONTEXT = 32
"""A prediction rests on at most this many of a person's reported days, those around the day to fill."""
NO_DAY = -1
SATURDAY = 6


@dataclass(frozen=True)
class Cases:
    """Days to predict, each with the other days that it may be predicted from. The answers are not in here.

    Day numbers are left out too: only lags remain, so nothing can learn that day 5 is a Saturday.
    """

    weekday: Rows
    """Shape (cases,). 1 is Monday and 0 is unknown."""
    attributes: Rows
    """Shape (cases, attributes). 0 is unknown."""
    seen: Mask
    """Shape (cases, context). Where it is false, the arrays below hold zeros."""
    lags: Rows
    """Shape (cases, context). Negative for earlier days."""
    weekdays: Rows
    codes: Codes
    """Shape (cases, context, slots)."""
    memberships: Floats
    """Shape (cases, context, day types)."""


@dataclass(frozen=True)
class Panel:
    """One row for each person-day. A person's rows are together and in order of day."""

    person: Rows
    """Counts up from 0."""
    day: Rows
    weekday: Rows
    observed: Mask
    codes: Codes
    memberships: Floats
    attributes: Rows
    """Shape (persons, attributes)."""

    @cached_property
    def reported(self) -> Rows:
        return np.flatnonzero(self.observed)

    def context(self, targets: Rows, among: Rows | None = None) -> Rows:
        """For each target, the rows of the same person's other reported days, in order and then `NO_DAY`.

        `among` narrows the reported days to these rows, which are in order.
        """
        pool = self.reported if among is None else among
        owners = self.person[pool]
        first, end = (np.searchsorted(owners, self.person[targets], side) for side in ("left", "right"))
        before, after = (np.searchsorted(pool, targets, side) for side in ("left", "right"))
        own = after - before
        count = np.minimum(end - first - own, MAX_CONTEXT)
        start = np.clip(before - MAX_CONTEXT // 2, first, end - own - count)
        steps = np.arange(count.max(initial=1))
        places = start[:, None] + steps
        places += own[:, None] * (places >= before[:, None])
        return np.append(pool, NO_DAY)[np.where(steps < count[:, None], places, len(pool))]

    def cases(self, targets: Rows, context: Rows) -> Cases:
        seen = context != NO_DAY
        return Cases(
            weekday=self.weekday[targets],
            attributes=self.attributes[self.person[targets]],
            seen=seen,
            lags=(self.day[context] - self.day[targets, None]) * seen,
            weekdays=self.weekday[context] * seen,
            codes=self.codes[context] * seen[..., None],
            memberships=self.memberships[context] * seen[..., None],
        )

    def thinned(self, targets: Rows, context: Rows, rng: np.random.Generator) -> Rows:
        """Hides days in the ways that respondents leave them out, so that one model learns every pattern."""
        lags = self.day[context] - self.day[targets, None]
        seen = context != NO_DAY
        luck = np.where(seen, rng.random(context.shape), 2)
        single = luck == luck.min(axis=1, keepdims=True)
        pivot = (lags * single).sum(axis=1, keepdims=True)
        patterns = [
            (0.44, seen),
            (0.12, luck < rng.random((len(targets), 1))),  # gaps anywhere
            (0.08, single),
            (0.14, np.arange(context.shape[1]) == np.zeros_like(pivot)),  # the first day alone
            (0.10, lags < 0),  # gave up on this day
            (0.10, lags * np.sign(pivot) >= np.abs(pivot)),  # gave up earlier, or began later
            (0.02, ~seen),
        ]
        chosen = rng.choice(len(patterns), len(targets), p=[share for share, _ in patterns])
        kept = np.stack([keep for _, keep in patterns])[chosen, np.arange(len(targets))]
        return np.where(kept, context, NO_DAY)


def with_weekdays(days: pl.DataFrame) -> pl.DataFrame:
    """Fills `weekday` from the date, or else from the person's nearest earlier, then later, day that has one."""
    stated = pl.coalesce("weekday", pl.col("date").dt.weekday()).cast(pl.Int64)
    offset = (stated - pl.col("day")).forward_fill().backward_fill().over("person_id")
    return days.with_columns(weekday=((offset + pl.col("day") - 1) % 7 + 1).cast(pl.Int8))


def indicators(codes: Rows, sizes: list[int]) -> Floats:
    """Columns of codes from 1 to their size, one-hot and side by side. Code 0, unknown, sets nothing."""
    columns = np.repeat(np.arange(len(sizes)), sizes)
    values = np.array([value for size in sizes for value in range(1, size + 1)])
    hot: Floats = (codes[:, columns] == values).astype(np.float32)
    return hot
