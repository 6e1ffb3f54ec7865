"""Which day of whose diary a row belongs to, whether it was keyed by day number, by date or by both."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.diaries.alignment import WEEK, leads
from dayloom.diaries.survey_days import with_survey_days
from dayloom.native import Tables

STRAY_DAYS = 31
"""How far from the rest of a diary a group of days may lie, for each day in the group."""

_KEY = ["person", "day", "survey_date"]


@dataclass(frozen=True)
class Calendar:
    days: pl.DataFrame
    """person_id, day, date, weekday and `follows` (it comes right after the row above), for every diary day."""
    tables: Tables
    """The tables with `row`, a position in `days`, and `shift`, the days from that row's date to their own."""
    strays: pl.DataFrame
    """person_id, day and date of the days that were left out for lying far from the rest."""
    unplaced: pl.DataFrame
    """The same for the dates that were left out because nothing says which of the numbered days they are."""
    guessed: pl.DataFrame
    """person_id, day and date of each first date that could also have been a later day."""


def number_days(person_ids: pl.Series, tables: Tables, turn_minute: int) -> Calendar:
    """`person_ids` is sorted and has everyone. Where tables disagree on a date or weekday, the earlier one wins."""
    tables = with_survey_days(tables, turn_minute)
    keyed = {name: _keys(table, person_ids) for name, table in tables.items()}
    keys = pl.concat(
        table.group_by(_KEY)
        .agg(
            pl.col("weekday").min(),
            pl.col("claimed").max(),
            pl.col("trips").sum(),
            pl.col("taken").any(),
            rows=pl.len(),
        )
        .with_columns(rank=rank)
        for rank, table in enumerate(keyed.values())
    ).sort("rank", "rows", "survey_date", descending=[False, True, True])
    keys = _numbered(keys)
    kept = keys.drop_nulls("number")

    lengths = np.full(len(person_ids), WEEK)
    np.maximum.at(lengths, kept["person"].to_numpy(), kept["number"].to_numpy())
    firsts = np.cumsum(lengths) - lengths
    kept = kept.with_columns(row=(firsts[kept["person"].to_numpy()] + kept["number"].to_numpy() - 1).astype(np.int32))
    person = np.repeat(np.arange(len(person_ids), dtype=np.int32), lengths)
    days = _dated(person, (np.arange(len(person)) - firsts[person] + 1).astype(np.int32), kept)

    rows = kept.select(*_KEY, "row").unique(_KEY)
    rows = rows.with_columns(row_date=days["date"].cast(pl.Int32).gather(rows["row"]))
    placed = {name: _placed(table, keyed[name], rows) for name, table in tables.items()}
    left_out = keys.filter(pl.col("number").is_null()).select(*_KEY, "unplaced").unique().sort(_KEY)
    left_out = left_out.select(
        person_ids.gather(left_out["person"]), "day", "unplaced", date=pl.col("survey_date").cast(pl.Date)
    )
    strays, unplaced = (left_out.filter(unplaced=flag).drop("unplaced") for flag in (False, True))
    days = days.insert_column(0, person_ids.gather(person).alias("person_id"))
    guessed = kept.filter("guessed").group_by("person").agg(pl.col("row").min())["row"].sort()
    return Calendar(days, placed, strays, unplaced, days.select("person_id", "day", "date")[guessed])


def _keys(table: pl.DataFrame, person_ids: pl.Series) -> pl.DataFrame:
    person = pl.col("person_id").cast(pl.Enum(person_ids)).to_physical().cast(pl.UInt32)
    claimed = pl.when(pl.col("complete").ne_missing(False)).then("trip_count") if "complete" in table else pl.lit(None)
    return table.select(
        "day",
        pl.col("survey_date").cast(pl.Int32),
        "weekday",
        person=person,
        claimed=claimed.cast(pl.Int16),
        trips=pl.lit("depart" in table),
        taken=pl.col("complete").eq_missing(False) if "complete" in table else True,
    )


def _placed(table: pl.DataFrame, keys: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    found = keys.select(_KEY).join(rows, on=_KEY, how="left", nulls_equal=True, maintain_order="left")
    shift = (pl.col("date").cast(pl.Int32) - found["row_date"]).fill_null(0)
    table = table.with_columns(found["row"], shift=shift)
    return table.drop("person_id", "day", "date", "survey_date", "weekday").drop_nulls("row")


def _numbered(keys: pl.DataFrame) -> pl.DataFrame:
    """Adds `number`, null for a stray or an `unplaced` date. A stated day stands, and a date counts from one."""
    date, number = pl.col("survey_date"), pl.col("number")
    keys = keys.with_columns(number=pl.col("day").cast(pl.Int64), unplaced=False, guessed=False)
    if keys["day"].has_nulls():
        pairs = keys.drop_nulls(["day", "survey_date"]).unique(["person", "day"], keep="first")
        stated = pairs.group_by("person", "survey_date").agg(stated=number.min())
        anchors = pairs.group_by("person").agg(day_zero=(date - number).mode().min())
        keys = keys.join(stated, on=["person", "survey_date"], how="left", maintain_order="left")
        keys = keys.join(anchors, on="person", how="left", maintain_order="left")
        keys = keys.with_columns(number=pl.coalesce(number, "stated", date - pl.col("day_zero")))
        keys = _without_strays(keys.with_columns(free=pl.when(number.is_null()).then(date)), "free", from_zero=False)
        keys = _aligned(keys)
    return _without_strays(keys.with_columns(number=pl.when(number > 0).then(number)), "number", from_zero=True)


def _aligned(keys: pl.DataFrame) -> pl.DataFrame:
    """Numbers the `free` dates, which no row ties to a day. Unless the person has numbered days, the first is day 1."""
    free = pl.col("free")
    dated = keys.select("person", "trips", date=free).drop_nulls()
    numbered = keys.filter(pl.col("day") > 0).join(dated, on="person", how="semi")
    lead = pl.lit(0)
    if numbered.height:
        numbered = _without_strays(numbered, "day", from_zero=True).drop_nulls("day")
        found = leads(dated, numbered).with_columns(has_numbers=True)
        keys = keys.drop("guessed").join(found, on="person", how="left", maintain_order="left")
        keys = keys.with_columns(pl.col("guessed") & free.is_not_null())
        lead = pl.when("has_numbers").then("lead").otherwise(0)
    counted = free - free.min().over("person") + 1 + lead
    return keys.with_columns(pl.col("number").fill_null(counted), unplaced=free.is_not_null() & lead.is_null())


def _without_strays(keys: pl.DataFrame, column: str, *, from_zero: bool) -> pl.DataFrame:
    """Nulls the groups of days that lie too far from the diary's main group: its start, or else its largest."""
    at = pl.col(column)
    suspects = keys.filter(at.is_not_null(), (at.max() - (0 if from_zero else at.min())).over("person") > STRAY_DAYS)
    days = suspects.group_by("person", column).agg(pl.col("rows").sum()).sort("person", column)
    gap = at.diff().over("person").fill_null(at if from_zero else 0)
    days = days.with_columns(group=(gap > STRAY_DAYS).cum_sum().over("person"))
    groups = days.group_by("person", "group").agg(pl.col("rows").sum(), size=pl.len(), low=at.min(), high=at.max())
    groups = groups.sort("size", "rows", "low", descending=[True, True, False])
    if from_zero:
        distance = pl.col("low") - pl.when(pl.col("group") == 0).then("high").otherwise(0).max().over("person")
    else:
        main_low, main_high = (pl.col(edge).first().over("person") for edge in ("low", "high"))
        distance = pl.max_horizontal(pl.col("low") - main_high, main_low - pl.col("high"))
    far = days.join(groups.filter(distance > STRAY_DAYS * pl.col("size")), on=["person", "group"], how="semi")
    marked = keys.join(far.select("person", column, far=True), on=["person", column], how="left", maintain_order="left")
    return marked.with_columns(pl.when(pl.col("far").is_null()).then(at).alias(column)).drop("far")


def _dated(person: NDArray[np.int32], day: NDArray[np.int32], keys: pl.DataFrame) -> pl.DataFrame:
    """A day with no date or weekday of its own counts on from the last day that has one, else back from the next."""
    days = pl.DataFrame({"person": person, "day": day})
    for column in ("survey_date", "weekday"):
        stated = keys.select("row", column).drop_nulls().unique("row", keep="first")
        values = pl.repeat(None, days.height, dtype=pl.Int32, eager=True).scatter(stated["row"], stated[column])
        lead = pl.col(column) - pl.col("day")
        filled = pl.col("day") + lead.forward_fill().backward_fill().over("person") if stated.height else pl.col(column)
        days = days.with_columns(values.alias(column)).with_columns(filled.alias(column))
    date = pl.col("survey_date").cast(pl.Date)
    weekday = date.dt.weekday().fill_null((pl.col("weekday") - 1) % WEEK + 1)
    step = pl.coalesce(pl.col("survey_date").diff(), weekday.diff() % WEEK, 1)
    return days.select("day", date=date, weekday=weekday.cast(pl.Int8), follows=(pl.col("day") > 1) & (step == 1))
