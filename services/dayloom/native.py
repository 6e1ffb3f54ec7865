"""The typed tables that every file becomes, and how a batch's rows join those already stored.

A table always has all of its columns here, null where the user gave none. Datasets keep them in Parquet.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl

Tables = Mapping[str, pl.DataFrame]
Kind = Literal["diary", "sensor"]
Mode = Literal["merge", "replace"]

UNSENT = "unsent"
"""In a batch's `chains` and `days`: the names of the columns that each row's file lacks, which keep stored values."""

_PERSON_DAY = {"person_id": pl.String(), "day": pl.Int32(), "date": pl.Date(), "weekday": pl.Int8()}

# A diary record has `day`, `date` or both. Its times are minutes after the midnight that begins `date`, or `day`
# where there is no date. Where `exact` is false they are clock readings as typed, so 01:30 may mean the next
# night; where it is true they come from timestamps or running minutes, and `date` is the start's calendar date
# unless `dated` says that the record states it. `turn_minute` is when the survey day turns, if the layout says.
_PLACED = {**_PERSON_DAY, "exact": pl.Boolean(), "dated": pl.Boolean(), "turn_minute": pl.Int16()}

# Sensor times carry no zone: they are UTC where `utc` is true (an epoch or an offset), else the local clock.
# `offset_minutes` is the offset that the time, or an interval's start, was written with.
_ZONED = {"utc": pl.Boolean(), "offset_minutes": pl.Int16()}
_INSTANT = {"person_id": pl.String(), "time": pl.Datetime("us"), **_ZONED}
_INTERVAL = {
    "person_id": pl.String(),
    "start": pl.Datetime("us"),
    "end": pl.Datetime("us"),
    **_ZONED,
    # By how many minutes the end's offset exceeds the start's.
    "clock_change": pl.Int16(),
}

SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    # Unlike the rest, these two hold only the columns that were sent: then attributes as text, features as floats.
    "persons": {"person_id": pl.String(), "household_id": pl.String(), "weight": pl.Float64()},
    "features": {"person_id": pl.String(), "date": pl.Date()},
    "trips": {
        **_PLACED,
        "depart": pl.Float64(),
        "arrive": pl.Float64(),
        "purpose": pl.String(),
        "origin_purpose": pl.String(),
    },
    "episodes": {**_PLACED, "start": pl.Float64(), "end": pl.Float64(), "activity": pl.String()},
    "chains": {**_PERSON_DAY, "chain": pl.String()},
    "days": {
        **_PERSON_DAY,
        "complete": pl.Boolean(),
        "trip_count": pl.Int32(),
        "start_activity": pl.String(),
        "weight": pl.Float64(),
    },
    "movement": {
        **_INSTANT,
        "steps": pl.Float64(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "z": pl.Float64(),
        "source": pl.String(),
    },
    "sleep": {**_INTERVAL, "minutes_asleep": pl.Float64()},
    "sleep_minutes": {**_INSTANT, "asleep": pl.Boolean(), "log": pl.String()},
    "screen": {**_INSTANT, "event": pl.Enum(["on", "off", "lock", "unlock"])},
    "screen_episodes": _INTERVAL,
}


def conform(name: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Gives a frame the columns and types of a native table, keeping any further columns after them."""
    schema = SCHEMAS[name]
    columns = [
        (pl.col(column) if column in frame.columns else pl.lit(None)).cast(dtype).alias(column)
        for column, dtype in schema.items()
    ]
    return frame.with_columns(columns).select(*schema, pl.exclude(*schema))


def replace_by_key(stored: pl.DataFrame | None, sent: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Sent rows replace the stored rows with their key. A column that was not sent keeps its values."""
    if stored is None:
        return sent
    unsent = stored.drop(set(sent.columns) - set(key), strict=False)
    updated = sent.join(unsent, on=key, how="left", nulls_equal=True, maintain_order="left")
    untouched = stored.join(sent, on=key, how="anti", nulls_equal=True)
    return pl.concat([untouched, updated], how="diagonal")
