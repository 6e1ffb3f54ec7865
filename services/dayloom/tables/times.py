"""Time fields: timestamps, clock times, bare numbers, and times split over columns."""

from datetime import date

import polars as pl

from dayloom.tables.cells import Cells
from dayloom.tables.dates import days_after_base, read_clocks, read_counted, read_iso, readings, split_timestamps
from dayloom.tables.numbers import divided, plain_numbers
from dayloom.tables.spelling import blank, translate

_SECONDS_PER_UNIT = {
    "seconds": 1,
    "minutes": 60,
    "running_minutes": 60,
    "duration": 60,
    "hours": 3600,
    "day_fraction": 86_400,
}
_UNREADABLE = (
    "{} is not a time. Write it as 2024-03-14 08:10 or 08:10. For bare numbers, set the column's `format` in a "
    "layout to hhmm, seconds, minutes, hours or day_fraction."
)


def stamp() -> pl.Expr:
    """The timestamp of `date` and `seconds`."""
    micros = (pl.col("seconds") * 1e6).round().cast(pl.Int64)
    return pl.col("date").cast(pl.Datetime("us")) + pl.duration(microseconds=micros, time_unit="us")


def read_moments(cells: Cells, field: str) -> pl.DataFrame:
    """A time as written: its `date`, its `seconds` after that midnight and its `offset` from UTC, each or null."""
    spec, origin = cells.spec(field), cells.origin(field)
    if spec.hour:
        moments = _undated(_split_seconds(cells, field))
    elif spec.format:
        moments = _undated(_counted_seconds(cells, field))
    else:
        text = cells.text(field)
        moments = _parse(cells, text, origin, _UNREADABLE)
        if _only_look_like_dates(text, moments):
            cells.refuse(moments["date"].is_not_null(), origin, _UNREADABLE, text, most=1)
        if moments["seconds"].is_null().all() and moments["date"].n_unique() > 1:
            message = (
                "{} has no time of day. If that is in another column, name both in a layout, as `column` and `date`."
            )
            cells.refuse(moments["date"].is_not_null(), origin, message, text, most=1)
        # Spreadsheets and databases write midnight as the bare date.
        moments = moments.with_columns(seconds=pl.coalesce("seconds", pl.when(pl.col("date").is_not_null()).then(0.0)))
    if spec.date:
        dates = _dates(cells, cells.answered(cells.column(spec.date), field), spec.date)
        moments = moments.with_columns(date=dates, seconds=blank(moments["seconds"], dates.is_null()))
    return moments


def read_dates(cells: Cells, field: str) -> pl.Series:
    return _dates(cells, cells.text(field), cells.origin(field))


def in_zone(moments: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Moves the times that have an offset to a zone's clock."""
    utc = (stamp() - pl.duration(seconds="offset")).dt.replace_time_zone("UTC")
    local = _from_stamps(moments.select(utc.dt.convert_time_zone(zone).dt.replace_time_zone(None)).to_series())
    return moments.with_columns(local[name].fill_null(moments[name]) for name in ("date", "seconds"))


def _only_look_like_dates(text: pl.Series, moments: pl.DataFrame) -> bool:
    """Whether numbers of the size of a spreadsheet's dates are something else, such as seconds since midnight.

    Its timestamps would have times of day, and most would lie within a few years of each other.
    """
    if plain_numbers(text.drop_nulls().head(1).str.replace(",", ".")).has_nulls() or moments["offset"].count():
        return False
    day = pl.col("date").cast(pl.Int32)
    return bool(moments.select((pl.col("seconds") == 0).all() | (day.quantile(0.9) - day.quantile(0.1) > 3650)).item())


def _dates(cells: Cells, text: pl.Series, column: str) -> pl.Series:
    message = "{} is not a date. Write it as 2024-03-14."
    moments = _parse(cells, text, column, message, epochs=False)
    cells.refuse(moments["date"].is_null() & moments["seconds"].is_not_null(), column, message, text)
    return moments["date"]


def _undated(seconds: pl.Series) -> pl.DataFrame:
    return seconds.to_frame("seconds").select(
        pl.lit(None, pl.Date).alias("date"), "seconds", offset=pl.lit(None, pl.Int64)
    )


def _from_stamps(stamps: pl.Series) -> pl.DataFrame:
    return _undated(divided(stamps.dt.time().cast(pl.Int64), 1e9)).with_columns(date=stamps.dt.date())


def _parse(cells: Cells, text: pl.Series, column: str, unreadable: str, *, epochs: bool = True) -> pl.DataFrame:
    if text.null_count() == len(text):
        return _undated(cells.constant(None, pl.Float64()))
    if (stamps := read_iso(text)) is not None:
        return _from_stamps(stamps)
    if text.str.contains("[+-][01][0-9]:[0-5][0-9]$").all() and (stamps := read_iso(text.str.head(-6))) is not None:
        return _from_stamps(stamps).with_columns(read_clocks("00:00" + text.str.tail(6))["offset"])
    counted = read_counted(text)
    stamps = counted["stamp"]
    if not epochs:
        # pandas writes a date to JSON as its midnight in UTC. The date of any other instant depends on a zone.
        stamps = blank(stamps, counted["offset"].is_not_null() & (stamps != stamps.dt.truncate("1d")))
    moments = _from_stamps(stamps).with_columns(counted["offset"])
    if stamps.null_count() == text.null_count():
        return moments

    date_text, clock_text = split_timestamps(blank(text, stamps.is_not_null()))
    dates, clocks = _calendar(cells, date_text, column), read_clocks(clock_text)
    if epochs and not dates.count() and date_text.count():
        date_text, clocks = _without_base_dates(cells, date_text, clock_text, clocks)
    bad = (date_text.is_not_null() & dates.is_null()) | (clock_text.is_not_null() & clocks["seconds"].is_null())
    bad |= text.is_not_null() & stamps.is_null() & date_text.is_null() & clocks["seconds"].is_null()
    cells.refuse(bad, column, unreadable, text)
    return moments.with_columns(
        blank(moments[part.name].fill_null(part), bad) for part in (dates.alias("date"), *clocks)
    )


def _without_base_dates(
    cells: Cells, date_text: pl.Series, clock_text: pl.Series, clocks: pl.DataFrame
) -> tuple[pl.Series, pl.DataFrame]:
    """Reads a time on a spreadsheet's base date as a clock time, whatever zone it was given on the way."""
    days = translate(date_text, days_after_base, pl.Int64())
    if not days.count():
        return date_text, clocks
    based = days.is_not_null()
    seconds = (
        clocks["seconds"].set(based & clock_text.is_null(), 0) + (days - cells.source.base_day).fill_null(0) * 86_400
    )
    return blank(date_text, based), clocks.with_columns(seconds=seconds, offset=blank(clocks["offset"], based))


def _calendar(cells: Cells, text: pl.Series, column: str) -> pl.Series:
    found = {cell: readings(cell) for cell in text.drop_nulls().unique()}
    if any(0 < len(dates) < 3 or len(set(dates.values())) > 1 for dates in found.values()):
        orders = cells.source.date_orders(dates for dates in found.values() if dates)
        fitting = {cell: {dates[order] for order in orders if order in dates} for cell, dates in found.items() if dates}
        if doubtful := [cell for cell, dates in fitting.items() if len(dates) > 1]:
            message = f"The date {{}} is ambiguous. Set `date_order` in the layout to {' or '.join(sorted(orders))}."
            cells.refuse(text.is_in(doubtful), column, message, text, most=1)
        elif misfits := [cell for cell, dates in fitting.items() if not dates]:
            message = (
                f"The date {{}} is not in the layout's `date_order`, {cells.layout.date_order}. Change one of them."
                if orders
                else "Some dates have the day first and some the month, so {} cannot be read. Write them all one way."
            )
            cells.refuse(text.is_in(misfits), column, message, text, most=1)
        found = {
            cell: {order: dates[order] for order in orders if order in dates} or dates for cell, dates in found.items()
        }

    def reading(cell: str) -> date | None:
        return next(iter(found[cell].values()), None)

    return translate(text, reading, pl.Date())


def _counted_seconds(cells: Cells, field: str) -> pl.Series:
    """A bare number, by its format. Negative times are passed on: what they mean is for the diary's rules."""
    numbers, form = cells.number(field), str(cells.spec(field).format)
    if form != "hhmm":
        seconds = numbers * _SECONDS_PER_UNIT[form]
        # A fraction of an hour or a day is written with too few digits for parts of a second.
        return seconds.round() if form in ("hours", "day_fraction") else seconds
    minutes = numbers - divided(numbers, 100).floor() * 100
    bad = (minutes >= 60) | ~numbers.is_between(0, 7159) | (numbers != numbers.floor())
    message = "{} is not a time in HHMM. Correct it, or list it under the column's `missing` in the layout."
    cells.refuse(bad, cells.origin(field), message, cells.raw(field))
    return divided(numbers, 100).floor() * 3600 + minutes * 60


def _split_seconds(cells: Cells, field: str) -> pl.Series:
    spec = cells.spec(field)
    total = cells.constant(0, pl.Float64())
    for name, unit, end in ((spec.hour, 3600, 72), (spec.minute, 60, 60), (spec.second, 1, 60)):
        if name:
            text = cells.answered(cells.column(name), field)
            part = cells.parse_numbers(text, name)
            message = (
                f"{{}} is not from 0 to {end - 1}. Correct it, or list it under the column's `missing` in the layout."
            )
            cells.refuse((part < 0) | (part >= end), name, message, text)
            total += (part.fill_null(0) if unit == 1 else part) * unit
    return total
