"""The figures that totals give. Leading axes, such as replicates, pass through."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dayloom.analysis.population.columns import WEIGHT, Columns
from dayloom.analysis.population.jackknife import ratio
from dayloom.analysis.population.population import Floats
from dayloom.analysis.population.schema import Resolution
from dayloom.grid import Grid


def means(totals: Floats) -> Floats:
    return ratio(totals, totals[..., WEIGHT, None])


def occupancy(day: Floats, columns: Columns) -> Floats:
    """Slots by activities, from `means`."""
    return day[..., columns.occupancy].reshape(*day.shape[:-1], columns.slots, columns.activities)


def summing_to_one(shares: Floats) -> Floats:
    """Takes out the rounding of stored probabilities."""
    return ratio(shares, shares.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Times:
    """The slots, or the clock hours that they touch."""

    labels: list[str]
    covers: Floats
    """Shape (times, slots): the share of each time that a slot covers."""
    begins: Floats
    """Shape (times, slots): 1 where a slot begins in the time, so that a change into it counts there."""

    @classmethod
    def of(cls, grid: Grid, resolution: Resolution) -> Self:
        if resolution == "slot":
            return cls([grid.clock(slot) for slot in range(grid.slots)], np.eye(grid.slots), np.eye(grid.slots))
        edges = grid.start_minute + grid.slot_minutes * np.arange(grid.slots + 1)
        hours = np.arange(edges[0] // 60, (edges[-1] - 1) // 60 + 1)[:, None]
        overlap = (np.minimum(edges[1:], 60 * hours + 60) - np.maximum(edges[:-1], 60 * hours)).clip(min=0)
        begins = (edges[:-1] // 60 == hours).astype(np.float64)
        return cls([f"{hour:02}:00" for hour in hours.flat], overlap / overlap.sum(axis=1, keepdims=True), begins)
