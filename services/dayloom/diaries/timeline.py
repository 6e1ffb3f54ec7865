"""Chains from trips: one timeline through each run of consecutive days, from which the days are cut."""

import numpy as np
import polars as pl

from dayloom.diaries import repairs
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.ledger import Ledger
from dayloom.diaries.repairs import ACTIVITY, DAY, END, HOUR, MINUTE, ROW, START, following, preceding
from dayloom.diaries.slots import fill_slots
from dayloom.diaries.small_hours import with_early_starts
from dayloom.grid import Grid

LONG_TRIP, LONGEST_TRIP = 6 * HOUR, 12 * HOUR
_BLOCK_DAYS = 100_000


def chains_from_trips(trips: pl.DataFrame, days: pl.DataFrame, settings: DiarySettings, ledger: Ledger) -> pl.DataFrame:
    """`row` and `chain` of the days that have trips, or are confirmed by `no_travel` to have none."""
    trips = _repaired(trips, days, settings, ledger)
    firsts = trips.filter(preceding(ROW).is_null()).select("row", "origin", "start", travels=True)
    days = ledger.usable(days.select("row", "follows", "no_travel", "start_activity"))
    days = days.join(firsts, on="row", how="left", maintain_order="left").with_columns(pl.col("travels").is_not_null())
    days = _opened(days.filter(pl.col("travels") | pl.col("no_travel")), settings.grid, ledger)

    # Timelines are laid end to end with room between them, so that one sorted array holds them all.
    days = days.with_columns(midnight=(ROW.cast(pl.Int64) + 4 * pl.col("opens").cum_sum()) * DAY)
    opening = pl.when("opens").then(-DAY).otherwise(settings.turn_minute * MINUTE)
    stated = days.filter(pl.col("opens") | ~pl.col("carried")).select("activity", time=pl.col("midnight") + opening)
    departures = trips.select("activity", time=START + days["midnight"].gather(days["row"].search_sorted(trips["row"])))
    changes = pl.concat([stated, departures]).sort("time", maintain_order=True)

    days = days.with_columns(chain=_cut(changes, days["midnight"], settings.grid))
    _note_carry_over(days, changes, settings, ledger)
    return days.select("row", "chain")


def _repaired(trips: pl.DataFrame, days: pl.DataFrame, settings: DiarySettings, ledger: Ledger) -> pl.DataFrame:
    grid = settings.grid
    ledger.repair("early_start", trips.filter("early").select("row"))
    origins = repairs.codes(trips["origin_purpose"], grid)
    by_default, dated = trips["turn_minute"].is_null(), trips["dated"]
    trips = repairs.as_records(trips, "depart", "arrive", "purpose", settings)
    claims = days.select("row", "trip_count", sent=np.bincount(trips["row"].to_numpy(), minlength=days.height))
    ledger.reject("trips_not_sent", claims.filter(pl.col("sent") > 0, pl.col("sent") < pl.col("trip_count")))
    ledger.repair("no_departure", trips.filter(START.is_null(), END.is_not_null()))
    trips = trips.with_columns(start=START.fill_null(END), origin=origins, by_default=by_default, dated=dated)
    trips = repairs.place_in_day(with_early_starts(trips, days, grid, ledger), pl.col("turn"), ledger)
    trips = repairs.in_order(trips.drop("exact", "turn", "by_default", "dated"))

    # A late arrival that swallows the next trip is likelier a slip than a long journey.
    doubtful = (END - START > LONGEST_TRIP) | ((END - START > LONG_TRIP) & (following(START) < END))
    trips = repairs.drop_repeats(repairs.ignore_ends(trips, doubtful, ledger), ledger)
    trips = repairs.settle_overlaps(trips.with_columns(end=END.fill_null(START)), ledger)
    ledger.repair("nested_trip", trips.filter("nested"))
    trips = trips.filter(~pl.col("nested"))

    # A survey may count whole trips and still list their legs.
    whole = trips.filter(~repairs.is_mode_change(grid))["row"].to_numpy()
    claims = claims.with_columns(sent=np.bincount(whole, minlength=days.height))
    ledger.reject("too_many_trips", claims.filter(pl.col("sent") > pl.col("trip_count")))

    adjoins = (ROW.shift(-1) == ROW) | ((ROW.shift(-1) == ROW + 1) & pl.lit(days["follows"]).gather(ROW).shift(-1))
    next_origin = pl.when(adjoins).then(pl.col("origin").shift(-1))
    trips = repairs.fill_activities(ledger.usable(trips), next_origin, grid, ledger)
    return repairs.link_mode_changes(trips, grid, ledger) if settings.link_mode_changes else trips


def _opened(days: pl.DataFrame, grid: Grid, ledger: Ledger) -> pl.DataFrame:
    """Marks where a timeline `opens`, which days are `carried` on from the day before, and the `activity` of the rest.

    Only what was reported carries over: an assumed day at home says nothing about the next morning.
    """
    stated = pl.coalesce("origin", "start_activity")
    run_start = pl.when(~(pl.col("follows") & (ROW.diff() == 1)).fill_null(False)).then(ROW).forward_fill()
    last_reported = pl.when(pl.col("travels") | stated.is_not_null()).then(ROW).forward_fill().shift()
    days = days.with_columns(stated=stated, opens=(last_reported < run_start).fill_null(True))
    ledger.repair("assumed_home_start", days.filter("opens", pl.col("stated").is_null()).select("row"))
    return days.with_columns(
        carried=~pl.col("opens") & (pl.col("travels") | pl.col("stated").is_null()),
        activity=pl.col("stated").fill_null(grid.activities.index(grid.home)),
    )


def _cut(changes: pl.DataFrame, midnights: pl.Series, grid: Grid) -> pl.Series:
    time, activity = changes["time"].to_numpy(), changes["activity"].to_numpy()
    blocks = []
    for midnight in np.array_split(midnights.to_numpy(), len(midnights) // _BLOCK_DAYS + 1):
        begins = midnight + grid.start_minute * MINUTE
        first = np.searchsorted(time, begins, side="right") - 1
        counts = np.searchsorted(time, begins + grid.slots * grid.slot_minutes * MINUTE) - first
        day = np.repeat(np.arange(len(midnight)), counts)
        spell = np.arange(len(day)) + (first - np.cumsum(counts) + counts)[day]
        blocks.append(grid.decode(fill_slots(day, time[spell] - midnight[day], activity[spell], grid)))
    return pl.concat(blocks)


def _note_carry_over(days: pl.DataFrame, changes: pl.DataFrame, settings: DiarySettings, ledger: Ledger) -> None:
    carried = days.filter("carried")
    begins = carried.select(pl.col("midnight") + pl.min_horizontal(START, settings.turn_minute * MINUTE)).to_series()
    last = changes["time"].search_sorted(begins) - 1
    carried = carried.select("row", "stated", changes["activity"].gather(last))
    ledger.repair("carried_over", carried.filter(settings.grid.activities.index(settings.grid.home) != ACTIVITY))
    ledger.repair("origin_overruled", carried.filter(pl.col("stated") != ACTIVITY))
