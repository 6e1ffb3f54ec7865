"""Gaussians as linear functions of a point's quadratic terms: 1, each x_i, and each product x_i x_j.

A log density is then a dot product with the terms, and the weighted sum of the terms holds every moment that the
next estimate needs, so a step of EM is two matrix products.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Covariance = Literal["full", "tied", "diag", "spherical"]
Parameters = tuple[Floats, Floats, Floats]
"""Weights (..., components), means (..., components, features) and their covariance matrices."""

# A block of terms stays in the processor's cache between the two products.
_BLOCK_CELLS = 110_000
_BLOCK_POINTS = (128, 4096)


class Terms:
    def __init__(self, features: int, covariance: Covariance) -> None:
        self.features = features
        self.covariance = covariance
        self.crossed = covariance in ("full", "tied")
        self.rows, self.columns = np.triu_indices(features) if self.crossed else np.diag_indices(features)
        self.count = 1 + features + len(self.rows)

    def blocks(self, points: Floats) -> Iterator[tuple[slice, Floats]]:
        """The terms (terms, block) of successive blocks of points. Each overwrites the last."""
        size = int(np.clip(_BLOCK_CELLS // self.count, *_BLOCK_POINTS))
        buffer = np.ones((self.count, min(size, len(points))))
        for start in range(0, len(points), size):
            block = slice(start, min(start + size, len(points)))
            terms = buffer[:, : block.stop - start]
            linear, products = terms[1 : 1 + self.features], terms[1 + self.features :]
            linear[:] = points[block].T
            if self.crossed:
                for feature in range(self.features):
                    np.multiply(linear[feature], linear[feature:], out=products[: self.features - feature])
                    products = products[self.features - feature :]
            else:
                np.square(linear, out=products)
            yield block, terms

    def moments(self, points: Floats, shares: Floats) -> Floats:
        """Sums of terms (components, terms), given the weight that each point gives to each component."""
        moments = np.zeros((shares.shape[1], self.count))
        for block, terms in self.blocks(points):
            moments += (terms @ shares[block]).T
        return moments

    def estimate(self, moments: Floats, ridge: Floats) -> Parameters:
        """The M step, from sums of terms (..., components, terms). `ridge` is added to each feature's variance."""
        totals = moments[..., 0] + 10 * np.finfo(float).eps
        averages = moments / totals[..., None]
        weights = totals / totals.sum(axis=-1, keepdims=True)
        means = averages[..., 1 : 1 + self.features]
        spread = averages[..., 1 + self.features :] - means[..., self.rows] * means[..., self.columns]
        spread[..., self.rows == self.columns] += ridge
        if self.covariance == "tied":
            spread = (weights[..., None] * spread).sum(axis=-2, keepdims=True)
        elif self.covariance == "spherical":
            spread = spread.mean(axis=-1, keepdims=True)
        covariances = np.zeros((*means.shape, self.features))
        covariances[..., self.rows, self.columns] = covariances[..., self.columns, self.rows] = spread
        return weights, means, covariances

    def coefficients(self, weights: Floats, means: Floats, covariances: Floats) -> Floats:
        """Shape (..., components, terms): times a point's terms, the log of each weighted density."""
        whitening = np.linalg.inv(np.linalg.cholesky(covariances))
        precisions = whitening.mT @ whitening
        linear = np.matvec(precisions, means)
        constant = (
            np.log(weights)
            + np.log(np.diagonal(whitening, axis1=-2, axis2=-1)).sum(axis=-1)
            - 0.5 * (self.features * np.log(2 * np.pi) + np.vecdot(linear, means))
        )
        products = precisions[..., self.rows, self.columns] * np.where(self.rows == self.columns, -0.5, -1.0)
        return np.concatenate([constant[..., None], linear, products], axis=-1)
