"""How well types describe days, for chains and sensor features alike."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats

_ROUNDING = 1e-12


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


def mean_days(days: Days, memberships: Floats) -> Floats:
    """Each type's mean day, weighted by membership, shaped like `Days.sums`."""
    return (days.sums(memberships).T / np.maximum(days.weights @ memberships, 1e-9)).T


def explained_variance(days: Days, memberships: Floats, means: Floats | None = None) -> float | None:
    """One minus the error of rebuilding days from their types' means, over their variance; None if they have none.

    For held-out days, give the `means` of the fitted ones.
    """
    types = memberships.shape[1]
    flat = (mean_days(days, memberships) if means is None else means).reshape(types, -1)
    sums = days.sums(memberships).reshape(types, -1)
    squares = days.weights @ days.squares
    error = squares - 2 * np.vdot(flat, sums) + np.vdot((memberships.T * days.weights) @ memberships @ flat, flat)
    variance = squares - np.square(sums.sum(axis=0)).sum() / days.weights.sum()
    return float(1 - error / variance) if variance > _ROUNDING * squares else None


def compactness(days: Days, labels: NDArray[np.intp]) -> tuple[float, float | None]:
    """Inertia and the Davies-Bouldin index of hard labels. The index needs two types."""
    _, labels = np.unique(labels, return_inverse=True)
    sizes = np.bincount(labels, days.weights)
    means = mean_days(days, np.eye(len(sizes))[labels])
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
