"""Movement by part of the day, from step counts or from an accelerometer."""

import polars as pl

from dayloom.sensors.clock import Clock
from dayloom.sensors.findings import Findings
from dayloom.sensors.schema import KEY, PART_HOURS, STEPS

_PART = pl.col("local").dt.hour() // PART_HOURS


def movement_days(records: pl.DataFrame, clock: Clock, findings: Findings) -> pl.DataFrame:
    """person_id, date, the five movement features, and `contradicted`, where they are null for that reason."""
    magnitude = (pl.col("x") ** 2 + pl.col("y") ** 2 + pl.col("z") ** 2).sqrt()
    records = findings.drop("invalid_movement", records, ~(pl.coalesce("steps", magnitude) >= 0).fill_null(False))
    written = records["time"]
    records = clock.instants(records).with_columns(local=pl.when("utc").then(clock.local("time")).otherwise(written))
    records = findings.distinct(records, "person_id", "source", "local", "time", "steps", "x", "y", "z")
    records = records.with_columns(date=pl.col("local").dt.date())
    counted = pl.col("steps").is_not_null()
    days = pl.concat(
        [_step_days(records.filter(counted), clock), _accelerometer_days(records.filter(~counted), magnitude)]
    ).sort(*KEY, "accelerometer", "fullness", "source", descending=[False, False, False, True, False])

    later_source = ~pl.struct(*KEY, "accelerometer").is_first_distinct()
    findings.add("second_device", days.filter(later_source).select(*KEY, "source"))
    days = days.filter(~later_source)
    # The two kinds have different units, so one person's z-scores must not mix them.
    other_kind = pl.col("accelerometer") != (pl.col("accelerometer").mean().over("person_id") > 0.5)
    findings.add("other_movement_kind", days.filter(other_kind).select(KEY))
    days = days.filter(~other_kind)
    findings.add("accelerometer", days.filter("accelerometer").select("person_id").unique(maintain_order=True))
    findings.add("contradictory_steps", days.filter("contradicted").select(KEY))
    return days.select(*KEY, pl.when(~pl.col("contradicted")).then(pl.col(STEPS)), "contradicted")


def _step_days(records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    same_time = pl.all_horizontal(
        pl.col(name).eq_missing(pl.col(name).shift()) for name in ("person_id", "source", "local", "time")
    )
    # When the clock goes back, two records of local time rightly carry the same reading.
    clashes = records.filter(same_time).filter(pl.col("utc") | ~clock.repeats(pl.col("local")))
    steps = pl.col("steps")
    parts = [pl.when(part == _PART).then(steps).alias(name) for part, name in enumerate(STEPS[:-1])]
    return (
        records.select(*KEY, "source", *parts, steps_total=steps)
        .group_by(*KEY, "source")
        .sum()
        .with_columns(fullness="steps_total", accelerometer=False)
        .join(clashes.select(*KEY, "source", contradicted=True).unique(), [*KEY, "source"], "left", nulls_equal=True)
        .with_columns(pl.col("contradicted").fill_null(False))
    )


def _accelerometer_days(records: pl.DataFrame, magnitude: pl.Expr) -> pl.DataFrame:
    """A part of the day with fewer than two readings is missing: silence from this sensor is not stillness."""
    parts = [pl.when(part == _PART).then(magnitude).alias(name) for part, name in enumerate(STEPS[:-1])]
    return (
        records.select(*KEY, "source", *parts, steps_total=magnitude)
        .group_by(*KEY, "source")
        .agg(pl.col(STEPS).std(), fullness=pl.len().cast(pl.Float64))
        .with_columns(accelerometer=True, contradicted=False)
    )
