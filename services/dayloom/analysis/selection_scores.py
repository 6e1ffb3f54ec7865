"""How well types describe days, for chains and sensor features alike."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats


class Days(Protocol):
    """Weighted days as vectors, which need not be held as a dense array."""

    weights: Floats
    squares: Floats
    """Each day's squared length."""

    def sums(self, memberships: Floats) -> Floats:
        """The weighted sum of each type's days, shape (types, ...)."""

    def overlaps(self, profiles: Floats) -> Floats:
        """Each day's dot product with each of some means shaped like `sums`, shape (days, types)."""


class DenseDays:
    def __init__(self, points: Floats) -> None:
        self.points = points
        self.weights: Floats = np.ones(len(points))
        self.squares: Floats = np.vecdot(points, points)

    def sums(self, memberships: Floats) -> Floats:
        return memberships.T @ self.points

    def overlaps(self, profiles: Floats) -> Floats:
        return self.points @ profiles.T


def explained_variance(days: Days, memberships: Floats) -> float:
    """The share of the days' variance left out of the error when each is rebuilt from its types' mean days."""
    sums = days.sums(memberships).reshape(memberships.shape[1], -1)
    weighted = memberships * days.weights[:, None]
    means = sums / np.maximum(weighted.sum(axis=0), 1e-9)[:, None]
    squares = days.weights @ days.squares
    error = squares - 2 * np.vdot(means, sums) + np.vdot(weighted.T @ memberships @ means, means)
    return float(1 - error / (squares - np.square(sums.sum(axis=0)).sum() / days.weights.sum()))


def compactness(days: Days, labels: NDArray[np.intp]) -> tuple[float, float | None]:
    """Inertia and the Davies-Bouldin index of hard labels. The index needs two types."""
    _, labels = np.unique(labels, return_inverse=True)
    sizes = np.bincount(labels, days.weights)
    means = (days.sums(np.eye(len(sizes))[labels]).T / sizes).T
    flat = means.reshape(len(sizes), -1)
    lengths = np.vecdot(flat, flat)
    errors = (days.squares - 2 * days.overlaps(means)[np.arange(len(labels)), labels] + lengths[labels]).clip(min=0)
    inertia = float(days.weights @ errors)
    if len(sizes) < 2:
        return inertia, None
    scatter = np.bincount(labels, days.weights * np.sqrt(errors)) / sizes
    apart = np.array([np.linalg.norm(flat - mean, axis=1) for mean in flat])
    apart[apart == 0] = np.inf
    return inertia, float(((scatter[:, None] + scatter) / apart).max(axis=1).mean())


def adjusted_rand(first: NDArray[np.intp], second: NDArray[np.intp], weights: Floats) -> float:
    """Hubert and Arabie's index, with a weight counting as that many days. scikit-learn's takes no weights."""

    def pairs(labels: NDArray[np.intp]) -> float:
        sizes = np.bincount(labels, weights)
        return float(sizes @ (sizes - 1) / 2)

    one, other, both = pairs(first), pairs(second), pairs(first * (second.max() + 1) + second)
    chance, most = one * other / pairs(np.zeros_like(first)), (one + other) / 2
    return 1.0 if most == chance else (both - chance) / (most - chance)
