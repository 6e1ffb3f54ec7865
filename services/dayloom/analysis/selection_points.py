"""The sweep for days that are points already, such as sensor z-scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

import polars as pl

from dayloom.analysis.mixture import Covariance, MixtureOptions, fit_mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.selection import Fit, Plan, Rows, sweep
from dayloom.analysis.selection_schema import Selection, SelectOptions
from dayloom.analysis.selection_scores import Days, DenseDays
from dayloom.progress import Progress, silent

_PLAN = Plan(range(2, 13), get_args(Covariance), "bic")


def select_for_points(
    points: Floats,
    person_ids: pl.Series,
    options: SelectOptions,
    progress: Progress = silent,
    mixture: MixtureOptions | None = None,
) -> Selection:
    """Takes points of shape (days, features). `mixture` gives the settings that are not swept."""
    settings = (mixture or MixtureOptions()).model_copy(update={"seed": options.seed})
    return sweep(_Points(points, settings), person_ids, _PLAN, options, progress)


@dataclass(frozen=True)
class _Points:
    points: Floats
    settings: MixtureOptions

    def days(self, rows: Rows) -> Days:
        return DenseDays(self.points[rows])

    def most_types(self, rows: Rows) -> int:
        return min(len(rows) // 2, pl.DataFrame(self.points[rows], orient="row").n_unique())

    def prepare(self, fitted: Rows, scored: Rows) -> Callable[[int, Covariance], Fit]:
        points, all_points = self.points[fitted], self.points[scored]

        def fit(day_types: int, covariance: Covariance) -> Fit:
            settings = self.settings.model_copy(update={"components": day_types, "covariance": covariance})
            mixture = fit_mixture(points, settings)
            return Fit(mixture.memberships(all_points), mixture, points)

        return fit
