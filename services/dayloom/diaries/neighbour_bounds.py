"""Cheap bounds on the Levenshtein distance between chains of one length, which rule out most pairs.

Hamming distance is an upper bound. For a lower bound, cut both chains at the same slot and count, on each side of the
cut, the letters of one chain that the other lacks. Wherever an alignment really cuts the second chain, one side grows
and the other shrinks, and neither change lowers the surplus of the longer piece, each letter of which costs an edit.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from dayloom.grid import Codes

_CUTS = (0.25, 0.5, 0.75)


class Candidates(NamedTuple):
    """Pairs of a query and a chain, in order of query."""

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    upper: NDArray[np.int32]
    settled: NDArray[np.bool_]
    """Where the bounds meet, so that `upper` is the distance."""


class Bounds:
    def __init__(self, codes: Codes, activities: int) -> None:
        self._activities = activities
        # Chains run along the last axis, so that one instruction compares many of them.
        self._codes = np.ascontiguousarray(codes.T)
        self._counts = np.ascontiguousarray(self._letter_counts(codes).transpose(1, 2, 0))

    def candidates(self, queries: Codes, count: int, limit: int) -> Candidates:
        """Pairs that include each query's `count` nearest. A query that would have more than `limit` gets none."""
        pairs = np.empty((4, len(queries) * limit), np.int32)
        found = _scan(queries.copy(), self._letter_counts(queries), self._codes, self._counts, count, limit, pairs)
        rows, columns, lower, upper = pairs[:, :found]
        return Candidates(rows, columns, upper, lower == upper)

    def _letter_counts(self, codes: Codes) -> NDArray[np.unsignedinteger[Any]]:
        """Shape (chains, cuts, 2 * activities): the letters before each cut, then those after it."""
        chains, slots = codes.shape
        after = np.arange(slots) >= np.multiply(_CUTS, slots)[:, None]
        sides = 2 * np.arange(chains * len(_CUTS)).reshape(chains, -1, 1) + after
        cells = sides * self._activities + codes[:, None]
        counts = np.bincount(cells.ravel(), minlength=chains * len(_CUTS) * 2 * self._activities)
        return counts.astype(np.min_scalar_type(slots)).reshape(chains, len(_CUTS), -1)


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _scan(queries: Any, query_counts: Any, codes: Any, counts: Any, count: int, limit: int, pairs: Any) -> int:
    slots, chains = codes.shape
    upper, lower, surplus = (
        np.empty(chains, counts.dtype),
        np.empty(chains, counts.dtype),
        np.empty(chains, counts.dtype),
    )
    found = 0
    for row in range(len(queries)):
        _hamming(queries[row], codes, upper)
        _largest_surplus(query_counts[row], counts, slots, surplus, lower)
        reach, ties = _nth_smallest(upper, count, slots)
        first = found
        for chain in range(chains):
            if lower[chain] > reach:
                continue
            # Ties go to the earlier chain, so once enough lie within reach, a later one has to be nearer.
            if lower[chain] < reach or ties > 0:
                if found - first == limit:
                    found = first
                    break
                pairs[0, found], pairs[1, found] = row, chain
                pairs[2, found], pairs[3, found] = lower[chain], upper[chain]
                found += 1
            ties -= upper[chain] == reach
    return found


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _hamming(query: Any, codes: Any, out: Any) -> None:
    out.fill(0)
    for slot in range(len(query)):
        letter, letters = query[slot], codes[slot]
        for chain in range(len(out)):
            out[chain] += letters[chain] != letter


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _largest_surplus(query_counts: Any, counts: Any, slots: int, surplus: Any, out: Any) -> None:
    out.fill(0)
    for cut in range(len(counts)):
        surplus.fill(slots)
        for letter in range(counts.shape[1]):
            own, others = query_counts[cut, letter], counts[cut, letter]
            if own:
                for chain in range(len(out)):
                    surplus[chain] -= min(own, others[chain])
        for chain in range(len(out)):
            out[chain] = max(out[chain], surplus[chain])


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _nth_smallest(values: Any, count: int, largest: int) -> tuple[int, int]:
    """The value, and how many of the `count` smallest equal it."""
    low, high, below = 0, largest, 0
    while low < high:
        middle = np.uint16((low + high) // 2)
        within = np.int32(0)
        for index in range(len(values)):
            within = np.int32(within + (values[index] <= middle))
        if within >= count:
            high = int(middle)
        else:
            low, below = int(middle) + 1, int(within)
    return low, count - below
