"""Weighted totals of days, side by side in one row, and the compiled loops that add them up.

Every figure is a ratio of these totals, so one pass over the days serves estimates and their replicates alike.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dayloom.analysis.population.population import Floats, Index
from dayloom.analysis.population.schema import FAMILIES
from dayloom.grid import Codes, Grid

WEIGHT = 0
_FIRST_FAMILY = 1
_FIRST_ACTIVITY = _FIRST_FAMILY + len(FAMILIES)


@dataclass(frozen=True)
class Columns:
    """The weight, then families, participation, changes by slot, slots by activities, and day types."""

    slots: int
    activities: int
    types: int

    @classmethod
    def of(cls, grid: Grid | None, types: int) -> "Columns":
        return cls(grid.slots, len(grid.activities), types) if grid else cls(0, 0, types)

    @property
    def families(self) -> slice:
        return slice(_FIRST_FAMILY, _FIRST_ACTIVITY)

    @property
    def participation(self) -> slice:
        return _after(self.families, self.activities)

    @property
    def changes(self) -> slice:
        return _after(self.participation, self.slots)

    @property
    def marks(self) -> slice:
        """The columns that need whole days, and so cannot come from a profile."""
        return slice(0, self.changes.stop)

    @property
    def occupancy(self) -> slice:
        return _after(self.marks, self.slots * self.activities)

    @property
    def day_types(self) -> slice:
        return _after(self.occupancy, self.types)

    def zeros(self, bins: int) -> Floats:
        return np.zeros((bins, self.day_types.stop))


def _after(previous: slice, length: int) -> slice:
    return slice(previous.stop, previous.stop + length)


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def add_chains(
    totals: Floats, bins: Index, weights: Floats, rows: Index, codes: Codes, family: NDArray[np.uint8], activities: int
) -> None:
    """Adds the marks and occupancy of each of the chains in `rows` to its bin."""
    slots = codes.shape[1]
    first_change = _FIRST_ACTIVITY + activities
    first_slot = first_change + slots
    for at, row in enumerate(rows):
        weight, chain, total = weights[at], codes[row], totals[bins[at]]
        total[WEIGHT] += weight
        total[_FIRST_FAMILY + family[row]] += weight
        seen = 0
        for slot in range(slots):
            # Unsigned, so that no time goes on checking for a negative index.
            total[np.uint64(first_slot + slot * activities + chain[slot])] += weight
            seen |= 1 << chain[slot]
        changes, before, after = total[first_change + 1 : first_slot], chain[:-1], chain[1:]
        for slot in range(slots - 1):
            changes[slot] += weight if after[slot] != before[slot] else 0.0
        participation = total[_FIRST_ACTIVITY:first_change]
        for activity in range(activities):
            participation[activity] += weight * ((seen >> activity) & 1)


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def add_rows(totals: Floats, bins: Index, weights: Floats, rows: Index, values: NDArray[Any], first: int) -> None:
    """Adds each of the `rows` of `values` to its bin, from the column `first` on."""
    for at, row in enumerate(rows):
        weight, source, total = weights[at], values[row], totals[bins[at], first:]
        for column in range(len(source)):
            total[column] += weight * source[column]
