"""Chains from episodes, which unlike trips say when each activity ends and so can leave gaps."""

import numpy as np
import polars as pl

from dayloom.diaries import repairs
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.ledger import Ledger
from dayloom.diaries.repairs import ACTIVITY, DAY, DAY_BASE, END, HOUR, MINUTE, ROW, START, following, preceding
from dayloom.diaries.slots import fill_slots
from dayloom.grid import Grid

LATEST_OPENING = 5 * HOUR
LONGEST_EPISODE = 14 * DAY
LONGEST_JOURNEY = 2 * HOUR
"""A gap or an unnamed episode up to this long is read as travel, which belongs to the activity that it leads to."""
LONGEST_LAST_GAP = 30 * MINUTE
DEEPEST_NESTING = 5


def chains_from_episodes(
    episodes: pl.DataFrame, days: pl.DataFrame, settings: DiarySettings, ledger: Ledger
) -> pl.DataFrame:
    """`row` and `chain` of the days that have episodes, and of `vacant` days that one long episode covers."""
    grid = settings.grid
    episodes = _repaired(episodes, settings, ledger)
    spells = _spells(_within_days(episodes, days, grid), grid)
    spells = spells.with_columns(length=following(START).fill_null(_window(grid)[1]) - START)

    covered = spells.group_by("row").agg(seconds=(pl.col("length") * ACTIVITY.is_not_null()).sum())
    covered = episodes.select(ROW.unique()).join(covered, on="row", how="left").fill_null(0)
    ledger.reject("too_little_covered", covered.filter(3 * pl.col("seconds") < grid.slots * grid.slot_minutes * MINUTE))

    spells = _without_gaps(ledger.usable(spells), days, grid, ledger)
    rows, day = np.unique(spells["row"].to_numpy(), return_inverse=True)
    chains = fill_slots(day, spells["start"].to_numpy(), spells["activity"].to_numpy(), grid)
    return pl.DataFrame({"row": rows, "chain": grid.decode(chains)})


def _window(grid: Grid) -> tuple[int, int]:
    return grid.start_minute * MINUTE, (grid.start_minute + grid.slots * grid.slot_minutes) * MINUTE


def _repaired(episodes: pl.DataFrame, settings: DiarySettings, ledger: Ledger) -> pl.DataFrame:
    grid = settings.grid
    episodes = repairs.as_records(episodes, "start", "end", "activity", settings)
    all_day = (END == START) & ~pl.col("exact") & ROW.is_unique()
    episodes = repairs.place_in_day(_with_opening(episodes, grid).with_columns(all_day=all_day), pl.col("turn"), ledger)
    episodes = repairs.in_order(episodes.with_columns(end=END + DAY * pl.col("all_day").cast(pl.Int32)))

    length, swallows_next = END - START, following(START) + repairs.OVERLAP_TOLERANCE < END
    doubtful = (length > LONGEST_EPISODE) | (
        swallows_next & ((length > DAY) | (pl.col("wrapped") & (length > DAY / 2)))
    )
    episodes = repairs.drop_repeats(repairs.ignore_ends(episodes, doubtful, ledger), ledger)
    episodes = episodes.with_columns(end=pl.coalesce(END, following(START), pl.max_horizontal(START, _window(grid)[1])))
    episodes = repairs.settle_overlaps(episodes, ledger)

    depth = pl.int_range(1, pl.len() + 1) - (DAY_BASE + END).sort().search_sorted(DAY_BASE + START, side="right")
    ledger.reject("overlap", episodes.filter(depth > DEEPEST_NESTING))
    episodes = ledger.usable(episodes)
    ledger.repair("nested_episode", episodes.filter("nested"))

    adjoining = pl.coalesce(repairs.next_known(ACTIVITY), preceding(ACTIVITY))
    episodes = repairs.fill_activities(episodes, pl.when(length <= LONGEST_JOURNEY).then(adjoining), grid, ledger)
    return repairs.link_mode_changes(episodes, grid, ledger) if settings.link_mode_changes else episodes


def _with_opening(episodes: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Sets `turn` to the clock time at which each day's episodes open, which need not be the dataset's turn.

    A day opens with a start at which no episode ends. One that closes on itself opens at the turn, at the start of
    an overnight grid or at midnight: the first of these at which an episode starts.
    """
    turn, (begins, ends) = pl.col("turn"), _window(grid)
    early = episodes.filter(~pl.col("exact"), pl.max_horizontal(turn, LATEST_OPENING) >= START)
    finishes = episodes.select("row", start=pl.when(END > DAY).then(END - DAY).otherwise(END), led_to=True)
    finishes = finishes.filter(early["start"].max() >= START if early.height else pl.lit(False)).unique()
    early = early.join(finishes, on=["row", "start"], how="left")
    loose = pl.col("led_to").is_null()
    has_morning = ((turn > START) & (turn < END)).any() | ((START == 0) & loose).any() & (turn == END).any()
    opening = pl.coalesce(
        pl.when(loose & (turn <= START)).then(START).max(),
        pl.when(has_morning).then(pl.when(loose).then(START).min()),
        pl.when(turn == START).then(START).min(),
        pl.when((begins == START) & (ends > DAY)).then(START).min(),
        pl.when(has_morning | (END == 0).all()).then(pl.when(START == 0).then(START).min()),
    )
    openings = early.group_by("row").agg(opening=opening)
    return episodes.join(openings, on="row", how="left").with_columns(turn=pl.coalesce("opening", turn))


def _within_days(episodes: pl.DataFrame, days: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Gives each episode to every consecutive day that it reaches into, in that day's own time."""
    begins, ends = _window(grid)
    reached = pl.int_ranges((START - ends) // DAY + 1, (END - 1 - begins) // DAY + 1, dtype=pl.Int32)
    pieces = episodes.filter(END > START).select("row", "start", "end", "activity", later=reached)
    later = pl.col("later")
    pieces = pieces.explode("later", empty_as_null=False).filter((ROW + later).is_between(0, days.height - 1))
    run = pl.lit((~days["follows"]).cum_sum())
    pieces = pieces.filter(run.gather(ROW) == run.gather(ROW + later))
    pieces = pieces.with_columns(row=ROW + later, start=START - later * DAY, end=END - later * DAY)
    fills_vacancy = pl.lit(days["vacant"]).gather(ROW) & (begins >= START) & (ends <= END)
    pieces = pieces.filter(ROW.is_in(episodes["row"].unique().implode()) | fills_vacancy)
    pieces = pieces.sort(DAY_BASE + START, -later)
    return pieces.select("row", START.clip(begins, ends), END.clip(begins, ends), "activity")


def _spells(pieces: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Cuts each day at every start and end. A spell has the activity that began last, or null in a gap."""
    begins, ends = _window(grid)
    starts, stops, openings = (pieces.select(DAY_BASE + time).to_series() for time in (START, END, begins))
    edges = pl.concat([starts, stops, openings]).unique().sort().to_numpy()
    first = np.searchsorted(edges, starts.to_numpy())
    counts = np.searchsorted(edges, stops.to_numpy()) - first
    piece = np.repeat(np.arange(pieces.height), counts)
    latest = np.full(len(edges), -1)
    np.maximum.at(latest, np.arange(len(piece)) + (first - np.cumsum(counts) + counts)[piece], piece)
    row, start = np.divmod(edges, repairs.STRIDE)
    activity = pieces["activity"].gather(pl.Series(latest).replace(-1, None))
    return pl.DataFrame({"row": row.astype(np.int32), "start": start, "activity": activity}).filter(ends > START)


def _without_gaps(spells: pl.DataFrame, days: pl.DataFrame, grid: Grid, ledger: Ledger) -> pl.DataFrame:
    length, first, last = pl.col("length"), preceding(ROW).is_null(), following(ROW).is_null()
    guess = (
        pl.when(first)
        .then(pl.lit(days["start_activity"]).gather(ROW))
        .when(last & (length <= LONGEST_LAST_GAP))
        .then(preceding(ACTIVITY))
        .when(length <= LONGEST_JOURNEY)
        .then(following(ACTIVITY))
    )
    spells = spells.with_columns(guess=guess, first=first, end=START + length)
    gaps, guessed = spells.filter(ACTIVITY.is_null()), pl.col("guess").is_not_null()
    ledger.repair("assumed_home_start", gaps.filter("first", ~guessed))
    ledger.repair("short_gap", gaps.filter(~pl.col("first"), guessed))
    ledger.repair("assumed_home_gap", gaps.filter(~pl.col("first"), ~guessed))
    return spells.with_columns(activity=pl.coalesce(ACTIVITY, "guess", grid.activities.index(grid.home)).cast(pl.UInt8))
