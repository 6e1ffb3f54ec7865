"""The membership and position of any chain, which depend on the model and that chain alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture import Mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.diaries.embedding import Embedding
from dayloom.diaries.slot_mixture import SlotDays, SlotMixture
from dayloom.grid import Codes
from dayloom.progress import Progress, silent

_BLOCK = 8192
_LAYOUT_BLOCK = 64


class Placement(NamedTuple):
    day_types: NDArray[np.intp]
    """Shape (chains,): the largest membership."""
    memberships: Floats
    """Shape (chains, types)."""
    positions: Floats
    """Shape (chains, 2)."""


class Placed(NamedTuple):
    """Distinct chains in sorted order, with their answers."""

    chains: pl.Series
    memberships: Floats
    positions: Floats


@dataclass(frozen=True, eq=False)
class Placer:
    embedding: Embedding
    mixture: Mixture | SlotMixture
    memberships: Floats
    """Of the embedded chains."""

    @property
    def fitted(self) -> Placed:
        embedding = self.embedding
        return Placed(embedding.grid.decode(embedding.codes), self.memberships, embedding.points[:, :2].astype(float))

    def place_days(self, chains: pl.Series, known: Placed, progress: Progress = silent) -> Placement:
        placed = self.place_distinct(chains.unique().sort(), known, progress)
        rows = placed.chains.search_sorted(chains).to_numpy()
        return Placement(placed.memberships.argmax(axis=1)[rows], placed.memberships[rows], placed.positions[rows])

    def place_distinct(self, chains: pl.Series, known: Placed, progress: Progress) -> Placed:
        """Takes distinct chains in sorted order, and looks up those that are known."""
        rows = known.chains.search_sorted(chains).to_numpy().clip(max=len(known.chains) - 1)
        memberships, positions = known.memberships[rows], known.positions[rows]
        new = np.flatnonzero((known.chains.gather(rows) != chains).to_numpy())
        size = _LAYOUT_BLOCK if self._lays_out else _BLOCK
        for start in range(0, len(new), size):
            progress("placing", start / len(new))
            block = new[start : start + size]
            memberships[block], positions[block] = self._place_new(self.embedding.grid.encode(chains.gather(block)))
        return Placed(chains, memberships, positions)

    @property
    def _lays_out(self) -> bool:
        return self.embedding.options.placement == "mixture" and isinstance(self.mixture, Mixture)

    def _place_new(self, codes: Codes) -> tuple[Floats, Floats]:
        embedding = self.embedding
        if self._lays_out and isinstance(self.mixture, Mixture):
            points = embedding.lay_out(codes)
            return self.mixture.memberships(points), points[:, :2]
        weights = embedding.weights(codes)
        positions = (weights @ embedding.points)[:, :2]
        if embedding.options.placement == "mixture" and isinstance(self.mixture, SlotMixture):
            return self.mixture.posterior(SlotDays(codes, len(embedding.grid.activities)))[0], positions
        return weights @ self.memberships, positions
