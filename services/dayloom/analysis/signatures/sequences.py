"""Persons' days as runs of rows, and the signatures counted from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats

Indices = NDArray[np.intp]
_BLOCK_CELLS = 2**21


def time_column(days: pl.DataFrame) -> str:
    """Diaries are ordered by day, since they may lack dates; sensor days have only a date."""
    return "day" if "day" in days.columns else "date"


def run_rows(starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """The rows of several runs, one after another, and the run that each belongs to."""
    run = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(run)) + (starts - (lengths.cumsum() - lengths))[run], run


@dataclass(frozen=True)
class Sequences:
    """Each sequence is a run of rows: a person's days, or a window of them."""

    labels: Indices
    """The day type of each row."""
    memberships: Floats | None
    """Shape (rows, day types), where these are counted in place of the labels."""
    day_types: int
    follows: NDArray[np.bool_]
    """Whether each row makes a transition from the row before."""
    starts: Indices
    lengths: Indices

    @classmethod
    def of(
        cls,
        days: pl.DataFrame,
        memberships: NDArray[np.floating],
        *,
        soft: bool = False,
        bridge_gaps: bool = False,
        wave_gap_days: int | None = None,
    ) -> Self:
        """A sequence for each person, or each of their waves, from days sorted by person and time."""
        gaps = days[time_column(days)].to_physical().diff().fill_null(0).to_numpy()
        begins = days["person_id"].is_first_distinct().to_numpy()
        if wave_gap_days is not None:
            begins = begins | (gaps > wave_gap_days)
        starts = np.flatnonzero(begins)
        return cls(
            labels=memberships.argmax(axis=1),
            memberships=np.asarray(memberships, dtype=np.float64) if soft else None,
            day_types=memberships.shape[1],
            follows=(gaps == 1) | bridge_gaps,
            starts=starts,
            lengths=np.diff(starts, append=days.height),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def runs(self, starts: Indices, lengths: Indices | int) -> "Sequences":
        """Other runs of the same rows."""
        lengths = np.broadcast_to(lengths, starts.shape)
        return Sequences(self.labels, self.memberships, self.day_types, self.follows, starts, lengths)

    def blocks(self) -> Iterator["Sequences"]:
        """A few sequences at a time, since everyone's transition matrices can take gigabytes."""
        size = max(_BLOCK_CELLS // self.day_types**2, 1)
        return (
            self.runs(self.starts[at : at + size], self.lengths[at : at + size]) for at in range(0, len(self), size)
        )

    def amounts(self, day_type: int) -> Floats:
        """How much each row counts towards one day type."""
        return (self.labels == day_type).astype(float) if self.memberships is None else self.memberships[:, day_type]

    def shares(self) -> Floats:
        """The unranked signatures, shape (sequences, day types)."""
        rows, run = run_rows(self.starts, self.lengths)
        if self.memberships is None:
            cells = np.bincount(run * self.day_types + self.labels[rows], minlength=len(self) * self.day_types)
            totals = cells.reshape(len(self), self.day_types)
        else:
            totals = np.add.reduceat(self.memberships[rows], self.lengths.cumsum() - self.lengths)
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def ranked(self) -> Floats:
        return -np.sort(-self.shares())

    def transitions(self) -> Floats:
        """Shape (sequences, day types, day types). The row of a type that was never left is uniform."""
        return self._normalised_transitions()[0]

    def has_transition(self) -> NDArray[np.bool_]:
        so_far = self.follows.cumsum()
        return so_far[self.starts + self.lengths - 1] > so_far[self.starts]

    def population_transitions(self) -> Floats:
        """Each row is the mean over the sequences that left that type, and uniform where none did."""
        sums = np.zeros((self.day_types, self.day_types))
        for block in self.blocks():
            matrices, left = block._normalised_transitions()
            sums += matrices.sum(axis=0, where=left[..., None])
        sums[~sums.any(axis=1)] = 1
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))

    def _normalised_transitions(self) -> tuple[Floats, NDArray[np.bool_]]:
        rows, run = run_rows(self.starts + 1, self.lengths - 1)
        rows, run = rows[self.follows[rows]], run[self.follows[rows]]
        counts = np.zeros((len(self), self.day_types, self.day_types))
        if self.memberships is None:
            np.add.at(counts, (run, self.labels[rows - 1], self.labels[rows]), 1)
        else:
            after = self.memberships[rows]
            firsts = np.flatnonzero(np.diff(run, prepend=-1))
            for day_type in range(self.day_types):
                counts[run[firsts], day_type] = np.add.reduceat(
                    self.memberships[rows - 1, day_type, None] * after, firsts
                )
        # With memberships every type is visited a little. Less than a millionth of a day is no evidence of a row.
        left = counts.sum(axis=2) > 1e-6
        counts[~left] = 1
        counts /= counts.sum(axis=2, keepdims=True)
        return counts, left
