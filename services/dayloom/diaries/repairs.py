"""Repairs that trips and episodes share.

Records here have `row` (their day), `start` and `end` (seconds after that day's midnight) and `activity` (a position
in the alphabet).
"""

import polars as pl

from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.ledger import Ledger
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid

MINUTE, HOUR, DAY = 60, 3600, 86400
OVERLAP_TOLERANCE = 15 * MINUTE
LONGEST_TRANSFER = 2 * HOUR
STRIDE = 32 * DAY
"""Longer than any record lasts, so `row * STRIDE + second` sorts all days at once."""

ROW, START, END, ACTIVITY = pl.col("row"), pl.col("start"), pl.col("end"), pl.col("activity")
DAY_BASE = ROW.cast(pl.Int64) * STRIDE


def as_records(table: pl.DataFrame, start: str, end: str, activity: str, settings: DiarySettings) -> pl.DataFrame:
    return table.select(
        "row",
        exact=pl.col("exact").fill_null(False),
        turn=pl.col("turn_minute").cast(pl.Int32).fill_null(settings.turn_minute) * MINUTE,
        start=_seconds(start),
        end=_seconds(end),
        activity=codes(table[activity], settings.grid),
    )


def _seconds(column: str) -> pl.Expr:
    """A native time, counted from the midnight of the day that it is filed under."""
    total = pl.col(column) * MINUTE + pl.col("shift").cast(pl.Float64) * DAY
    return total.round().clip(-(2**29), 2**29).cast(pl.Int32, strict=False)


def codes(letters: pl.Series, grid: Grid) -> pl.Series:
    positions = letters.cast(pl.Enum(list(grid.activities)), strict=False).to_physical().cast(pl.UInt8)
    if positions.null_count() > letters.null_count():
        unknown = letters.filter(positions.is_null()).drop_nulls()[0]
        raise InvalidInputError(f"{letters.name} has the unknown activity {unknown!r}. Use {grid.activities}.")
    return positions


def preceding(value: pl.Expr) -> pl.Expr:
    """The value in the record before, within a day."""
    return pl.when(ROW.shift() == ROW).then(value.shift())


def following(value: pl.Expr) -> pl.Expr:
    """The value in the next record, within a day."""
    return pl.when(ROW.shift(-1) == ROW).then(value.shift(-1))


def next_known(value: pl.Expr) -> pl.Expr:
    """The value, or where it is null the next one of the day."""
    return pl.when(pl.when(value.is_not_null()).then(ROW).backward_fill() == ROW).then(value.backward_fill())


def reach() -> pl.Expr:
    """The latest end among the day's earlier records."""
    return preceding((DAY_BASE + END).cum_max() - DAY_BASE)


def place_in_day(records: pl.DataFrame, turn: pl.Expr, ledger: Ledger) -> pl.DataFrame:
    """Moves clock times before the turn into the next night, and reversed ends past midnight (`wrapped`)."""
    ledger.reject("no_time", records.filter(START.is_null()))
    records = records.with_columns(late=~pl.col("exact") & START.is_between(0, turn, closed="left"))
    ledger.repair("after_midnight", records.filter("late"))
    # An end that is written as 25:10 has been moved already.
    records = records.with_columns(
        start=START + DAY * pl.col("late").cast(pl.Int32), end=END + DAY * (pl.col("late") & (END < DAY)).cast(pl.Int32)
    )
    ledger.reject("time_outside_day", records.filter(~START.is_between(-DAY // 2, 2 * DAY, closed="left")))
    wrapped = (END < START).fill_null(False)
    return ledger.usable(records).with_columns(end=END + DAY * wrapped.cast(pl.Int32), wrapped=wrapped).drop("late")


def in_order(records: pl.DataFrame) -> pl.DataFrame:
    """A total order, so that row order cannot matter. Of records that start together, the fullest comes first."""
    rest = [pl.col("origin")] if "origin" in records else []
    return records.sort(DAY_BASE + START, ACTIVITY.is_null(), -END, ACTIVITY, *rest, "wrapped", nulls_last=True)


def ignore_ends(records: pl.DataFrame, doubtful: pl.Expr, ledger: Ledger) -> pl.DataFrame:
    """Nulls the ends that are reversed or `doubtful`."""
    records = records.with_columns(ignored=(END < START).fill_null(True) | doubtful.fill_null(False))
    ledger.repair("end_ignored", records.filter("ignored").with_columns(end=END - DAY * pl.col("wrapped")))
    ledger.repair("midnight_crossing", records.filter("wrapped", ~pl.col("ignored")))
    return records.with_columns(end=pl.when(~pl.col("ignored")).then(END)).drop("ignored")


def drop_repeats(records: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Keeps one of the records that start together. If they disagree the day is rejected, unless one takes no time."""
    instant = (END == START).fill_null(False)
    records = records.with_columns(
        together=(preceding(START) == START).fill_null(False),
        agrees=(preceding(ACTIVITY) == ACTIVITY).fill_null(True),
        passing=instant & ~instant.shift(fill_value=False),
    )
    ledger.reject("contradiction", records.filter("together", ~pl.col("agrees"), ~pl.col("passing")))
    ledger.repair("repeated", ledger.usable(records.filter("together")))
    return ledger.usable(records.filter(~pl.col("together")).drop("together", "agrees", "passing"))


def settle_overlaps(records: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Marks the records that lie inside another as `nested`, and rejects days with long partial overlaps."""
    records = records.with_columns(reach=reach())
    overlaps = (pl.col("reach") > START).fill_null(False)
    partial = records.filter(overlaps, pl.col("reach") < END)
    ledger.reject("overlap", partial.filter(pl.col("reach") - START > OVERLAP_TOLERANCE))
    ledger.repair("short_overlap", ledger.usable(partial))
    return ledger.usable(records.with_columns(nested=overlaps & (pl.col("reach") >= END)).drop("reach"))


def fill_activities(records: pl.DataFrame, guess: pl.Expr, grid: Grid, ledger: Ledger) -> pl.DataFrame:
    if not records["activity"].has_nulls():
        return records
    records = records.with_columns(guess=guess)
    unknown = records.filter(ACTIVITY.is_null(), pl.col("guess").is_null())
    ledger.repair("activity_inferred", records.filter(ACTIVITY.is_null(), pl.col("guess").is_not_null()))
    other = grid.activities.find("O")
    if other < 0:
        ledger.reject("unknown_activity", unknown)
    else:
        ledger.repair("activity_other", unknown)
    return ledger.usable(records).with_columns(activity=pl.coalesce(ACTIVITY, "guess", other).cast(pl.UInt8))


def is_mode_change(grid: Grid) -> pl.Expr:
    return ACTIVITY.cast(pl.Int8).eq_missing(grid.activities.find("C"))


def link_mode_changes(records: pl.DataFrame, grid: Grid, ledger: Ledger) -> pl.DataFrame:
    """A change of mode that is followed by another leg takes the purpose of the trip's last leg."""
    goes_on = (following(START) - END <= LONGEST_TRANSFER).fill_null(False)
    records = records.with_columns(linked=next_known(pl.when(~(is_mode_change(grid) & goes_on)).then(ACTIVITY)))
    ledger.repair("mode_change_linked", records.filter(pl.col("linked") != ACTIVITY))
    return records.with_columns(activity="linked").drop("linked")
