"""A mixture over the chains themselves: Gaussians of one shared variance around mean days, on one-hot slots."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dayloom.analysis.mixture_terms import Floats
from dayloom.grid import Codes
from dayloom.state import State

_TOLERANCE = 1e-3
_TINY = 1e-12
_LOG_FLOOR = -50.0


class SlotDays:
    """Weighted one-hot days, kept as their changes of activity: products cost by the episode, not by the slot."""

    def __init__(self, codes: Codes, activities: int, weights: Floats | None = None) -> None:
        self.weights = np.ones(len(codes)) if weights is None else weights
        self.squares = np.full(len(codes), float(codes.shape[1]))
        self.shape = codes.shape[1], activities
        begins = np.ones(codes.shape, bool)
        begins[:, 1:] = codes[:, 1:] != codes[:, :-1]
        days, slots = np.nonzero(begins)
        later = slots > 0
        begun = slots * activities + codes[days, slots]
        ended = (slots * activities + codes[days, slots - 1])[later]
        signs = np.repeat([1.0, -1.0], [len(begun), len(ended)])
        cells = np.concatenate([days, days[later]]), np.concatenate([begun, ended])
        self._changes = sparse.csr_array((signs, cells), (len(codes), codes.shape[1] * activities))

    def sums(self, memberships: Floats) -> Floats:
        """The weighted sum of each type's days, shape (types, slots, activities)."""
        changes = self._changes.T @ (memberships * self.weights[:, None])
        # Rounding leaves traces below zero where every episode has ended.
        sums: Floats = changes.T.reshape(-1, *self.shape).cumsum(axis=1).clip(min=0)
        return sums

    def overlaps(self, profiles: Floats) -> Floats:
        """Each day's dot product with each profile, shape (days, types). A row depends on no other day."""
        remaining = profiles[:, ::-1].cumsum(axis=1)[:, ::-1]
        overlaps: Floats = self._changes @ remaining.reshape(len(profiles), -1).T
        return overlaps


@dataclass(frozen=True, eq=False)
class SlotMixture:
    sizes: Floats
    """Days in each type, shape (types,)."""
    profiles: Floats
    """Shape (types, slots, activities)."""
    temperature: float = 1.0
    """Twice the variance."""
    converged: bool = False

    @classmethod
    def of(cls, days: SlotDays, memberships: Floats, temperature: float = 1.0) -> Self:
        sums = days.sums(memberships) + _TINY
        totals = sums.sum(axis=2, keepdims=True)
        return cls(totals[:, 0, 0], sums / totals, temperature)

    @classmethod
    def pooled(cls, mixtures: list[Self]) -> Self:
        return cls(np.concatenate([one.sizes for one in mixtures]), np.concatenate([one.profiles for one in mixtures]))

    @property
    def spread(self) -> float:
        """The mean squared distance from a day to its type's profile."""
        return float(self.profiles.shape[1] - np.average(np.square(self.profiles).sum(axis=(1, 2)), weights=self.sizes))

    def posterior(self, days: SlotDays) -> tuple[Floats, Floats]:
        """Memberships (days, types), and log-likelihoods (days,) up to a constant."""
        scores = days.overlaps(self.profiles * (2 / self.temperature))
        scores += np.log(self.sizes) - np.square(self.profiles).sum(axis=(1, 2)) / self.temperature
        peaks = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], axis=1)
        scores -= peaks
        np.exp(np.maximum(scores, _LOG_FLOOR, out=scores), out=scores)
        totals = scores.sum(axis=1, keepdims=True)
        scores /= totals
        return scores, (peaks + np.log(totals))[:, 0]

    def refitted(self, days: SlotDays, softness: float, steps: int) -> Self:
        """After EM, at a temperature in proportion to the present spread, so that the grid's size does not matter."""
        mixture = replace(self, temperature=softness * max(self.spread, 1.0))
        before = -np.inf
        for _ in range(steps):
            memberships, likelihoods = mixture.posterior(days)
            likelihood = np.average(likelihoods, weights=days.weights)
            if abs(likelihood - before) < _TOLERANCE:
                return replace(mixture, converged=True)
            mixture, before = self.of(days, memberships, mixture.temperature), likelihood
        return mixture

    def merged(self, types: int) -> Self:
        """Ward's rule: again and again, joins the two types whose union adds the least spread."""
        sizes, flat = self.sizes.copy(), self.profiles.reshape(len(self.sizes), -1)
        sums, products = flat * sizes[:, None], flat @ flat.T
        squares = products.diagonal()
        costs = (squares[:, None] + squares - 2 * products) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        left = np.ones(len(sizes), bool)
        for _ in range(len(sizes) - types):
            kept, gone = divmod(int(costs.argmin()), len(sizes))
            joined = (sizes[kept] + sizes) * costs[kept] + (sizes[gone] + sizes) * costs[gone]
            costs[kept] = costs[:, kept] = (joined - sizes * costs[kept, gone]) / (sizes[kept] + sizes[gone] + sizes)
            costs[gone] = costs[:, gone] = np.inf
            sizes[kept] += sizes[gone]
            sums[kept] += sums[gone]
            left[gone] = False
        profiles = (sums[left] / sizes[left, None]).reshape(types, *self.profiles.shape[1:])
        return replace(self, sizes=sizes[left], profiles=profiles)

    def reordered(self, order: NDArray[np.intp]) -> Self:
        return replace(self, sizes=self.sizes[order], profiles=self.profiles[order])

    def to_state(self) -> State:
        values = {"temperature": self.temperature, "converged": self.converged}
        return State(values, {"sizes": self.sizes, "profiles": self.profiles})

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state.arrays["sizes"], state.arrays["profiles"], **state.values)
