"""Instants and local clock readings. Durations come from the first, and days and their parts from the second."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Clock:
    """Converts between UTC and one zone. Both sides are datetimes without a zone."""

    zone: str | None

    def local(self, instant: pl.Expr) -> pl.Expr:
        if self.zone is None:
            return instant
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
        """A native table with its times in UTC."""
        times = pl.col(name for name in ("time", "start", "end") if name in records.columns)
        if self.zone is None and "offset_minutes" in records.columns:
            return records.with_columns(times + pl.duration(minutes=pl.col("offset_minutes").fill_null(0)))
        if records["utc"].all():
            return records
        return records.with_columns(pl.when("utc").then(times).otherwise(self.instant(times)))

    def _existing(self, local: pl.Expr) -> pl.Expr:
        zoned = local.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
        return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)


def minutes_between(start: str | pl.Expr = "start", end: str | pl.Expr = "end") -> pl.Expr:
    first, last = (pl.col(time) if isinstance(time, str) else time for time in (start, end))
    return (last - first).dt.total_microseconds() / 60e6


def number_spans(episodes: pl.DataFrame) -> pl.DataFrame:
    """Sorts episodes and adds `span`, which is the same for those of a person that overlap or touch."""
    reached = pl.col("end").cum_max().shift().over("person_id")
    begins = (pl.col("start") > reached).fill_null(True)
    return episodes.sort("person_id", "start", "end").with_columns(span=begins.cum_sum())


def join_spans(numbered: pl.DataFrame, **totals: pl.Expr) -> pl.DataFrame:
    """One episode for each span, in order."""
    bounds = pl.col("person_id").first(), pl.col("start").first(), pl.col("end").max()
    return numbered.group_by("span", maintain_order=True).agg(*bounds, **totals).drop("span")
