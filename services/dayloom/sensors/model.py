"""Routine types: one Gaussian mixture over everyone's days, each scaled within its person."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture import Mixture, fit_mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.sequences import Sequences
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, silent, span
from dayloom.sensors.assemble import SensorDays
from dayloom.sensors.describe import describe
from dayloom.sensors.points import new_points, standard_points
from dayloom.sensors.schema import (
    SensorDayType,
    SensorDiagnostics,
    SensorFitOptions,
    SensorModelSummary,
    SensorSettings,
)
from dayloom.state import State

UNUSUAL = 0.99
_QUANTILES = np.linspace(0, 1, 1001)


@dataclass(frozen=True, eq=False)
class SensorModel:
    mixture: Mixture
    likelihood_quantiles: Floats
    """Of the fitted days' log-likelihoods."""
    cleaning: SensorSettings
    """Of the dataset that was fitted."""
    summary: SensorModelSummary

    @property
    def features(self) -> list[str]:
        return list(self.summary.settings.features or ())

    def label(self, data: SensorDays) -> tuple[pl.DataFrame, Floats]:
        """A dataset's usable days (person_id, date, log_likelihood, rarity, unusual) and their memberships."""
        days, points = standard_points(data, self.features)
        return self._place(days, points)

    def predict(
        self, days: pl.DataFrame, history: pl.DataFrame | None = None, settings: SensorSettings | None = None
    ) -> pl.DataFrame:
        """Places days of person_id, date and raw features. `history` is their persons' rows of `SensorDays.days`.

        `settings` are those of the dataset with that history, and by default those of the one that was fitted.

        One row for each day, in order: person_id, date, day_type, membership, log_likelihood, rarity, unusual and
        reason. A day that lacks a feature has only a reason.
        """
        keys, points = new_points(days, history, self.features, settings or self.cleaning)
        placed, memberships = self._place(keys.with_row_index().filter(pl.col("reason").is_null()), points)
        placed = placed.select(
            "index",
            pl.Series("day_type", memberships.argmax(axis=1), pl.Int32),
            pl.Series("membership", memberships).arr.to_list(),
            "log_likelihood",
            "rarity",
            "unusual",
        )
        joined = keys.with_row_index().join(placed, on="index", how="left", maintain_order="left")
        return joined.select(pl.exclude("index", "reason"), "reason")

    def to_state(self) -> State:
        summary = self.summary.model_dump(mode="json", exclude={"stage_seconds"})
        return State(
            values={"summary": summary, "cleaning": self.cleaning.model_dump(mode="json")},
            arrays={"likelihood_quantiles": self.likelihood_quantiles},
            parts={"mixture": self.mixture.to_state()},
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Mixture.from_state(state.parts["mixture"]),
            state.arrays["likelihood_quantiles"],
            SensorSettings.model_validate(state.values["cleaning"]),
            SensorModelSummary.model_validate(state.values["summary"]),
        )

    def _place(self, days: pl.DataFrame, points: Floats) -> tuple[pl.DataFrame, Floats]:
        memberships, likelihoods = self.mixture.posterior(points)
        rarity = 1 - np.interp(likelihoods, self.likelihood_quantiles, _QUANTILES)
        return days.with_columns(log_likelihood=likelihoods, rarity=rarity, unusual=rarity > UNUSUAL), memberships


def fit_sensor_model(data: SensorDays, options: SensorFitOptions, progress: Progress = silent) -> SensorModel:
    started = time.perf_counter()
    progress("features", 0.0)
    features = list(dict.fromkeys(options.features or data.features))
    days, points = standard_points(data, features)
    if len(points) < 2 * options.day_types:
        raise InvalidInputError(
            f"{options.day_types} day types need at least {2 * options.day_types} usable days, and there are "
            f"{len(points)}. Ask for fewer `day_types` or add days."
        )
    mixture = fit_mixture(points, options.mixture, progress=span(progress, 0.05, 0.9))
    progress("summary", 0.9)
    memberships, likelihoods = mixture.posterior(points)
    order = np.argsort(-np.bincount(memberships.argmax(axis=1), minlength=options.day_types), kind="stable")
    mixture = mixture.reordered(order)
    sequences = Sequences.of(days, memberships[:, order], bridge_gaps=options.bridge_gaps)
    day_types = _day_types(days, sequences.labels, mixture, features)
    summary = SensorModelSummary(
        settings=options.model_copy(update={"features": features}),
        day_types=day_types,
        transitions=sequences.population_transitions().tolist(),
        diagnostics=_diagnostics(mixture, likelihoods, day_types, len(sequences)),
        stage_seconds={"day_types": time.perf_counter() - started, "imputers": 0},
    )
    return SensorModel(mixture, np.quantile(likelihoods, _QUANTILES), data.settings, summary)


def _day_types(
    days: pl.DataFrame, labels: NDArray[np.intp], mixture: Mixture, features: Sequence[str]
) -> list[SensorDayType]:
    day_types = []
    for day_type, mean in enumerate(mixture.means):
        own = days.filter(labels == day_type)
        weekend = own.select((pl.col("date").dt.weekday() > 5).mean()).item()
        centroid = dict(zip(features, mean.tolist(), strict=True))
        day_types.append(
            SensorDayType(
                day_type=day_type,
                description=describe(centroid),
                centroid=centroid,
                day_count=own.height,
                person_count=own["person_id"].n_unique(),
                share=own.height / days.height,
                weekday_share=None if weekend is None else 1 - weekend,
                weekend_share=weekend,
            )
        )
    return day_types


def _diagnostics(
    mixture: Mixture, likelihoods: Floats, day_types: Sequence[SensorDayType], person_count: int
) -> SensorDiagnostics:
    distances = mixture.bhattacharyya()
    notes = []
    if thin := [str(each.day_type) for each in day_types if each.day_count <= len(each.centroid)]:
        notes.append(
            f"Day types {', '.join(thin)} have no more days than there are features, so their shapes are not "
            "reliable. Ask for fewer `day_types` or add days."
        )
    if not mixture.converged:
        notes.append("The fit had not settled when it stopped. Raise `max_iterations`.")
    return SensorDiagnostics(
        person_count=person_count,
        day_count=len(likelihoods),
        log_likelihood=likelihoods.mean(),
        bic=mixture.parameter_count * np.log(len(likelihoods)) - 2 * likelihoods.sum(),
        mean_bhattacharyya=distances[np.triu_indices_from(distances, 1)].mean(),
        bhattacharyya=distances.tolist(),
        iterations=mixture.iterations,
        converged=mixture.converged,
        notes=notes,
    )
