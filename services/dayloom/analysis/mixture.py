"""A Gaussian mixture fitted by EM to weighted points. Diaries and sensor days share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from dayloom.analysis.mixture_start import kmeans_start, sample
from dayloom.analysis.mixture_terms import Covariance, Floats, Terms
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, silent, span
from dayloom.schema import Options
from dayloom.state import State

__all__ = ["Covariance", "Mixture", "MixtureOptions", "fit_mixture"]

# Memberships below exp(-200) change nothing, and arithmetic on subnormal numbers is many times slower.
_LOG_FLOOR = -200.0
# Variances come from differences of squares, so those below this share of the largest square are rounding.
_ROUNDING = 1e-11
_REHEARSAL_POINTS = 12_000
_REHEARSAL_POINTS_PER_TERM = 15


class MixtureOptions(Options):
    components: int = Field(8, ge=1, le=200)
    covariance: Covariance = "full"
    starts: int = Field(5, ge=1, le=50)
    """Fits from different k-means starts; the most likely is kept."""
    max_iterations: int = Field(300, ge=1, le=5000)
    tolerance: float = Field(1e-3, ge=0, le=1)
    """A start ends when a step changes the mean log-likelihood by less than this."""
    regularisation: float = Field(1e-6, ge=1e-12, le=10)
    """Added to every variance."""
    seed: int = Field(42, ge=0, lt=2**32)


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats
    """Shape (components,)."""
    means: Floats
    """Shape (components, features)."""
    covariances: Floats
    """Shape (components, features, features), whatever the covariance type."""
    covariance: Covariance
    iterations: int
    converged: bool

    def posterior(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """Memberships (points, components) and log-likelihoods (points,). Neither depends on the other points."""
        centre, terms, coefficients = self._linear_form
        centred = np.asarray(points, dtype=np.float64) - centre
        scores = np.empty((len(centred), len(self.weights)))
        for block, values in terms.blocks(centred):
            # One product for each point: a matrix product rounds differently as the batch changes size.
            np.matvec(coefficients, np.ascontiguousarray(values.T), out=scores[block])
        peaks = scores.max(axis=1, keepdims=True)
        scores -= peaks
        np.exp(scores, out=scores)
        totals = scores.sum(axis=1, keepdims=True)
        scores /= totals
        return scores, (peaks + np.log(totals))[:, 0]

    def memberships(self, points: ArrayLike) -> Floats:
        return self.posterior(points)[0]

    def log_likelihood(self, points: ArrayLike) -> Floats:
        return self.posterior(points)[1]

    def bic(self, points: ArrayLike, weights: ArrayLike | None = None) -> float:
        """Lower is better. A weight counts as that many points."""
        likelihoods = self.log_likelihood(points)
        counts = np.ones(len(likelihoods)) if weights is None else np.asarray(weights, dtype=np.float64)
        return float(self.parameter_count * np.log(counts.sum()) - 2 * counts @ likelihoods)

    @property
    def parameter_count(self) -> int:
        components, features = self.means.shape
        matrix = features * (features + 1) // 2
        spreads = {"full": components * matrix, "tied": matrix, "diag": components * features, "spherical": components}
        return int(spreads[self.covariance] + components * features + components - 1)

    def bhattacharyya(self) -> Floats:
        """The distance between each two components, shape (components, components)."""
        log_volumes = np.linalg.slogdet(self.covariances).logabsdet
        distances = np.zeros((len(self.weights), len(self.weights)))
        for one in range(1, len(self.weights)):
            pooled = (self.covariances[one] + self.covariances[:one]) / 2
            gaps = self.means[one] - self.means[:one]
            apart = np.vecdot(gaps, np.linalg.solve(pooled, gaps[..., None])[..., 0])
            unlike = np.linalg.slogdet(pooled).logabsdet - (log_volumes[one] + log_volumes[:one]) / 2
            distances[one, :one] = distances[:one, one] = apart / 8 + unlike / 2
        return distances

    def reordered(self, order: ArrayLike) -> "Mixture":
        """The same mixture with component `order[k]` as its k-th."""
        order = np.asarray(order)
        parameters = self.weights[order], self.means[order], self.covariances[order]
        return Mixture(*parameters, self.covariance, self.iterations, self.converged)

    def to_state(self) -> State:
        return State(
            values={"covariance": self.covariance, "iterations": self.iterations, "converged": self.converged},
            arrays={"weights": self.weights, "means": self.means, "covariances": self.covariances},
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        fields: dict[str, Any] = state.arrays | state.values
        return cls(**fields)

    @cached_property
    def _linear_form(self) -> tuple[Floats, Terms, Floats]:
        centre = self.weights @ self.means
        terms = Terms(len(centre), self.covariance)
        return centre, terms, terms.coefficients(self.weights, self.means - centre, self.covariances)


def fit_mixture(
    points: ArrayLike,
    options: MixtureOptions,
    weights: ArrayLike | None = None,
    *,
    initial: ArrayLike | None = None,
    progress: Progress = silent,
) -> Mixture:
    """Fits points of shape (points, features). A weight counts as that many copies, and row order does not matter.

    `initial` is labels (points,) or memberships (points, components); it replaces the k-means starts.
    """
    given = np.asarray(points, dtype=np.float64)
    counts = np.ones(len(given)) if weights is None else np.asarray(weights, dtype=np.float64)
    if not (np.isfinite(given).all() and np.isfinite(counts).all() and (counts >= 0).all()):
        raise InvalidInputError("A mixture needs finite values and weights of 0 or more. Remove the other rows.")
    distinct, totals = _distinct(given, counts)
    if len(distinct) < options.components:
        raise InvalidInputError(
            f"{options.components} day types need at least as many distinct days, and there are {len(distinct)}. "
            "Ask for fewer day types or add days."
        )
    centre = totals @ distinct / totals.sum()
    distinct -= centre
    ridge = np.maximum(options.regularisation, _ROUNDING * np.maximum(distinct.max(axis=0), -distinct.min(axis=0)) ** 2)
    terms = Terms(len(centre), options.covariance)
    if initial is None:
        moments = _starts(terms, distinct, totals, ridge, options, span(progress, 0, 0.3))
    else:
        start = np.asarray(initial)
        shares = np.eye(options.components)[start] if start.ndim == 1 else start
        moments = terms.moments(given - centre, shares * counts[:, None])[None]
    likelihoods, iterations, running = _climb(terms, moments, distinct, totals, ridge, options, span(progress, 0.3, 1))
    best = int(likelihoods.argmax())
    shares, means, covariances = terms.estimate(moments[best], ridge)
    return Mixture(shares, means + centre, covariances, options.covariance, int(iterations[best]), not running[best])


def _starts(
    terms: Terms, points: Floats, weights: Floats, ridge: Floats, options: MixtureOptions, progress: Progress
) -> Floats:
    """Sums of terms (starts, components, terms). With many points, the slow early steps are taken on a sample."""
    random = np.random.default_rng(options.seed)
    starts = []
    for stream in random.spawn(options.starts):
        progress("mixture", 0.0)
        starts.append(terms.moments(*kmeans_start(points, weights, options.components, stream)))
    moments = np.stack(starts)
    size = max(_REHEARSAL_POINTS, _REHEARSAL_POINTS_PER_TERM * options.components * terms.count)
    if len(points) > 3 * size:
        _climb(terms, moments, *sample(points, weights, size, random), ridge, options, progress)
    return moments


def _climb(
    terms: Terms,
    moments: Floats,
    points: Floats,
    weights: Floats,
    ridge: Floats,
    options: MixtureOptions,
    progress: Progress,
) -> tuple[Floats, NDArray[np.intp], NDArray[np.bool_]]:
    """Runs EM on `moments` in place. Returns each start's mean log-likelihood, steps, and whether it was cut short.

    All starts share one pass over the points, so the terms are built once a step and never held whole.
    """
    likelihoods = np.full(len(moments), -np.inf)
    iterations = np.zeros(len(moments), np.intp)
    running = np.ones(len(moments), bool)
    for step in range(1, options.max_iterations + 1):
        coefficients = terms.coefficients(*terms.estimate(moments[running], ridge))
        moments[running], reached = _expect(terms, coefficients, points, weights)
        gains = np.abs(reached - likelihoods[running])
        likelihoods[running], iterations[running] = reached, step
        running[running] = gains >= options.tolerance
        progress("mixture", 1 - running.mean() * 0.97**step)
        if not running.any():
            break
    return likelihoods, iterations, running


def _distinct(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct points of positive weight, in an order that depends on their values alone, with summed weights."""
    rows = np.ascontiguousarray(points[weights > 0])
    rows += 0.0  # Turns -0.0 into 0.0, so that equal points have equal bytes.
    keys: NDArray[np.void] = rows.view(f"V{rows.itemsize * rows.shape[1]}")[:, 0]
    order = np.argsort(keys)
    rows = rows[order]
    first = np.ones(len(rows), bool)
    first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return rows[first], np.bincount(first.cumsum() - 1, weights[weights > 0][order]).astype(np.float64)


def _expect(terms: Terms, coefficients: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The E step of several starts: sums of terms (starts, components, terms) and mean log-likelihoods (starts,)."""
    starts, components, count = coefficients.shape
    flat = coefficients.reshape(-1, count)
    moments = np.zeros_like(flat)
    likelihoods = np.zeros(starts)
    for block, values in terms.blocks(points):
        scores = (flat @ values).reshape(starts, components, -1)
        peaks = scores.max(axis=1)
        scores -= peaks[:, None]
        np.exp(np.maximum(scores, _LOG_FLOOR, out=scores), out=scores)
        totals = scores.sum(axis=1)
        likelihoods += (peaks + np.log(totals)) @ weights[block]
        scores *= (weights[block] / totals)[:, None]
        moments += scores.reshape(len(flat), -1) @ values.T
    return moments.reshape(coefficients.shape), likelihoods / weights.sum()
