"""Rows of trips, episodes, chains and days."""

import re
from collections.abc import Iterable

import polars as pl

from dayloom.diaries.diary import DiarySettings
from dayloom.errors import Fault
from dayloom.grid import MINUTES_PER_DAY, Grid
from dayloom.native import SCHEMAS, UNSENT
from dayloom.tables.cells import Cells
from dayloom.tables.fields import TRUTHS, WEEKDAYS, activity_words
from dayloom.tables.log import FAULTS_PER_CHECK, Log
from dayloom.tables.numbers import divided
from dayloom.tables.people import read_ids
from dayloom.tables.sheet import FILE
from dayloom.tables.spelling import blank
from dayloom.tables.times import in_zone, read_dates, read_moments

LAST_DAY = 3660
_DAY_NAME = re.compile(r"(?<!of_)day|date|(?<![a-z])(d|dt|dow|datum|tag|jour|dia|fecha|wave)(?![a-z])")


def read_trips(cells: Cells, grid: Grid) -> pl.DataFrame:
    purposes = {field: _activities(cells, field, grid) for field in ("purpose", "origin_purpose")}
    return _timed(cells, "depart", "arrive").with_columns(**purposes)


def read_episodes(cells: Cells, grid: Grid) -> pl.DataFrame:
    return _timed(cells, "start", "end").with_columns(activity=_activities(cells, "activity", grid))


def read_chains(cells: Cells, grid: Grid) -> pl.DataFrame:
    chains = cells.text("chain").str.to_uppercase().str.replace_all(r"\s", "")
    bad = ~chains.str.contains(f"^[{grid.activities}]{{{grid.slots}}}$")
    for row in bad.arg_true().head(FAULTS_PER_CHECK):
        this_row = pl.int_range(len(chains), eager=True) == row
        cells.refuse(this_row, cells.origin("chain"), str(grid.chain_fault(chains[row])))
    reported = cells.note_left_out("imputed_chains", cells.raw("source").str.to_lowercase().ne_missing("imputed"))
    return _whole_days(cells).with_columns(chain=blank(chains, ~reported))


def read_days(cells: Cells, grid: Grid) -> pl.DataFrame:
    return _whole_days(cells).with_columns(
        complete=cells.word("complete", TRUTHS, pl.Boolean(), "true or false"),
        trip_count=cells.whole("trip_count", 0, 10_000),
        start_activity=_activities(cells, "start_activity", grid),
        weight=cells.number("weight", lowest=0),
    )


def _activities(cells: Cells, field: str, grid: Grid) -> pl.Series:
    choices = f"a letter of {grid.activities} or its name ({', '.join(grid.names)})"
    return cells.word(field, activity_words(grid), pl.String(), choices)


def _person_days(cells: Cells) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "person_id": read_ids(cells, "person_id"),
            "day": cells.whole("day", 1, LAST_DAY),
            "date": read_dates(cells, "date"),
            "weekday": cells.word("weekday", WEEKDAYS, pl.Int8(), "1 (Monday) to 7 or a weekday's name"),
        }
    )


def _with_weekday(cells: Cells, rows: pl.DataFrame) -> pl.DataFrame:
    counted = (pl.col("day") + pl.lit(cells.layout.first_weekday, pl.Int32) - 2) % 7 + 1
    return rows.with_columns(weekday=pl.coalesce(pl.col("date").dt.weekday(), "weekday", counted).cast(pl.Int8))


def _unplaced(cells: Cells, rows: pl.DataFrame) -> pl.Series:
    """Rows with no day and no date, apart from those whose day or date has been refused already."""
    unplaced = rows["day"].is_null() & rows["date"].is_null()
    refused = [fault.row for fault in cells.log.faults if fault.table == cells.source.into]
    return unplaced & ~cells.rows.is_in(refused) if refused else unplaced


def _whole_days(cells: Cells) -> pl.DataFrame:
    rows = _person_days(cells)
    column = cells.origin("day" if cells.has("day") else "date")
    cells.refuse(_unplaced(cells, rows), column, "The row has no day or date. Fill one in or remove the row.")
    unsent = " ".join(field for field in SCHEMAS[cells.source.into] if not cells.has(field))
    return _with_weekday(cells, rows).with_columns(pl.lit(unsent, pl.Categorical).alias(UNSENT))


def _local(cells: Cells, field: str) -> pl.DataFrame:
    moments = read_moments(cells, field)
    if cells.layout.time_zone:
        return in_zone(moments, cells.layout.time_zone)
    utc = moments["offset"] == 0
    if utc.any() and not utc.all():
        # Among other offsets, +00:00 is a local clock like them. Z and Unix time never say what the clock showed.
        utc &= ~cells.raw(field).str.contains(r"\+00(:?00)?$")
    if utc.any():
        message = (
            "{} is in UTC, and a diary goes by the local clock. Set `time_zone` in the layout to where it was kept, "
            "such as America/New_York, or to UTC to take the times as they are."
        )
        cells.refuse(utc, cells.origin(field), message, cells.raw(field), most=1)
    return moments


def _minutes(moments: pl.DataFrame) -> pl.Series:
    """To the millisecond, so that a record is an exact repeat of itself in any spelling."""
    return divided((moments["seconds"] * 1000).round(), 60_000)


def _is_one_day(cells: Cells, rows: pl.DataFrame) -> bool:
    """Whether a file of clock times has nothing that could tell one of a person's days from another."""
    if cells.has("day") or cells.has("date") or rows["date"].count() or rows["day"].count():
        return False
    unread = [cells.column(name) for name in cells.source.unused if _DAY_NAME.search(name)]
    signs = (
        rows.select("person_id", sign=sign).drop_nulls().unique()
        for sign in (rows["weekday"], cells.frame[FILE], *unread)
    )
    return not any(sign["person_id"].is_duplicated().any() for sign in signs)


def check_one_day(tables: Iterable[pl.DataFrame], log: Log) -> None:
    """Records may go without a day only where the whole dataset, this batch included, has one day for each person."""
    if not (note := next((each for each in log.notes if each.code == "one_day"), None)):
        return
    days = pl.concat(table.select("person_id", "day", "weekday").unique() for table in tables)
    if (days["day"] > 1).any() or days.drop("day").drop_nulls().unique()["person_id"].is_duplicated().any():
        message = "The file has no day, and the dataset has several. Add a `day` or `date` column, or use timestamps."
        log.fault(Fault(file=str(note.examples[0]["file"]), message=message))


def _timed(cells: Cells, start: str, end: str) -> pl.DataFrame:
    """Person-days with the two times in minutes, as `native.py` describes."""
    first, last = _local(cells, start), _local(cells, end)
    stated = _person_days(cells)
    rows = stated.with_columns(
        first_date=first["date"], first=_minutes(first), last_date=last["date"], last=_minutes(last)
    )
    if cells.spec(end).format == "duration":
        rows = rows.with_columns(last_date="first_date", last=pl.col("first") + pl.col("last"))
    half_dated = rows["first_date"].is_null() != rows["last_date"].is_null()
    message = f"One of {start} and {end} has a date and the other has none. Write both the same way."
    cells.refuse(half_dated & rows["first"].is_not_null() & rows["last"].is_not_null(), cells.origin(end), message)

    turn = cells.layout.turn_minute
    running = cells.spec(start).format == "running_minutes"
    if running:
        since_turn = pl.coalesce("first", "last").floor().cast(pl.Int64, strict=False) - (
            DiarySettings().turn_minute if turn is None else turn
        )
        rows = rows.with_columns(
            pl.col("day").fill_null((since_turn // MINUTES_PER_DAY + 1).clip(1, LAST_DAY).cast(pl.Int32))
        )
        rows = rows.with_columns(pl.col("first", "last") - (pl.col("day") - 1) * MINUTES_PER_DAY)
    # Beside a day number, a date that only repeats the timestamp's need not be the survey day's.
    repeats = pl.col("day").is_not_null() & pl.col("date").eq_missing(pl.col("first_date"))
    rows = rows.with_columns(
        date=pl.coalesce("date", "first_date", "last_date"), dated=pl.col("date").is_not_null() & ~repeats
    )
    if _is_one_day(cells, rows):
        rows = rows.with_columns(day=pl.lit(1, pl.Int32))
        cells.log.note("one_day", rows.height, {"file": cells.source.first.file})
    message = (
        "The row has no day. Use full timestamps, or fill in a `day` or `date` column. If another column holds the "
        'day, name it in a layout; for a one-day survey, put "day": {"value": 1} there.'
    )
    timed = rows["first"].is_not_null() | rows["last"].is_not_null()
    cells.refuse(_unplaced(cells, rows) & timed, cells.origin(start), message, most=1)

    def since_date(time: str) -> pl.Expr:
        return pl.col(time) + (pl.col(f"{time}_date") - pl.col("date")).dt.total_days().fill_null(0) * MINUTES_PER_DAY

    return _with_weekday(cells, rows).select(
        *stated.columns,
        since_date("first").alias(start),
        since_date("last").alias(end),
        "dated",
        exact=pl.coalesce("first_date", "last_date").is_not_null() | running,
        turn_minute=pl.lit(turn, pl.Int16),
    )
