"""Where a mixture's fit begins: weighted k-means from a greedy k-means++ draw."""

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats

_SAMPLE = 8192
_SAMPLE_PER_COMPONENT = 200
_LLOYD_STEPS = 50
_SETTLED_SHARE = 0.002


def kmeans_start(
    points: Floats, weights: Floats, components: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Some of the distinct points (sample, features), and the weight each gives to each cluster (sample, clusters)."""
    points, weights = sample(points, weights, max(_SAMPLE, _SAMPLE_PER_COMPONENT * components), random)
    labels = _nearest(points, _spread_centres(points, weights, components, random))
    one_hot = np.eye(components)
    shares = one_hot[labels] * weights[:, None]
    for _ in range(_LLOYD_STEPS):
        totals = np.bincount(labels, weights, components)
        moved = _nearest(points, shares.T @ points / np.maximum(totals, np.finfo(float).tiny)[:, None])
        settled = weights[moved != labels].sum() <= _SETTLED_SHARE * totals.sum()
        if settled or not np.bincount(moved, minlength=components).all():
            break
        labels = moved
        shares = one_hot[labels] * weights[:, None]
    return points, shares


def sample(points: Floats, weights: Floats, size: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Priority sampling: heavy points are always kept, and weighted sums stay unbiased."""
    if len(points) <= size:
        return points, weights
    priorities = weights / (1 - random.random(len(points)))
    order = np.argpartition(-priorities, size)
    kept = np.sort(order[:size])
    return points[kept], np.maximum(weights[kept], priorities[order[size]])


def _spread_centres(points: Floats, weights: Floats, components: int, random: np.random.Generator) -> Floats:
    norms = np.einsum("nd,nd->n", points, points)
    nearest = np.full(len(points), np.inf)
    chances, trials = weights, 1
    chosen = []
    for _ in range(components):
        running = np.cumsum(chances)
        drawn = np.searchsorted(running, random.random(trials) * running[-1])
        distances = np.clip(norms[drawn, None] - 2 * points[drawn] @ points.T + norms, 0, nearest)
        best = np.argmin(distances @ weights)
        chosen.append(drawn[best])
        nearest = distances[best]
        chances, trials = weights * nearest, 2 + int(np.log(components))
    return points[chosen]


def _nearest(points: Floats, centres: Floats) -> NDArray[np.intp]:
    scores = points @ centres.T
    scores -= 0.5 * np.einsum("kd,kd->k", centres, centres)
    return np.asarray(scores.argmax(axis=1))
