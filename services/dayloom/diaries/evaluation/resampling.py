"""Sums kept by household, and the intervals that come from resampling them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dayloom.diaries.evaluation.schema import Estimate
from dayloom.diaries.imputers.panel import Floats, Rows

Sums = NDArray[np.float64]

CLUSTERS = 1000
"""Households are numbered at random, so pooling them by remainder bounds memory and leaves the intervals valid."""
RESAMPLES = 500


def by_household(household: Rows, values: NDArray[np.generic] | None = None) -> Sums:
    """The values' sums, or else counts."""
    return np.bincount(household % CLUSTERS, None if values is None else values.astype(float), CLUSTERS).astype(float)


def membership_sums(household: Rows, predicted: Floats, real: Floats) -> Sums:
    """Three rows: days, mean squared error, and right day types."""
    columns = [None, np.square(predicted - real).mean(axis=1), predicted.argmax(axis=1) == real.argmax(axis=1)]
    return np.stack([by_household(household, column) for column in columns])


def ratio(numerators: Sums, denominators: Sums) -> Estimate:
    low, high = np.quantile((_weights() @ numerators) / (_weights() @ denominators), [0.025, 0.975])
    return Estimate(value=numerators.sum() / denominators.sum(), low=low, high=high)


def root_ratio(numerators: Sums, denominators: Sums) -> Estimate:
    return Estimate(**{name: value**0.5 for name, value in ratio(numerators, denominators)})


@cache
def _weights() -> Sums:
    # The Bayesian bootstrap: no weight is 0, so no resample is empty, and one table serves any number of households.
    return np.random.default_rng(0).exponential(size=(RESAMPLES, CLUSTERS))
