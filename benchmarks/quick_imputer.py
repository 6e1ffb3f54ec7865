"""A small imputer that refits in milliseconds, for simulations that repeat a survey hundreds of times.

It learns from the observed days that it is given and from nothing else. A missing day is a mixture: one of the
person's own days of that kind (weekday or weekend), or a day of that kind from someone in the same class.
"""

import numpy as np
import polars as pl
from scipy import sparse

from dayloom.analysis.completed import Completed
from dayloom.analysis.population.build import DRAWS
from dayloom.grid import Grid

CLASS_DAYS = 1.5
"""How many of a person's own days the class counts for."""
DAY_TYPES = 6


def day_types(codes):
    """A fixed rule stands in for fitted day types: how much of the day is away from home."""
    return np.minimum((codes != 0).sum(axis=-1) // 5, DAY_TYPES - 1)


def complete(days, persons, classes=(), seed=0):
    """`days` has person_id, day, weekday and a chain that is null where the day is missing."""
    grid, rng = Grid(), np.random.default_rng(seed)
    joined = days.join(persons.select("person_id", *classes), on="person_id", how="left", maintain_order="left")
    joined = joined.with_columns(weekend=pl.col("weekday").fill_null(1) >= 6)
    seen = days["chain"].is_not_null().to_numpy()
    codes = grid.encode(days["chain"].drop_nulls())
    values = np.hstack(
        [grid.one_hot(codes).reshape(len(codes), -1), np.eye(DAY_TYPES, dtype=np.float32)[day_types(codes)]]
    )

    def pool(*keys):
        """For each missing day: how many observed days share its keys, their mean, and some of them."""
        key = joined.select(pl.struct(*keys).rank("dense") - 1).to_series().to_numpy().astype(np.intp)
        counts = np.bincount(key[seen], minlength=key.max() + 1)
        members = sparse.csr_array(
            (np.ones(len(codes), np.float32), (key[seen], np.arange(len(codes)))), (len(counts), len(codes))
        )
        count, start = counts[key[~seen], None], members.indptr[key[~seen], None]
        picks = np.minimum(start + (rng.random((len(count), DRAWS)) * count).astype(np.intp), len(codes) - 1)
        return count, (members @ values)[key[~seen]] / np.maximum(count, 1).astype(np.float32), members.indices[picks]

    _, mean, picks = pool(pl.col("person_id").is_null())
    for keys, prior in (((*classes, "weekend"), 1e-9), (("person_id", "weekend"), CLASS_DAYS)):
        count, pool_mean, pool_picks = pool(*keys)
        trust = (count / (count + prior)).astype(np.float32)
        mean = trust * pool_mean + (1 - trust) * mean
        picks = np.where(rng.random(picks.shape) < trust, pool_picks, picks)

    memberships = np.empty((days.height, DAY_TYPES), np.float32)
    memberships[seen], memberships[~seen] = values[:, -DAY_TYPES:], mean[:, -DAY_TYPES:]
    chains = np.empty((days.height, grid.slots), np.uint8)
    chains[seen], chains[~seen] = codes, codes[picks[:, 0]]
    table = days.with_columns(
        source=pl.when(pl.Series(seen)).then(pl.lit("observed")).otherwise(pl.lit("imputed")),
        day_type=memberships.argmax(axis=1),
        chain=grid.decode(chains),
    )
    profiles = mean[:, :-DAY_TYPES].reshape(-1, grid.slots, len(grid.activities))
    return Completed(table, memberships, profiles, codes[picks])
