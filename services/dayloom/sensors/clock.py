"""Instants and local clock readings. Durations come from the first, and days and their parts from the second."""

from dataclasses import dataclass

import polars as pl

from dayloom.native import Tables

_TIMES = ("time", "start", "end")
OFFSETS = tuple(f"{name}_offset" for name in _TIMES)
"""The minutes from UTC with which each time was written. They stand in for a zone, and are 0 where there is one."""
EPISODE = ("person_id", "start", "end", "start_offset", "end_offset")


@dataclass(frozen=True)
class Clock:
    """Converts between UTC and one zone. Both sides are datetimes without a zone."""

    zone: str | None

    def local(self, name: str) -> pl.Expr:
        """What the clock showed at the instants in a column."""
        instant = pl.col(name)
        if self.zone is None:
            return instant + pl.duration(minutes=f"{name}_offset")
        return instant.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone).dt.replace_time_zone(None)

    def instant(self, local: pl.Expr) -> pl.Expr:
        """A reading that comes twice is its first; one that the clock skips keeps the offset of the day before."""
        if self.zone is None:
            return local
        day = pl.duration(hours=24)
        return self._existing(local).fill_null(self._existing(local - day) + day)

    def repeats(self, local: pl.Expr) -> pl.Expr:
        """Whether the clock shows this reading twice."""
        return local.dt.replace_time_zone(self.zone or "UTC", ambiguous="null", non_existent="null").is_null()

    def instants(self, records: pl.DataFrame) -> pl.DataFrame:
        """A native table with its times in UTC, and `OFFSETS` for them."""
        names = _times(records)
        offset = change = pl.lit(0, pl.Int16)
        if self.zone is None:
            offset = pl.col("offset_minutes").fill_null(0)
            change = pl.col("clock_change").fill_null(0) if "clock_change" in records.columns else change
        records = records.with_columns(
            (offset + change if name == "end" else offset).alias(f"{name}_offset") for name in names
        )
        if self.zone is None or records["utc"].all():
            return records
        return records.with_columns(pl.when("utc").then(pl.col(names)).otherwise(self.instant(pl.col(names))))

    def _existing(self, local: pl.Expr) -> pl.Expr:
        zoned = local.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
        return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)


def lend_offsets(tables: Tables) -> Tables:
    """Gives local times the offset of their person's nearest record that has one, so that the two can be compared."""
    if all(table["utc"].all() for table in tables.values()):
        return tables
    offset = pl.duration(minutes="offset_minutes")
    known = pl.concat(
        table.drop_nulls("offset_minutes").select(
            "person_id", lent="offset_minutes", at=pl.col(_times(table)[0]) + offset
        )
        for table in tables.values()
    ).sort("at", "lent")
    if known.is_empty():
        return tables

    def lent(table: pl.DataFrame) -> pl.DataFrame:
        names = _times(table)
        local = (
            table.filter(~pl.col("utc"))
            .sort(names[0])
            .join_asof(
                known, left_on=names[0], right_on="at", by="person_id", strategy="nearest", check_sortedness=False
            )
            .with_columns(offset_minutes="lent", utc=pl.col("lent").is_not_null())
            .with_columns(pl.col(names) - offset.fill_null(pl.duration(minutes=0)))
        )
        return pl.concat([table.filter("utc"), local.select(table.columns)])

    return {name: lent(table) for name, table in tables.items()}


def _times(records: pl.DataFrame) -> list[str]:
    return [name for name in _TIMES if name in records.columns]


def minutes_between(start: str | pl.Expr = "start", end: str | pl.Expr = "end") -> pl.Expr:
    first, last = (pl.col(time) if isinstance(time, str) else time for time in (start, end))
    return (last - first).dt.total_microseconds() / 60e6


def number_spans(episodes: pl.DataFrame) -> pl.DataFrame:
    """Sorts episodes and adds `span`, which is the same for those of a person that overlap or touch."""
    reached, furthest = pl.col("reached"), pl.col("end").cum_max().shift().over("person_id")
    begins = (pl.col("start") > reached).fill_null(True)
    # An episode that lies within another does not give the span's end its offset.
    end_offset = pl.when((pl.col("end") >= reached).fill_null(True)).then("end_offset").forward_fill()
    ordered = episodes.sort("person_id", "start", "end").with_columns(reached=furthest)
    return ordered.with_columns(span=begins.cum_sum(), end_offset=end_offset).drop("reached")


def join_spans(numbered: pl.DataFrame, **totals: pl.Expr) -> pl.DataFrame:
    """One episode for each span, in order."""
    bounds = pl.col("person_id", "start", "start_offset").first(), pl.col("end").max(), pl.col("end_offset").last()
    return numbered.group_by("span", maintain_order=True).agg(*bounds, **totals).drop("span")
