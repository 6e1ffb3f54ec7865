"""Dates and clock times in their usual spellings."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime

import polars as pl

from dayloom.tables.fields import WEEKDAYS
from dayloom.tables.numbers import plain_numbers
from dayloom.tables.spelling import SPREADSHEET_EPOCH

ORDERS = ("dmy", "mdy", "ymd")
_YEARS = range(1901, 2200)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
# Their numbers in rising order, since they are written in every order. Excel calls 31 December the 0th of January.
_BASE_DATES: dict[tuple[int, ...], int] = {
    (12, 30, 1899): 0,
    (12, 31, 1899): 1,
    (0, 1, 1900): 1,
    (1, 1, 1900): 2,
    (1, 2, 1900): 3,
}
_CLOCK = (
    r"(?i)^(?<hour>[0-9]{1,2})(?:[:h](?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?)?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<utc>z|utc|gmt)?"
    r"(?:(?<sign>[+-])(?<zone_hours>[01][0-9]):?(?<zone_minutes>[0-5][0-9])?)?$"
)


def split_timestamps(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The date's text and the clock's text of each cell, either of which may be null."""
    cell = pl.col("cell")
    ascii_cells = cells.str.replace_all(r"[^\x00-\x7f]", " ")
    parts = (
        ascii_cells.to_frame("cell")
        .with_columns(
            at=cell.str.find(r"(?i)[0-9]{1,2}[:h][0-9]{2}|[0-9]{1,2} ?[ap]\.?m\.?$").fill_null(cell.str.len_bytes())
        )
        .select(date=cell.str.head("at").str.strip_chars_end(" ,T:_"), clock=cell.str.slice("at"))
        .select(pl.all().replace("", None))
    )
    return parts["date"], parts["clock"]


def readings(text: str) -> dict[str, date]:
    """The date that a text means under each order of day, month and year in which it is a date."""
    if re.fullmatch(r"[0-9]{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    words = re.findall(r"[0-9]+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text[:60].lower()))
    if len(words) == 4 and words[0].isalpha() and words[0] in WEEKDAYS:
        del words[0]
    if len(words) != 3:
        return {}
    found = {}
    for order in ORDERS:
        day, month, year = (words[order.index(part)] for part in "dmy")
        if len(day) <= 2 and len(year) in (2, 4):
            with suppress(ValueError):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                found[order] = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    found = {order: day for order, day in found.items() if day.year in _YEARS}
    # A leading year or a month's name leaves no doubt, and says nothing of how other dates are written.
    if found and (len(words[0]) == 4 or any(word in _MONTHS for word in words)):
        return dict.fromkeys(ORDERS, next(iter(found.values())))
    return found


def days_after_base(text: str) -> int | None:
    """For the dates that programs put before a bare clock time: the days after 30 December 1899."""
    return _BASE_DATES.get(tuple(sorted(int(number) for number in re.findall(r"[0-9]+", text[:20]))))


def orders_shown(texts: Collection[str]) -> set[str]:
    """The orders in which all of a table's dates can be read."""
    dates = {text: found for text in texts if (found := readings(text))}
    orders = set(ORDERS).intersection(*dates.values())
    doubtful = [text for text, found in dates.items() if len(set(found.values())) > 1]
    if "ymd" in orders and len(orders) > 1:
        # In 14/10/22 the year is last by custom, unless the last number is the one that varies as days do.
        numbers = [re.findall(r"[0-9]+", text) for text in doubtful]
        if len({parts[-1] for parts in numbers}) <= len({parts[0] for parts in numbers}):
            orders.remove("ymd")
    if orders == {"dmy", "mdy"} and all("." in text for text in doubtful):
        return {"dmy"}
    return orders


def read_clocks(cells: pl.Series) -> pl.DataFrame:
    """`seconds` after midnight, null where a cell is not a clock time, and any `offset` from UTC in seconds."""
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hours = (
        pl.when(half.is_null() & pl.col("minute").is_not_null() & (hour < 72))
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * (half == "p"))
    )
    seconds = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    zone = pl.col("zone_hours").cast(pl.Int64) * 3600 + pl.col("zone_minutes").cast(pl.Int64).fill_null(0) * 60
    distinct = cells.drop_nulls().unique().alias("cell")
    clocks = (
        distinct.str.extract_groups(_CLOCK)
        .struct.unnest()
        .select(
            distinct,
            seconds=hours * 3600 + pl.col("minute").cast(pl.Int64).fill_null(0) * 60 + seconds,
            offset=pl.coalesce(
                pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone), pl.when(pl.col("utc").is_not_null()).then(0)
            ),
        )
    )
    return cells.to_frame("cell").join(clocks, on="cell", how="left", maintain_order="left").drop("cell")


def read_iso(cells: pl.Series) -> pl.Series | None:
    """The quick way for a column that is all plain ISO timestamps of one form."""
    form = re.fullmatch(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d(\.\d+)?)?", cells.drop_nulls().head(1).str.join().item())
    if form is None:
        return None
    seconds = ":%S%.f" if form[3] else ":%S" if form[2] else ""
    stamps = cells.str.to_datetime(f"%Y-%m-%d{form[1]}%H:%M{seconds}", time_unit="us", strict=False, cache=False)
    plausible = stamps.is_between(datetime(_YEARS.start, 1, 1), datetime(_YEARS.stop, 1, 1)).all()
    return stamps if plausible and stamps.null_count() == cells.null_count() else None


def read_counted(cells: pl.Series) -> pl.DataFrame:
    """`stamp` and `offset` for times that are counted: spreadsheet days, or Unix seconds down to nanoseconds.

    Each count is told by its size, since for the years 1974 to 2099 their ranges do not overlap.
    """
    count = pl.col("count")
    unix = pl.coalesce(
        pl.when(count.is_between(1.2e8 * per_second, 4.1e9 * per_second)).then((count * (1e6 / per_second)).round())
        for per_second in (1, 1e3, 1e6, 1e9)
    ).cast(pl.Int64)
    # A day count holds too few digits for fractions of a second.
    serial = pl.when(count.is_between(27_000, 73_000)).then((count * 86_400).round()).cast(pl.Int64)
    return (
        plain_numbers(cells.str.replace(",", ".", literal=True))
        .to_frame("count")
        .select(
            stamp=pl.coalesce(
                unix.cast(pl.Datetime("us")), pl.lit(SPREADSHEET_EPOCH) + pl.duration(seconds=serial, time_unit="us")
            ),
            offset=pl.when(unix.is_not_null()).then(pl.lit(0, pl.Int64)),
        )
    )
