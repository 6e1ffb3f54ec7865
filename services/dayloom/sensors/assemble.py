"""A dataset's tables as one row of features for each person-day."""

from dataclasses import dataclass, field

import polars as pl

from dayloom.native import SCHEMAS, Tables, conform
from dayloom.quality import Quality
from dayloom.sensors.blocks import person_blocks, with_zone_column
from dayloom.sensors.clock import Clock, lend_offsets
from dayloom.sensors.findings import Findings
from dayloom.sensors.merge import SENSORS
from dayloom.sensors.movement import movement_days
from dayloom.sensors.ready import clean_ready
from dayloom.sensors.schema import FEATURES, KEY, SLEEP, SensorSettings
from dayloom.sensors.screen import locks, screen_days, screen_uses
from dayloom.sensors.sleep import lock_days, sleep_days, sleep_episodes
from dayloom.sensors.usable import UNRECORDED, blank_zero_days, exclusions, feature_names, zero_day

_RAW = [name for names in SENSORS for name in names]


@dataclass(frozen=True)
class SensorDays:
    days: pl.DataFrame
    """person_id, date and the raw features, sorted: every day with a record, null where a feature is missing.

    Which days are usable depends on the features that a fit chooses: see `usable.exclusions`.
    """
    persons: pl.DataFrame
    """One row for each person with a day, sorted: person_id, household_id and weight (may be null), then attributes."""
    settings: SensorSettings = field(default_factory=SensorSettings)
    quality: Quality = field(default_factory=Quality)
    """What becomes of the days in a fit on every feature."""

    @property
    def features(self) -> list[str]:
        return feature_names(self.days)


def build_sensor_days(tables: Tables, settings: SensorSettings) -> SensorDays:
    """Takes any of the native sensor tables. A ready feature wins over one worked out from raw records."""
    findings, listed = Findings(), with_zone_column(tables.get("persons", _empty("persons")))
    ready = tables.get("features", _empty("features")).with_columns(pl.selectors.float().fill_nan(None))
    ready = ready.filter(pl.any_horizontal(False, pl.exclude(KEY).is_not_null()))
    sleepers = ready.filter(pl.any_horizontal(False, *(pl.col(n).is_not_null() for n in SLEEP if n in ready.columns)))
    raw = {name: tables[name] for name in _RAW if name in tables}
    blocks = [
        _raw_days(block, clock, sleepers.select("person_id"), settings, findings)
        for clock, block in person_blocks(raw, listed, settings)
    ]
    ready, causes = clean_ready(ready, settings, findings)
    days = ready
    if blocks:
        derived = pl.concat(blocks)
        causes = pl.concat([causes, derived.filter("contradicted").select(*KEY, cause=pl.lit("contradictory_steps"))])
        days = derived.drop("contradicted").update(ready, on=KEY, how="full")
        days = days.join(ready.drop(FEATURES, strict=False), on=KEY, how="left")
    present = [name for name in feature_names(days) if days[name].count()]
    ordered = [name for name in FEATURES if name in present] + [name for name in present if name not in FEATURES]
    days = pl.DataFrame([days[name] for name in (*KEY, *ordered)]).sort(KEY)
    for code, features in UNRECORDED.items():
        unrecorded = days.select(KEY).filter(zero_day(days, features))
        findings.add(code, unrecorded)
        causes = pl.concat([causes, unrecorded.with_columns(cause=pl.lit(code))])
    days = blank_zero_days(days)

    known = conform("persons", listed)
    persons = days.select(pl.col("person_id").unique()).join(known, on="person_id", how="left").sort("person_id")
    return SensorDays(days, persons, settings, _quality(days, causes, settings, findings))


def _empty(name: str) -> pl.DataFrame:
    return pl.DataFrame(schema=SCHEMAS[name])


def _raw_days(
    block: Tables, clock: Clock, sleepers: pl.DataFrame, settings: SensorSettings, findings: Findings
) -> pl.DataFrame:
    """The thirteen features of one block. `sleepers` are the persons with ready sleep features."""
    if clock.zone is None:
        findings.add("assumed_utc", pl.concat(map(_without_zone, block.values())).unique().sort("person_id"))
        block = lend_offsets(block)
    records = {name: block.get(name, _empty(name)) for name in _RAW}
    uses = screen_uses(records["screen"], records["screen_episodes"], clock, findings)
    sleeps = sleep_episodes(records["sleep"], records["sleep_minutes"], clock, findings)
    nights = sleep_days(sleeps, clock, settings, findings)
    if settings.sleep_from_locks:
        unmeasured = uses.join(pl.concat([sleepers, sleeps.select("person_id")]), on="person_id", how="anti")
        inferred = lock_days(locks(unmeasured), clock, settings)
        findings.add("sleep_from_locks", inferred.select("person_id").unique(maintain_order=True))
        nights = pl.concat([nights, inferred])
    days = movement_days(records["movement"], clock, findings)
    for more in (screen_days(uses, clock, settings, findings), nights):
        days = days.join(more, on=KEY, how="full", coalesce=True)
    return days


def _without_zone(records: pl.DataFrame) -> pl.DataFrame:
    """The persons whose records do not say what the local clock showed."""
    offset = pl.col("offset_minutes") if "offset_minutes" in records.columns else pl.lit(None)
    return records.filter(pl.col("utc") & (offset.fill_null(0) == 0)).select("person_id").unique()


def _quality(days: pl.DataFrame, causes: pl.DataFrame, settings: SensorSettings, repairs: Findings) -> Quality:
    reason = pl.col("reason")
    rejected = (
        days.select(KEY)
        .with_columns(exclusions(days, feature_names(days), settings))
        .drop_nulls("reason")
        .join(causes.unique(KEY, keep="first"), on=KEY, how="left", maintain_order="left")
        .with_columns(reason=pl.when(reason == "missing_feature").then("cause").fill_null(reason))
    )
    rejections = Findings()
    for (code,), rows in rejected.group_by("reason"):
        rejections.add(str(code), rows.select(KEY))
    spans = days.group_by("person_id").agg(span=(pl.col("date").max() - pl.col("date").min()).dt.total_days() + 1)
    return Quality(
        observed=days.height - rejected.height,
        missing=int(spans["span"].sum()) - days.height,
        rejected=rejected.height,
        rejections=rejections.report(),
        repairs=repairs.report(),
    )
