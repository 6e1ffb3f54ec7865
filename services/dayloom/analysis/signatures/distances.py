"""Distances between every signature of one set and every signature of another."""

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.schema import Distance
from dayloom.analysis.signatures.sequences import Indices
from dayloom.progress import Progress

_BLOCK_ROWS = 32


def window_distances(first: Floats, second: Floats, distance: Distance, progress: Progress) -> tuple[Floats, Floats]:
    """Takes two windows' signatures (persons, rows, day types). A distance is the mean over rows.

    Returns the distances from each first window to each second (persons, persons), and each person's mean
    distance to the others in the same window (persons,). Counts of few days repeat, so equal rows are measured once.
    """
    persons, rows, _ = first.shape
    across, within = np.zeros((persons, persons)), np.zeros(persons)
    for row in range(rows):
        progress("persistence", row / rows)
        (left, left_of), (right, right_of) = _distinct(first[:, row]), _distinct(second[:, row])
        across += _between(left, right, distance).take(right_of, axis=1)[left_of]
        for distinct, index in ((left, left_of), (right, right_of)):
            counts = np.bincount(index).astype(float)
            below = np.tril(_between(distinct, distinct, distance, lower=True), -1)
            within += (below @ counts + counts @ below)[index]
    return across / rows, within / (2 * rows * (persons - 1))


def divergence_terms(one: Floats, other: Floats) -> Floats:
    """One day type's part of the Jensen-Shannon divergence in bits. It is exactly 0 for equal shares."""
    return (_x_log_x(one) + _x_log_x(other)) / 2 - _x_log_x((one + other) / 2)


def _x_log_x(shares: Floats) -> Floats:
    return shares * np.log2(np.maximum(shares, 1e-300))


def _distinct(rows: Floats) -> tuple[Floats, Indices]:
    keys: NDArray[np.void] = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}")[:, 0]
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], index


def _between(left: Floats, right: Floats, distance: Distance, *, lower: bool = False) -> Floats:
    """Shape (left, right). With `lower`, only the lower triangle is sure to be filled."""
    if distance == "cosine":
        left, right = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (left, right))
        return np.asarray(np.maximum(1 - left @ right.T, 0))
    # Shares of a few days take few values, so the logarithms go into a small table for each day type.
    divergences = np.zeros((len(left), len(right)))
    for one, other in zip(left.T, right.T, strict=True):
        (values, index), (others, other_index) = (np.unique(shares, return_inverse=True) for shares in (one, other))
        table = divergence_terms(values[:, None], others).take(other_index, axis=1)
        for start in range(0, len(left), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            columns = slice(block.stop if lower else None)
            divergences[block, columns] += table[index[block], columns]
    return np.sqrt(np.maximum(divergences, 0, out=divergences), out=divergences)
