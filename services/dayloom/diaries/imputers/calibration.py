"""Removes what bias training left in the mean day of each weekday, since population totals add it up."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from dayloom.diaries.imputers.panel import Floats, Panel, Rows
from dayloom.grid import Grid

MAX_DAYS = 6000
CHUNK = 512
PRIOR_DAYS = 200
"""A cell with few days of its activity is hardly moved."""


def calibrate(
    predict: Callable[[Panel, Rows, Rows], tuple[Floats, Floats]],
    panel: Panel,
    grid: Grid,
    rng: np.random.Generator,
    pool: Executor,
) -> Floats:
    """Factors of shape (8, slots, activities): one damped Newton step towards the reported shares."""

    def residuals(targets: Rows, context: Rows) -> Floats:
        profiles, _ = predict(panel, targets, context)
        terms = np.stack([grid.one_hot(panel.codes[targets]) - profiles, profiles * (1 - profiles)])
        return np.stack([terms[:, panel.weekday[targets] == weekday].sum(axis=1) for weekday in range(8)], axis=1)

    days = rng.permutation(panel.reported)[:MAX_DAYS]
    cuts = range(CHUNK, len(days), CHUNK)
    contexts = panel.thinned(days, panel.context(days), rng)
    gaps, spread = np.sum(list(pool.map(residuals, np.split(days, cuts), np.split(contexts, cuts))), axis=0)
    # Where the days are a sample, the networks have seen more of the survey than this step has.
    share = len(days) / len(panel.reported)
    factors: Floats = np.exp(share**2 * gaps / (spread + PRIOR_DAYS))
    return factors
