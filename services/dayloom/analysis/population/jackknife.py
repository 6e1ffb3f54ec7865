"""Intervals and tests from replicates: a jackknife that leaves out one group of households at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from dayloom.analysis.population.population import Floats, Mask
from dayloom.analysis.population.schema import Interval

_NO_ERROR = 1e-9


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where nothing is left to divide by."""
    out = np.zeros(np.broadcast_shapes(top.shape, bottom.shape))
    return np.divide(top, bottom, out=out, where=bottom > 0)


@dataclass(frozen=True)
class Jackknife:
    """Its methods take a figure as computed from each row of `Sample.replicates`."""

    used: Mask
    """The replicates that leave anyone out."""
    degrees_of_freedom: float
    effective_size: float
    """The effective sample size, which bounds a share that never varied in the sample."""

    @classmethod
    def of(cls, *left_out: Floats, effective_size: float = 1.0) -> Self:
        """Takes the weight that each replicate leaves out, for each sample that the figures draw on."""
        shares = np.array([weights / weights.sum() for weights in left_out])
        variances = np.square(shares).sum(axis=0)
        # Satterthwaite's rule: a few heavy households make a variance that is itself uncertain.
        freedom = variances.sum() ** 2 / np.square(variances).sum() - 1
        # With one replicate, nothing is left to compare it with.
        known = ((shares > 0).sum(axis=1) > 1).all()
        return cls(variances > 0, max(float(freedom), 1.0) if known else np.nan, effective_size)

    def variance(self, figure: Floats) -> Floats:
        variance: Floats = np.square(figure[1:][self.used] - figure[0]).sum(axis=0) * (1 - 1 / self.used.sum())
        return variance

    def share_bounds(self, share: Floats, confidence: float) -> tuple[Floats, Floats]:
        """Wilson's interval, at the sample size that gives the jackknife's variance. It stays within 0 and 1."""
        value, variance = share[0].clip(0, 1), self.variance(share)
        spread = value * (1 - value)
        varies = (variance > _NO_ERROR**2) & (spread > _NO_ERROR)
        step = self._critical(confidence) ** 2 * np.where(varies, ratio(variance, spread), 1 / self.effective_size)
        middle, reach = value + step / 2, np.sqrt(step * spread + step**2 / 4)
        low, high = np.minimum((middle - reach) / (1 + step), value), np.maximum((middle + reach) / (1 + step), value)
        return np.nan_to_num(low, nan=0).clip(0, 1), np.nan_to_num(high, nan=1).clip(0, 1)

    def shares(self, share: Floats, confidence: float | None) -> list[Interval]:
        if confidence is None:
            return [Interval(value=value) for value in share[0]]
        return _intervals(share[0], *self.share_bounds(share, confidence))

    def differences(self, difference: Floats, confidence: float, most: Floats | float = np.inf) -> list[Interval]:
        """`most` is the largest difference that is possible, either way."""
        reach = self._critical(confidence) * np.sqrt(self.variance(difference))
        return _intervals(
            difference[0], np.maximum(difference[0] - reach, -most), np.minimum(difference[0] + reach, most)
        )

    def p_values(self, difference: Floats) -> Floats:
        """Two-sided. NaN where there is nothing to test, as for an activity that neither side ever does."""
        error = np.sqrt(self.variance(difference))
        size = np.abs(difference[0])
        p_values = 2 * stdtr(self.degrees_of_freedom, -size / np.maximum(error, _NO_ERROR))
        return np.where(np.maximum(error, size) > _NO_ERROR, p_values, np.nan)

    def _critical(self, confidence: float) -> float:
        return float(stdtrit(self.degrees_of_freedom, (1 + confidence) / 2))


def _intervals(values: Floats, lows: Floats, highs: Floats) -> list[Interval]:
    return [
        Interval(value=value) if np.isnan(low) else Interval(value=value, low=low, high=high)
        for value, low, high in zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
    ]
