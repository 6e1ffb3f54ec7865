"""Whether a trip at 00:30 by the clock ends the day that it is filed under or begins it."""

import polars as pl

from dayloom.diaries.ledger import Ledger
from dayloom.diaries.repairs import ACTIVITY, DAY, ROW, START
from dayloom.grid import Grid

_RUN, _OPEN = pl.col("run"), pl.col("open")


def with_early_starts(trips: pl.DataFrame, days: pl.DataFrame, grid: Grid, ledger: Ledger) -> pl.DataFrame:
    """Makes the clock times before the turn `exact` in each run of days whose trips join up far better that way.

    Trips that are not `by_default`, since their layout names the turn, are left alone.
    """
    small_hours = ~pl.col("exact") & pl.col("by_default") & START.is_between(0, pl.col("turn"), closed="left")
    if not trips.select(small_hours.any()).item():
        return trips
    runs = (~days["follows"]).cum_sum()
    marked = trips.select(
        "row", "start", "activity", "origin", "dated", run=runs.gather(trips["row"]), open=small_hours
    )
    doubtful = marked.filter(_RUN.is_in(_RUN.filter(_OPEN).implode())).drop_nulls("start")
    as_nights, as_mornings = (_breaks(doubtful, delay, grid) for delay in (DAY, 0))
    # A diary that is ragged either way proves nothing by a break or two.
    by_calendar = as_nights.join(as_mornings, on="run").filter(2 * pl.col("breaks_right") < pl.col("breaks"))["run"]
    early = marked.select(_OPEN & _RUN.is_in(by_calendar.implode())).to_series().fill_null(False)
    ledger.repair("early_start", trips.filter(early))
    return trips.with_columns(pl.col("exact") | early)


def _breaks(trips: pl.DataFrame, delay: int, grid: Grid) -> pl.DataFrame:
    """For each run, how many trips do not follow from the one before, if those that are `open` are this much later."""
    time, home = pl.col("time"), grid.activities.index(grid.home)
    trips = trips.with_columns(time=ROW.cast(pl.Int64) * DAY + START + _OPEN * delay)
    trips = trips.sort("run", "time", "activity", "origin", "row", "open")
    came_from = pl.when(_RUN.diff() == 0, ROW.diff().abs() <= 1).then(ACTIVITY.shift())
    # Weaker signs count only beside a date, which is as likely to be the calendar's as the survey day's.
    elsewhere = (pl.col("origin") != came_from).fill_null(pl.col("dated") & (came_from == home) & (home == ACTIVITY))
    overstayed = pl.col("dated") & _OPEN & (came_from != home) & (time.diff() > DAY)
    return trips.select("run", breaks=(elsewhere | overstayed).fill_null(False)).group_by("run").sum()
