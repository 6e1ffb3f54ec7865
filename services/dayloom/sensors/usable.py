"""Which days a method can use, and their z-scores within each person."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dayloom.analysis.mixture_terms import Floats
from dayloom.errors import InvalidInputError
from dayloom.sensors.schema import KEY, SCREEN, SLEEP, STEPS, SensorSettings

UNRECORDED = {"zero_steps": STEPS, "zero_screen": SCREEN}
"""The features that a day's total of zero makes missing, by rule."""

# Squares of anything larger overflow, and no sensor measures it.
_LARGEST = 1e100


def feature_names(days: pl.DataFrame) -> list[str]:
    return [name for name in days.columns if name not in KEY]


def zero_day(days: pl.DataFrame, features: Sequence[str]) -> pl.Series:
    """Where a sensor's total is zero; without that column, where all four parts are. A centred zero is a value."""
    *parts, total = features
    names = [total] if total in days.columns else parts
    if not set(names) <= set(days.columns) or any((days[name] < 0).any() for name in names):
        return pl.repeat(False, days.height, eager=True)
    return days.select(pl.all_horizontal(pl.col(names) == 0).fill_null(False)).to_series()


def blank_zero_days(days: pl.DataFrame) -> pl.DataFrame:
    for features in UNRECORDED.values():
        recorded = ~zero_day(days, features)
        days = days.with_columns(pl.when(recorded).then(name).alias(name) for name in features if name in days.columns)
    return days


def feature_values(days: pl.DataFrame, features: Sequence[str]) -> Floats:
    """Shape (days, features), with NaN where a value is missing."""
    if absent := [name for name in features if name not in feature_names(days)]:
        raise InvalidInputError(
            f"The days lack {', '.join(absent)}. They have {', '.join(feature_names(days)) or 'no feature'}. "
            "Send what is lacking, or fit a model on other `features`."
        )
    values = np.empty((days.height, len(features)), order="F")
    for column, name in enumerate(features):
        values[:, column] = days[name].cast(pl.Float64).to_numpy()
    values[np.abs(values) > _LARGEST] = np.nan
    return values


def is_complete(values: Floats) -> pl.Series:
    return pl.Series(np.isnan(values).sum(axis=1) == 0)


def exclusions(days: pl.DataFrame, features: Sequence[str], settings: SensorSettings) -> pl.Series:
    """Why each day cannot be used with these features, or null. The days are sorted by person and date."""
    lacking = ~is_complete(feature_values(days, features)) | (not features)
    edge = _first_or_last(days) & settings.drop_first_and_last
    flags = days.select("person_id").with_columns(edge=edge, lacking=lacking)
    usable_days = (~pl.col("edge") & ~pl.col("lacking")).sum().over("person_id")
    return flags.select(
        reason=pl.when("edge")
        .then(pl.lit("first_or_last_day"))
        .when("lacking")
        .then(pl.lit("missing_feature"))
        .when(usable_days < settings.min_days)
        .then(pl.lit("too_few_days"))
    ).to_series()


def z_scores(values: Floats, persons: pl.Series, baseline: Floats, baseline_persons: pl.Series) -> Floats:
    """Scales each row by its person's rows of `baseline`, which are together. A constant feature becomes 0."""
    runs = baseline_persons.rle().struct.unnest()
    counts = runs["len"].to_numpy().astype(np.intp)
    starts = counts.cumsum() - counts
    person = persons.replace_strict(runs["value"], np.arange(runs.height)).to_numpy()
    scores = np.empty(values.shape)
    for column, known in enumerate(baseline.T):
        means = np.add.reduceat(known, starts) / counts
        spreads = np.sqrt(np.add.reduceat((known - means.repeat(counts)) ** 2, starts) / counts)
        # The mean of equal values can miss them by a rounding error, which must not be scaled up.
        spreads[spreads <= 1e-12 * np.abs(means)] = np.inf
        scores[:, column] = (values[:, column] - means[person]) / spreads[person]
    return scores


def _first_or_last(days: pl.DataFrame) -> pl.Series:
    """A sleep that starts after midnight is filed under the date before, which is then not the first on record."""
    daytime = pl.repeat(False, days.height, eager=True)
    for name in set(feature_names(days)) - set(SLEEP):
        daytime |= days[name].is_not_null()
    before_midnight = days["bedtime"] < 24 if "bedtime" in days.columns else pl.lit(False)
    slept = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in SLEEP if name in days.columns))
    flags = days.with_columns(daytime=daytime, early=slept & ~pl.lit(daytime) & ~before_midnight.fill_null(False))
    first, last = pl.col("person_id").is_first_distinct(), pl.col("person_id").is_last_distinct()
    true_first = (first & pl.col("early")).shift() & pl.col("daytime") & (pl.col("date").diff().dt.total_days() == 1)
    return flags.select(first | last | true_first.fill_null(False)).to_series()
