"""Diaries with their missing days filled in."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.grid import Codes


@dataclass(frozen=True)
class Completed:
    """All the days of some persons. A large survey is a sequence of these, split between persons."""

    days: pl.DataFrame
    """person_id, day, date, weekday, source (observed or imputed), day_type, chain and the day's weight.

    A person's rows are together and in order. An imputed day's chain is one whole day to stand for it.
    """
    memberships: NDArray[np.float32]
    """Shape (days, day types)."""
    profiles: NDArray[np.float32]
    """Shape (imputed days, slots, activities), in the order of `days`. An observed day's profile is its chain."""
    draws: Codes
    """Shape (imputed days, draws, slots): whole days sampled from the prediction."""
