"""Rows of daily features, movement, sleep and screen use."""

import polars as pl

from dayloom.errors import Fault
from dayloom.sensors.schema import SLEEP
from dayloom.tables.cells import Cells
from dayloom.tables.dates import read_clocks, split_timestamps
from dayloom.tables.fields import EVENTS, NO_ANSWER, TRUTHS
from dayloom.tables.numbers import divided, plain_numbers, read_with
from dayloom.tables.people import read_ids
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.spelling import blank
from dayloom.tables.times import read_dates, read_moments, stamp

_ALWAYS_FEATURES = ("steps_", "screen_", *SLEEP)


def read_features(cells: Cells) -> list[pl.DataFrame]:
    """A frame for each shift of days, since a shifted feature lands on other rows than its neighbours."""
    keys = cells.frame.select(FILE, ROW).with_columns(read_ids(cells, "person_id"), date=read_dates(cells, "date"))
    cells.refuse(
        cells.raw("date").is_in(NO_ANSWER).fill_null(True),
        cells.origin("date"),
        "The date is blank. Fill it in or remove the row.",
    )
    listed = [field for field in cells.source.present if field not in ("person_id", "date", "household_id")]
    shifts: dict[int, dict[str, pl.Series]] = {}
    for field in (*listed, *(name for name in cells.source.others if not _is_text(cells, name))):
        shifts.setdefault(cells.spec(field).shift_days, {})[field] = _feature(cells, field)
    if not shifts:
        message = "The file has no column of numbers. Add a column for each feature."
        cells.log.fault(Fault(table="features", file=cells.source.first.file, message=message))
    return [keys.with_columns(pl.col("date") + pl.duration(days=days), **columns) for days, columns in shifts.items()]


def clock_hours(text: pl.Series) -> pl.Series:
    """23.5 for 23:30, 11:30 PM or a timestamp. Null for anything else, and for UTC, which is not the local clock."""
    clocks = read_clocks(split_timestamps(text)[1])
    return blank(divided(clocks["seconds"], 3600), clocks["offset"] == 0)


def _feature(cells: Cells, field: str) -> pl.Series:
    if field not in SLEEP or not cells.raw(field).str.contains("[:hmM]").any():
        return cells.number(field)
    spec, text = cells.spec(field), cells.text(field)
    hours = clock_hours(text)
    numbers = cells.parse_numbers(blank(text, hours.is_not_null()), cells.origin(field))
    return hours.fill_null(divided(numbers, spec.divide_by) + spec.add)


def _is_text(cells: Cells, name: str) -> bool:
    """Whether a column holds words. A few words among numbers are faults instead."""
    if name not in cells.source.is_text:
        filled = cells.column(name).drop_nulls()
        filled = filled.filter(~filled.is_in(NO_ANSWER))
        if filled.is_empty():
            return False
        words = filled.filter(plain_numbers(filled).is_null())
        words = words.filter(read_with(words, ".").is_null() & read_with(words, ",").is_null())
        has_digits = words.str.contains("[0-9]").any()
        cells.source.is_text[name] = 2 * len(words) > len(filled) and not (
            name.startswith(_ALWAYS_FEATURES) and has_digits
        )
        if cells.source.is_text[name]:
            cells.log.note("columns_ignored", 1, {"table": "features", "columns": [cells.source.header(name)]})
    return cells.source.is_text[name]


def read_movement(cells: Cells) -> tuple[str, pl.DataFrame]:
    rows = _instants(cells, "time").with_columns(
        steps=cells.number("steps", lowest=0),
        source=cells.raw("source"),
        **{axis: cells.number(axis) for axis in "xyz"},
    )
    measured = pl.col("steps").is_not_null() | pl.all_horizontal(pl.col("x", "y", "z").is_not_null())
    return "movement", _filled(cells, rows, pl.col("time").is_not_null() & measured)


def read_sleep(cells: Cells) -> tuple[str, pl.DataFrame]:
    if cells.has("start") and cells.has("end"):
        rows = _instants(cells, "start", "end").with_columns(minutes_asleep=cells.number("minutes_asleep", lowest=0))
        return "sleep", _filled(cells, rows, pl.col("start", "end").is_not_null())
    asleep = cells.word(
        "asleep", TRUTHS | {"asleep": True, "awake": False, "restless": False}, pl.Boolean(), "true or false"
    )
    rows = _instants(cells, "time").with_columns(asleep=asleep, log=read_ids(cells, "log", required=False))
    return "sleep_minutes", _filled(cells, rows, pl.col("time", "asleep").is_not_null())


def read_screen(cells: Cells) -> tuple[str, pl.DataFrame]:
    if cells.has("time") and cells.has("event"):
        events = cells.word("event", EVENTS, pl.String(), "on, off, lock or unlock")
        rows = _instants(cells, "time").with_columns(event=events)
        return "screen", _filled(cells, rows, pl.col("time", "event").is_not_null())
    return "screen_episodes", _filled(cells, _instants(cells, "start", "end"), pl.col("start", "end").is_not_null())


def _instants(cells: Cells, *fields: str) -> pl.DataFrame:
    """Times in UTC where they have an offset, else by the local clock."""
    rows = read_ids(cells, "person_id").to_frame()
    for field in fields:
        if cells.spec(field).format == "duration" and field != fields[0]:
            length = pl.duration(milliseconds=(pl.lit(cells.number(field, lowest=0)).clip(0, 1e7) * 60_000).round())
            rows = rows.with_columns((pl.col(fields[0]) + length).alias(field))
            continue
        moments, origin = read_moments(cells, field), cells.origin(field)
        message = "{} has no date. Write full timestamps, or name the date's column as this one's `date` in a layout."
        cells.refuse(
            moments["date"].is_null() & moments["seconds"].is_not_null(), origin, message, cells.raw(field), most=3
        )
        times = moments.select(stamp() - pl.duration(seconds=pl.col("offset").fill_null(0))).to_series()
        utc = moments["offset"].is_not_null()
        offset = (moments["offset"] // 60).cast(pl.Int16)
        if "utc" in rows.columns:
            rows = rows.with_columns(clock_change=(offset - rows["offset_minutes"].fill_null(0)).replace(0, None))
            message = "One of start and end has a time zone and the other has none. Write both the same way."
            cells.refuse((utc != rows["utc"]) & times.is_not_null() & rows[fields[0]].is_not_null(), origin, message)
        else:
            rows = rows.with_columns(utc=utc, offset_minutes=offset.replace(0, None))
        rows = rows.with_columns(times.alias(field))
    if fields == ("start", "end") and (date := cells.spec("start").date) and date == cells.spec("end").date:
        return _across_midnight(cells, rows, date)
    return rows


def _across_midnight(cells: Cells, rows: pl.DataFrame, date: str) -> pl.DataFrame:
    """Where two clock times share a date, that is the start's, and an earlier end is on the next day."""
    start, end = pl.col("start"), pl.col("end")
    rows = rows.with_columns(end + pl.duration(days=(end < start).cast(pl.Int8)))
    if cells.source.into == "sleep":
        # Dated by their evening or their morning instead, two nights fall on one and would be merged.
        alone = pl.struct("person_id", "date").is_unique()
        clash = alone & (alone.shift() & (start < end.shift())).over("person_id", order_by="start")
        message = (
            "The sleep of {} overlaps the one before, so the date cannot be the one on which each starts. "
            "Write full timestamps, or date each night by its evening and write 00:30 as 24:30."
        )
        dates = cells.column(date)
        cells.refuse(rows.with_columns(date=dates).select(clash).to_series(), date, message, dates, most=1)
    return rows


def _filled(cells: Cells, rows: pl.DataFrame, filled: pl.Expr) -> pl.DataFrame:
    return rows.filter(cells.note_left_out("blank_records", rows.select(pl.all_horizontal(filled)).to_series()))
