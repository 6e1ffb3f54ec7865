"""The rule that puts a day in one of the five families."""

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.population.schema import FAMILIES
from dayloom.grid import Codes, Grid

HOME_DAY_MINUTES = 90
_PURPOSES = ("WS", "AME", "LRN")
"""The activities of the three families that lie between home and mixed."""
_MODE_CHANGE = "C"


def family_of(codes: Codes, grid: Grid) -> NDArray[np.uint8]:
    """Positions in `FAMILIES`, for chains of shape (chains, slots).

    A day is a home day if at most 90 minutes of it are away from home. Otherwise it belongs to the family that takes
    two thirds or more of the time away, changes of mode aside, and is mixed if none does.
    """

    def slots_in(letters: str) -> NDArray[np.int16]:
        wanted = np.array([letter in letters and letter != grid.home for letter in grid.activities])
        counts: NDArray[np.int16] = wanted.take(codes).sum(axis=1, dtype=np.int16)
        return counts

    away = slots_in(grid.activities)
    at_stops = np.maximum(away - slots_in(_MODE_CHANGE), 1)
    tests = [away * grid.slot_minutes <= HOME_DAY_MINUTES, *(3 * slots_in(each) >= 2 * at_stops for each in _PURPOSES)]
    return np.select(tests, list(range(len(tests))), len(FAMILIES) - 1).astype(np.uint8)
