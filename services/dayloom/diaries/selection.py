"""The sweep over the number of day types for diaries. All fits on one sample share its embedding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from dayloom.analysis.mixture import Covariance, Mixture, fit_mixture
from dayloom.analysis.selection import Fit, Plan, Rows, sweep
from dayloom.analysis.selection_schema import Selection, SelectOptions
from dayloom.analysis.selection_scores import Days
from dayloom.diaries.day_type_mixture import cluster, gaussian_options
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.day_types import FEWEST_CHAINS
from dayloom.diaries.diary import Diary
from dayloom.diaries.embedding import embed
from dayloom.diaries.placement import Placer
from dayloom.diaries.slot_mixture import SlotDays
from dayloom.grid import Grid
from dayloom.progress import Progress, silent

_DAY_TYPES = (4, 6, 8, 10, 12, 15, 20, 25, 30)


def select_day_types(
    diary: Diary, options: SelectOptions, progress: Progress = silent, fit: DayTypeOptions | None = None
) -> Selection:
    """Sweeps the observed days, resampling households. `fit` gives the settings that are not swept."""
    settings = (fit or DayTypeOptions()).model_copy(update={"seed": options.seed})
    persons = diary.persons.select("person_id", "household_id")
    days = diary.observed.join(persons, on="person_id", how="left", maintain_order="left")
    groups = days.select(pl.coalesce("h" + pl.col("household_id").cast(pl.String), "p" + pl.col("person_id")))
    plan = Plan(_DAY_TYPES, [settings.covariance], "explained_variance", settings.max_chains)
    with threadpool_limits(1, "blas"):
        return sweep(_Chains(days["chain"], diary.grid, settings), groups.to_series(), plan, options, progress)


@dataclass(frozen=True)
class _Chains:
    chains: pl.Series
    grid: Grid
    settings: DayTypeOptions

    def days(self, rows: Rows) -> Days:
        return SlotDays(self.grid.encode(self.chains.gather(rows)), len(self.grid.activities))

    def most_types(self, rows: Rows) -> int:
        distinct = self.chains.gather(rows).n_unique()
        return distinct if distinct >= FEWEST_CHAINS else 0

    def prepare(self, fitted: Rows, scored: Rows) -> Callable[[int, Covariance], Fit]:
        distinct, counts = self.chains.gather(fitted).value_counts().sort("chain")
        embedding = embed(self.grid.encode(distinct), self.grid, self.settings)
        points = embedding.points.astype(float)
        days = SlotDays(embedding.codes, len(self.grid.activities), counts.to_numpy().astype(float))

        def fit(day_types: int, covariance: Covariance) -> Fit:
            settings = self.settings.model_copy(update={"day_types": day_types, "covariance": covariance})
            mixture, memberships = cluster(points, days, settings)
            placer = Placer(embedding, mixture, memberships)
            if not isinstance(mixture, Mixture):
                # Refined types have no Gaussians, so BIC and Bhattacharyya take those of one EM step from them.
                one_step = gaussian_options(settings).model_copy(update={"max_iterations": 1})
                mixture = fit_mixture(points, one_step, days.weights, initial=memberships)
            placed = placer.memberships_of(self.grid.encode(self.chains.gather(scored)), silent)
            return Fit(placed, mixture, np.repeat(points, counts.to_numpy(), axis=0))

        return fit
