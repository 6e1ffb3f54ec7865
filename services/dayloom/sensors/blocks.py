"""Raw records in blocks of whole persons who share a time zone, so that working memory stays small."""

from collections.abc import Iterator

import polars as pl

from dayloom.errors import MAX_FAULTS, Fault, InvalidInputError
from dayloom.native import Tables
from dayloom.sensors.clock import Clock
from dayloom.sensors.schema import SensorSettings, zone_fault

BLOCK_ROWS = 500_000
_ZONE_NAMES = ("time_zone", "timezone", "time-zone", "time.zone", "tz")


def with_zone_column(persons: pl.DataFrame) -> pl.DataFrame:
    """Gives the zone's column its native name, so that it is not taken for an attribute."""
    names = [name for name in _ZONE_NAMES if name in persons.columns]
    return persons.with_columns(time_zone=pl.coalesce(names)).drop(_ZONE_NAMES[1:], strict=False) if names else persons


def person_zones(persons: pl.DataFrame | None) -> dict[str, str]:
    """The zones that the persons table gives."""
    if persons is None or "time_zone" not in persons.columns:
        return {}
    zones = dict(persons.select("person_id", "time_zone").drop_nulls().iter_rows())
    if faults := [fault for zone in dict.fromkeys(zones.values()) if (fault := zone_fault(zone))]:
        raise InvalidInputError.of(
            [Fault(table="persons", column="time_zone", message=fault) for fault in faults[:MAX_FAULTS]]
        )
    return zones


def person_blocks(
    tables: Tables, persons: pl.DataFrame | None, settings: SensorSettings
) -> Iterator[tuple[Clock, dict[str, pl.DataFrame]]]:
    """Each block has every one of the tables, perhaps empty."""
    if not tables:
        return
    zones = person_zones(persons)
    rows = {
        name: table.select("person_id").with_row_index().group_by("person_id").agg("index")
        for name, table in tables.items()
    }
    plan = (
        pl.concat(rows.values())
        .select("person_id", size=pl.col("index").list.len().cast(pl.Int64))
        .group_by("person_id")
        .sum()
        .sort("person_id")
        .with_columns(zone=pl.col("person_id").replace_strict(zones, default=None, return_dtype=pl.String))
        .with_columns(pl.col("zone").fill_null(pl.lit(settings.time_zone, pl.String)))
        .with_columns(block=pl.col("size").cum_sum().over("zone") // BLOCK_ROWS)
    )
    for (zone, _), members in plan.group_by("zone", "block", maintain_order=True):
        block = {}
        for name, table in tables.items():
            chosen = members.join(rows[name], on="person_id", maintain_order="left")["index"]
            block[name] = table[chosen.explode().drop_nulls()]
        yield Clock(None if zone is None else str(zone)), block
