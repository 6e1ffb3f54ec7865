"""How far the imputer strays from what the same people reported."""

import numpy as np

from dayloom.analysis.population.jackknife import ratio
from dayloom.analysis.population.population import Floats, Population
from dayloom.analysis.population.sample import Sample


def measure_drift(population: Population) -> Floats:
    """For each of the `Columns`, the gap between imputed and observed days, as a share of their mean.

    Each imputed day is set against its person's observed days of the same kind, weekday or weekend, so the gap is
    not about who drops out. It shows a sampler that makes too few short trips, say, which no variance would.
    """
    days, first = population.days, population.observed_count
    kind = 2 * days.person.astype(np.intp) + (days.weekday >= 6)
    observed, imputed = (np.bincount(part, minlength=kind.max() + 1) for part in (kind[:first], kind[first:]))
    weights = np.concatenate([imputed[kind[:first]] / observed[kind[:first]], observed[kind[first:]].clip(max=1)])
    rows = np.flatnonzero(weights)
    reported, predicted = Sample(population, weights, rows[rows < first], rows[rows >= first], None, rows[:0]).totals()
    return ratio(predicted - reported, (predicted + reported) / 2)
