"""The survey day of a record that has only a timestamp, which in the small hours may be either of two."""

import polars as pl

from dayloom.grid import MINUTES_PER_DAY
from dayloom.native import Tables

HALF_DAY = MINUTES_PER_DAY // 2
STAMPED = (pl.col("exact") & pl.col("date").is_not_null() & ~pl.col("dated").fill_null(False)).fill_null(False)
"""Whether a record's date is only that of its timestamp."""

_KEY = ["person_id", "day", "survey_date"]


def start_minute(records: pl.DataFrame) -> pl.Expr:
    return pl.coalesce("depart", "arrive") if "depart" in records else pl.col("start")


def split_dayless(records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The records that can be put on a day, and those with no day, date or time."""
    times = ("depart", "arrive") if "depart" in records else ("start", "end")
    dayless = records.select(pl.all_horizontal(pl.col("day", "date", *times).is_null())).to_series()
    return (records.filter(~dayless), records.filter(dayless)) if dayless.any() else (records, records.clear())


def with_survey_days(tables: Tables, turn_minute: int) -> dict[str, pl.DataFrame]:
    """Adds `survey_date`, and to trips and episodes `early`: it starts before the turn and stays on its own date.

    A record in the small hours depends on its person's other rows, so all the tables are given together.
    """
    turned = {name: _by_turn(table, turn_minute) for name, table in tables.items()}
    night = pl.col("night")
    if any(table["night"].any() for table in turned.values()):
        reported = pl.concat(
            table.filter(~night, pl.col("trip_count").ne_missing(0) if "trip_count" in table else True)
            .select(_KEY)
            .unique()
            for table in turned.values()
        )
        turned = {name: _by_neighbours(table, reported, turn_minute) for name, table in turned.items()}
    return {name: table.drop("night") for name, table in turned.items()}


def _by_turn(table: pl.DataFrame, turn_minute: int) -> pl.DataFrame:
    """Marks as `night` the records that the turn puts on the day before their date. With no key, it is day 1."""
    table = table.with_columns(day=pl.when(pl.col("date").is_null()).then(pl.col("day").fill_null(1)).otherwise("day"))
    if "exact" not in table:
        return table.with_columns(survey_date="date", night=False)
    if not table.select(STAMPED.any()).item():
        return table.with_columns(survey_date="date", night=False, early=False)
    turn = pl.col("turn_minute").fill_null(turn_minute)
    moved = pl.when(STAMPED).then((start_minute(table) - turn) // MINUTES_PER_DAY).cast(pl.Int32, strict=False)
    if "end" in table:
        moved = pl.when(moved == -1, pl.col("end") >= turn + HALF_DAY).then(0).otherwise(moved)
    moved = moved.fill_null(0)
    return table.with_columns(
        survey_date=(pl.col("date").cast(pl.Int32) + moved).cast(pl.Date), night=moved == -1, early=False
    )


def _by_neighbours(table: pl.DataFrame, reported: pl.DataFrame, turn_minute: int) -> pl.DataFrame:
    """Keeps a `night` record on its own date where two of three signs say so, lest it make up the day before."""
    if not table["night"].any():
        return table
    night = table.filter("night")
    # A row with a day number looks only at the rows of that day.
    reported = pl.concat([reported, reported.with_columns(day=pl.lit(None, pl.Int32))]).unique()
    own, before = (
        night.select("person_id", "day", survey_date=date)
        .join(reported.with_columns(found=True), on=_KEY, how="left", nulls_equal=True, maintain_order="left")["found"]
        .is_not_null()
        for date in ("date", "survey_date")
    )
    into_morning = pl.col("end") > pl.col("turn_minute").fill_null(turn_minute) if "end" in table else pl.lit(False)
    stays = night.select(pl.sum_horizontal(pl.lit(own), pl.lit(~before), into_morning) >= 2).to_series()
    table = table.with_columns(early=table["early"].clone().scatter(table["night"].arg_true(), stays))
    return table.with_columns(survey_date=pl.when("early").then("date").otherwise("survey_date"))
