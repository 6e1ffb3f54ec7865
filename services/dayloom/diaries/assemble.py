"""A dataset's native tables become a diary: every day of every diarist is observed, missing or rejected."""

import numpy as np
import polars as pl

from dayloom.diaries.alignment import WEEK
from dayloom.diaries.day_numbers import number_days
from dayloom.diaries.diary import DAYS_SCHEMA, Diary, DiarySettings
from dayloom.diaries.episodes import chains_from_episodes
from dayloom.diaries.ledger import REJECTIONS, REPAIRS, Ledger
from dayloom.diaries.repairs import ROW, codes
from dayloom.diaries.survey_days import split_dayless
from dayloom.diaries.timeline import chains_from_trips
from dayloom.native import SCHEMAS, Tables, conform
from dayloom.quality import Quality

_SOURCES = ("chains", "episodes", "trips")
"""In order of preference."""
_COMMON_START_PERSONS = 5


def build_diary(tables: Tables, settings: DiarySettings) -> Diary:
    """Takes any subset of the tables that `merge_batch` returns. The order of their rows does not matter."""
    given = {name: _table(tables, name).select(*SCHEMAS[name]) for name in ("days", *_SOURCES)}
    listed = _table(tables, "persons")
    recorded = pl.concat([table["person_id"].unique() for table in given.values()]).unique()
    ids = pl.concat([listed["person_id"], recorded]).unique().sort()
    persons = ids.to_frame().join(listed, on="person_id", how="left", maintain_order="left")

    dayless = {}
    for name in ("episodes", "trips"):
        given[name], dayless[name] = split_dayless(given[name])
    calendar = number_days(ids, given, settings.turn_minute)
    ledger = Ledger(calendar.days, settings.grid)
    for rows in dayless.values():
        ledger.count("no_day", rows.height, rows.select("person_id", "date").sort("person_id"))
    ledger.count("stray_day", calendar.strays.height, calendar.strays)
    ledger.count("unplaced_date", calendar.unplaced.height, calendar.unplaced)
    ledger.count("assumed_first_day", calendar.guessed.height, calendar.guessed)
    days = _with_day_table(calendar.days, calendar.tables["days"], settings, ledger)
    days, records = _choose_sources(days, calendar.tables, ledger)
    if calendar.unplaced.height:
        # Any of these persons' empty days may be the one whose records were left out.
        doubtful = pl.col("person_id").is_in(calendar.unplaced["person_id"].implode())
        days = days.with_columns(pl.col("vacant") & (~doubtful | pl.col("trip_count").eq_missing(0)))

    chains = _without_contradictions(records["chains"].select("row", "chain"), ledger)
    days = days.with_columns(chain=pl.lit(None, pl.String))
    days = _with_chains(days, chains)
    if records["episodes"].height:
        days = _with_chains(days, chains_from_episodes(records["episodes"], days, settings, ledger))
    days = _with_empty_days(days, ledger, trips_recorded=given["trips"].height > 0)
    days = _with_chains(days, chains_from_trips(records["trips"], days, settings, ledger))
    if settings.absent_days == "home":
        absent = ledger.usable(days.filter("vacant", pl.col("chain").is_null()))
        ledger.repair("absent_day_at_home", absent.select("row"))
        days = _with_chains(days, absent.with_columns(chain=pl.lit(settings.grid.home * settings.grid.slots)))

    days = _with_common_start(_with_status(days, ledger), ledger)
    _note_missing_weights(days, persons, ledger)
    _note_unmatched(listed["person_id"], recorded, ledger)
    counts = dict(days["status"].value_counts().rows())
    quality = Quality(
        observed=counts.get("observed", 0),
        missing=counts.get("missing", 0),
        rejected=counts.get("rejected", 0) + calendar.strays.height + calendar.unplaced.height,
        rejections=ledger.findings(REJECTIONS),
        repairs=ledger.findings(REPAIRS),
    )
    return Diary(days, persons, settings, quality)


def _with_common_start(days: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Someone who reported nothing has no weekday of their own, but most surveys start everyone on the same one."""
    starts = days.filter(day=1)["weekday"].drop_nulls()
    if not _COMMON_START_PERSONS <= len(starts) < days["person_id"].n_unique() or starts.n_unique() > 1:
        return days
    silent = pl.col("weekday").is_null() & (pl.col("reason") == "not_reported").fill_null(False).all().over("person_id")
    ledger.repair("common_start", days.with_row_index("row").filter(silent, day=1).select("row"))
    counted_on = ((pl.col("day") + starts[0] - 2) % WEEK + 1).cast(pl.Int8)
    return days.with_columns(weekday=pl.when(silent).then(counted_on).otherwise("weekday"))


def _table(tables: Tables, name: str) -> pl.DataFrame:
    return conform(name, tables[name]) if name in tables else pl.DataFrame(schema=SCHEMAS[name])


def _without_contradictions(table: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    if table["row"].n_unique() < table.height:
        table = table.unique()
        ledger.reject("contradiction", table.filter(ROW.is_duplicated()))
    return ledger.usable(table)


def _with_day_table(days: pl.DataFrame, table: pl.DataFrame, settings: DiarySettings, ledger: Ledger) -> pl.DataFrame:
    table = table.select("row", "complete", "trip_count", "weight", codes(table["start_activity"], settings.grid))
    days = days.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
    days = days.join(_without_contradictions(table, ledger), on="row", how="left", maintain_order="left")
    return days.with_columns(incomplete=pl.col("complete").eq_missing(False))


def _choose_sources(days: pl.DataFrame, tables: Tables, ledger: Ledger) -> tuple[pl.DataFrame, Tables]:
    """Leaves each day with one kind of record, and marks as `vacant` those with none that are not flagged."""
    incomplete = days["incomplete"].to_numpy()
    taken, superseded = incomplete.copy(), np.zeros(days.height, bool)
    records = {}
    for name in _SOURCES:
        table = ledger.usable(tables[name].drop_nulls("chain") if name == "chains" else tables[name])
        rows = table["row"].to_numpy()
        records[name] = table.filter(~taken[rows])
        superseded[rows[taken[rows]]] = True
        taken[rows] = True
    ledger.repair("superseded", days.select("row").filter(superseded & ~incomplete))
    return days.with_columns(vacant=~taken), records


def _with_empty_days(days: pl.DataFrame, ledger: Ledger, *, trips_recorded: bool) -> pl.DataFrame:
    """Marks `no_travel` where the day table confirms it, and rejects the days whose trips are still to come."""
    empty, claimed = pl.col("vacant") & pl.col("chain").is_null(), pl.col("trip_count")
    ledger.reject("trips_not_sent", days.filter(empty, claimed > 0).select("row", "trip_count", sent=0))
    implied = empty & pl.col("complete") & claimed.is_null() & trips_recorded
    ledger.repair("assumed_no_trips", days.filter(implied).select("row"))
    return days.with_columns(no_travel=((empty & (claimed == 0)) | implied).fill_null(False))


def _with_chains(days: pl.DataFrame, chains: pl.DataFrame) -> pl.DataFrame:
    found = days.select("row").join(chains.select("row", "chain"), on="row", how="left", maintain_order="left")
    return days.with_columns(pl.col("chain").fill_null(found["chain"]))


def _note_missing_weights(days: pl.DataFrame, persons: pl.DataFrame, ledger: Ledger) -> None:
    lacks_one = pl.col("weight").is_null() & pl.col("weight").is_not_null().any()
    unweighted = persons.filter(lacks_one).select("person_id", date=None)
    ledger.count("no_person_weight", unweighted.height, unweighted)
    ledger.repair("no_day_weight", days.with_row_index("row").filter(status="observed").filter(lacks_one).select("row"))


def _note_unmatched(listed: pl.Series, recorded: pl.Series, ledger: Ledger) -> None:
    if len(listed):
        for code, ids, others in (("no_records", listed, recorded), ("no_persons_row", recorded, listed)):
            unmatched = ids.filter(~ids.is_in(others.implode())).sort().to_frame().with_columns(date=None)
            ledger.count(code, unmatched.height, unmatched)


def _with_status(days: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    rejected, blank = pl.col("reason").is_not_null(), pl.col("chain").is_null()
    why_missing = pl.when("incomplete").then(pl.lit("incomplete")).when(blank).then(pl.lit("not_reported"))
    days = days.with_columns(reason=ledger.reasons).with_columns(
        status=pl.when(rejected)
        .then(pl.lit("rejected"))
        .when(blank)
        .then(pl.lit("missing"))
        .otherwise(pl.lit("observed")),
        reason=pl.col("reason").fill_null(why_missing),
        chain=pl.when(~rejected).then("chain"),
    )
    return days.select(*DAYS_SCHEMA)
