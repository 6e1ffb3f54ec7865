"""The membership and position of any chain, which depend on the model and that chain alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture import Mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.diaries.embedding import Embedding
from dayloom.diaries.slot_mixture import SlotDays, SlotMixture
from dayloom.grid import Codes
from dayloom.progress import Progress

_BLOCK = 8192
_LAYOUT_BLOCK = 64


class Placement(NamedTuple):
    day_types: NDArray[np.intp]
    """Shape (chains,): the largest membership."""
    memberships: Floats
    """Shape (chains, types)."""
    positions: Floats
    """Shape (chains, 2)."""


@dataclass(frozen=True, eq=False)
class Placer:
    embedding: Embedding
    mixture: Mixture | SlotMixture
    memberships: Floats
    """Of the embedded chains."""

    @cached_property
    def chains(self) -> pl.Series:
        return self.embedding.grid.decode(self.embedding.codes)

    @cached_property
    def _sorted(self) -> NDArray[np.bytes_]:
        """Chains are embedded in sorted order."""
        return self.embedding.grid.as_bytes(self.embedding.codes)

    @cached_property
    def positions(self) -> Floats:
        return self.embedding.points[:, :2].astype(float)

    def place(self, codes: Codes, progress: Progress) -> Placement:
        memberships, positions = self._answer(codes, (self.memberships, self.positions), self._place_new, progress)
        return Placement(memberships.argmax(axis=1), memberships, positions)

    def memberships_of(self, codes: Codes, progress: Progress) -> Floats:
        def of_new(new: Codes) -> tuple[Floats]:
            read = self._read_slots(new)
            return (self._place_new(new)[0] if read is None else read,)

        return self._answer(codes, (self.memberships,), of_new, progress)[0]

    def _answer(
        self,
        codes: Codes,
        fitted: tuple[Floats, ...],
        of_new: Callable[[Codes], tuple[Floats, ...]],
        progress: Progress,
    ) -> list[Floats]:
        """Looks fitted chains up, and works out each distinct new one once."""
        distinct, first, order = np.unique(self.embedding.grid.as_bytes(codes), return_index=True, return_inverse=True)
        rows = np.searchsorted(self._sorted, distinct).clip(max=len(self._sorted) - 1)
        answers = [known[rows] for known in fitted]
        new = np.flatnonzero(self._sorted[rows] != distinct)
        size = _LAYOUT_BLOCK if self._lays_out else _BLOCK
        for start in range(0, len(new), size):
            progress("placing", start / len(new))
            block = new[start : start + size]
            for answer, found in zip(answers, of_new(codes[first[block]]), strict=True):
                answer[block] = found
        return [answer[order] for answer in answers]

    @property
    def _lays_out(self) -> bool:
        return self.embedding.options.places_by_mixture and isinstance(self.mixture, Mixture)

    def _read_slots(self, codes: Codes) -> Floats | None:
        """The refined mixture's posterior, where that is the rule. It needs no neighbours."""
        if self.embedding.options.places_by_mixture and isinstance(self.mixture, SlotMixture):
            return self.mixture.posterior(SlotDays(codes, len(self.embedding.grid.activities)))[0]
        return None

    def _place_new(self, codes: Codes) -> tuple[Floats, Floats]:
        embedding = self.embedding
        if self._lays_out and isinstance(self.mixture, Mixture):
            points = embedding.lay_out(codes)
            return self.mixture.memberships(points), points[:, :2]
        weights, read = embedding.weights(codes), self._read_slots(codes)
        return weights @ self.memberships if read is None else read, (weights @ embedding.points)[:, :2]
