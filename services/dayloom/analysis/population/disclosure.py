"""Decides which figures may be given.

Every set of axes has one table, in which the same cells are hidden whatever the query. A figure is given only if it
can be worked out from the open cells of such tables, so filters reveal nothing that grouping would not.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.population.population import Index, Mask
from dayloom.analysis.population.schema import Disclosure

Box = tuple[Mask, ...]
"""The levels that a figure covers on each axis."""
_ALL = slice(None)


@dataclass(frozen=True, slots=True)
class People:
    """Those behind a cell who carry weight. Only as many are remembered as it takes to show that they are enough."""

    persons: frozenset[int]
    households: frozenset[int]
    rules: Disclosure

    def __or__(self, other: "People") -> "People":
        if self.enough or other.enough:
            return self if self.enough else other
        return People(self.persons | other.persons, self.households | other.households, self.rules)

    @classmethod
    def of(cls, persons: Index, households: Index, rules: Disclosure) -> "People":
        def some(ids: Index, count: int) -> frozenset[int]:
            return frozenset(islice(set(ids.tolist()), count))

        return cls(some(persons, rules.min_persons), some(households, rules.min_households), rules)

    @property
    def enough(self) -> bool:
        return len(self.persons) >= self.rules.min_persons and len(self.households) >= self.rules.min_households


class Tables:
    """A table of people and all of its margins. A margin keeps the axes that it sums over, with length 1."""

    def __init__(self, people: NDArray[np.object_], sizes: Index, subtotals: list[tuple[slice, ...]]) -> None:
        self._people, self._sizes, self._subtotals = people, sizes, subtotals
        self._hidden: dict[frozenset[int], Mask] = {}

    def is_empty(self, box: Box) -> bool:
        return not self._sizes[np.ix_(*box)].any()

    def is_open(self, box: Box) -> bool:
        return not self.is_empty(box) and self._follows_from_open_cells(box)

    def has_enough(self, box: Box) -> bool:
        return not self.is_empty(box) and _together(self._people[np.ix_(*box)]).enough

    def _follows_from_open_cells(self, box: Box) -> bool:
        """Whether the box is a sum of open cells, or a margin less open cells."""
        axes = frozenset(axis for axis, levels in enumerate(box) if not levels.all())
        hidden = np.broadcast_to(self.hidden(axes), self._sizes.shape)
        return not hidden[np.ix_(*box)].any() or any(
            not hidden[np.ix_(*with_levels(box, axis, ~box[axis]))].any()
            and self._follows_from_open_cells(with_levels(box, axis, np.ones_like(box[axis])))
            for axis in axes
        )

    def hidden(self, axes: frozenset[int]) -> Mask:
        if axes not in self._hidden:
            people, sizes = self._people, self._sizes
            for axis in set(range(sizes.ndim)) - axes:
                people, sizes = np.bitwise_or.reduce(people, axis, keepdims=True), sizes.sum(axis, keepdims=True)
            margins = {axis: self.hidden(axes - {axis}) for axis in sorted(axes)}
            self._hidden[axes] = _Suppression(people, sizes, margins).run(self._subtotals)
        return self._hidden[axes]


def with_levels(box: Box, axis: int, levels: Mask) -> Box:
    return (*box[:axis], levels, *box[axis + 1 :])


def _together(people: NDArray[np.object_]) -> People:
    whole: People = np.bitwise_or.reduce(people.ravel())
    return whole


class _Suppression:
    """Hides a table's small cells, then further cells until none of them can be had from the margins."""

    def __init__(self, people: NDArray[np.object_], sizes: Index, margins: dict[int, Mask]) -> None:
        self.people, self.margins, self.occupied = people, margins, sizes > 0
        self.small = self.occupied & ~np.array([cell.enough for cell in people.ravel().tolist()]).reshape(sizes.shape)
        self.hidden: Mask = self.small.copy()
        # The smallest cell goes first, but one under a hidden margin costs nothing more,
        # and one that is all of an open margin would hide nothing.
        self.cost = sizes / (sizes.max() + 1)
        for axis, margin in margins.items():
            self.cost = self.cost - margin + 10 * (~margin & (self.occupied.sum(axis, keepdims=True) == 1))

    def run(self, subtotals: list[tuple[slice, ...]]) -> Mask:
        runs = [(axis, levels) for axis in self.margins for levels in (*subtotals[axis], _ALL)]
        while sum(self._protect_lines(*run) for run in runs) or self._protect_two_way():
            pass
        return self.hidden

    def _protect_lines(self, axis: int, levels: slice) -> bool:
        """An open margin needs no hidden cell, or two or more with enough people. A hidden margin needs one."""
        margin, changed = self.margins[axis] & (levels == _ALL), False
        for place in np.argwhere(margin | self.hidden[(_ALL,) * axis + (levels,)].any(axis, keepdims=True)):
            line: tuple[Any, ...] = (*place[:axis], levels, *place[axis + 1 :])
            hidden, margin_is_hidden = self.hidden[line], margin[tuple(place)]
            while not self._is_safe(hidden, self.people[line], margin_is_hidden) and self._hide_one(line):
                changed = True
        return changed

    @staticmethod
    def _is_safe(hidden: Mask, people: NDArray[np.object_], margin_is_hidden: bool) -> bool:
        return bool(hidden.any() if margin_is_hidden else hidden.sum() > 1 and _together(people[hidden]).enough)

    def _protect_two_way(self) -> bool:
        """Rows and columns together can pin down a cell that is safe in each alone, so solve for every small one."""
        if len(self.margins) != 2 or not self.small.any():
            return False
        cells = np.argwhere(self.hidden)
        (first, over_first), (second, over_second) = self.margins.items()
        in_open_lines = [
            np.flatnonzero(~margin)[:, None] == cells[:, axis]
            for axis, margin in ((second, over_first), (first, over_second))
        ]
        sums = np.vstack([np.ones(len(cells)), *in_open_lines])
        known_part = (sums * (np.linalg.pinv(sums @ sums.T, rtol=1e-10, hermitian=True) @ sums)).sum(axis=0)
        for place in cells[(known_part > 1 - 1e-6) & self.small[self.hidden]]:
            lines = [(*place[:axis], _ALL, *place[axis + 1 :]) for axis in self.margins]
            if any(self._hide_one(region) for region in (*lines, (...,))):
                return True
        return False

    def _hide_one(self, region: tuple[Any, ...]) -> bool:
        costs = np.where(self.occupied[region] & ~self.hidden[region], self.cost[region], np.inf)
        if np.isinf(costs).all():
            return False
        self.hidden[region][np.unravel_index(costs.argmin(), costs.shape)] = True
        return True
