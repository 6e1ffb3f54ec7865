"""How a batch of sensor tables joins those that a dataset already has."""

import polars as pl

from dayloom.native import Mode, Tables, replace_by_key
from dayloom.sensors.blocks import person_blocks, person_zones, with_zone_column
from dayloom.sensors.clock import Clock
from dayloom.sensors.schema import KEY, SensorSettings
from dayloom.sensors.sleep import night_of, sleep_start

SENSORS = (("movement",), ("sleep", "sleep_minutes"), ("screen", "screen_episodes"))
"""The raw tables of each sensor."""

_KEYS = {"persons": ("person_id",), "features": KEY}


def merge_batch(stored: Tables, sent: Tables, *, mode: Mode, settings: SensorSettings) -> dict[str, pl.DataFrame]:
    """Every table of the dataset after the batch. Repeats within a batch are kept, for the quality report to count."""
    merged = dict(stored)
    if "persons" in sent:
        sent = {**sent, "persons": with_zone_column(sent["persons"])}
    for name, key in _KEYS.items():
        if name in sent:
            # Files with different columns may each hold a part of one row.
            rows = sent[name].group_by(key, maintain_order=True).agg(pl.all().last(ignore_nulls=True))
            merged[name] = replace_by_key(stored.get(name), rows, key)
    if "features" not in merged:
        # Checked before any raw record needs them. Ready features never do.
        person_zones(merged.get("persons"))
    for names in SENSORS:
        old, new = ({name: tables[name] for name in names if name in tables} for tables in (stored, sent))
        if old and new:
            merged |= _merge_records(old, new, mode, merged.get("persons"), settings)
        else:
            merged |= new
    return merged


def _merge_records(
    old: Tables, new: Tables, mode: Mode, persons: pl.DataFrame | None, settings: SensorSettings
) -> dict[str, pl.DataFrame]:
    """Only row numbers are kept from each block, so the records are never copied more than once."""
    both = {f"old {name}": table.with_row_index("row") for name, table in old.items()}
    both |= {f"new {name}": table.with_row_index("row") for name, table in new.items()}
    unwanted: dict[str, list[pl.Series]] = {label: [] for label in both}
    for clock, block in person_blocks(both, persons, settings):
        if mode == "replace":
            days = pl.concat(_dated(name, block[f"new {name}"], clock).select(KEY) for name in new)
            for name in old:
                replaced = _dated(name, block[f"old {name}"], clock).join(days, on=KEY, how="semi")
                unwanted[f"old {name}"].append(replaced["row"])
        else:
            for name in old.keys() & new.keys():
                columns = [column for column in new[name].columns if column in old[name].columns]
                known = block[f"new {name}"].join(block[f"old {name}"], on=columns, how="semi", nulls_equal=True)
                unwanted[f"new {name}"].append(known["row"])

    def kept(label: str) -> pl.DataFrame:
        table = both[label].drop("row")
        if not any(len(rows) for rows in unwanted[label]):
            return table
        return table.filter(pl.repeat(True, table.height, eager=True).scatter(pl.concat(unwanted[label]), False))

    return {
        name: pl.concat([kept(label) for label in (f"old {name}", f"new {name}") if label in both], how="diagonal")
        for name in {**old, **new}
    }


def _dated(name: str, records: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Adds the date that each record counts towards."""
    records = clock.instants(records)
    if name == "sleep_minutes":
        starts = sleep_start(records)
        records = records.with_columns(
            starts["start"].fill_null(records["time"]), starts["start_offset"].fill_null(records["time_offset"])
        )
    if name in ("sleep", "sleep_minutes"):
        return records.with_columns(date=night_of(clock))
    return records.with_columns(date=clock.local("start" if "start" in records.columns else "time").dt.date())
