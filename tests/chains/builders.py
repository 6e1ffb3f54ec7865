"""Small diaries, written as a survey team would read them."""

from datetime import date

import polars as pl

from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.merge import merge_batch
from dayloom.grid import Grid
from dayloom.native import conform

HOURLY = Grid(start_minute=180, slot_minutes=60, slots=24)


def minutes(clock):
    if clock is None:
        return None
    hours, rest = clock.split(":")
    return int(hours) * 60 + int(rest)


def key(day):
    return {"person_id": "a", "date" if isinstance(day, date) else "day": day}


def trip(day, depart, arrive, purpose, origin=None, **more):
    times = {"depart": minutes(depart), "arrive": minutes(arrive), "exact": False}
    return key(day) | times | {"purpose": purpose, "origin_purpose": origin} | more


def episode(day, start, end, activity, **more):
    return key(day) | {"start": minutes(start), "end": minutes(end), "exact": False, "activity": activity} | more


def day_row(day, **more):
    return key(day) | more


def chain(text, grid=None):
    """'H 08:00 W 17:00 H' is home until eight, then work until five, then home."""
    grid = grid or Grid()
    words = text.split()
    changes = list(zip([0, *map(minutes, words[1::2])], words[::2], strict=True))
    starts = (grid.start_minute + slot * grid.slot_minutes for slot in range(grid.slots))
    return "".join([letter for since, letter in changes if since <= start][-1] for start in starts)


def batch(**rows):
    frames = {name: pl.DataFrame(table, infer_schema_length=None) for name, table in rows.items() if table}
    return {name: frame if name == "persons" else conform(name, frame) for name, frame in frames.items()}


def diary_of(*batches, last_mode="merge", **options):
    settings, stored = DiarySettings(**options), {}
    for number, sent in enumerate(batches, 1):
        stored = merge_batch(stored, sent, mode=last_mode if number == len(batches) else "merge", settings=settings)
    return build_diary(stored, settings)


def outcomes(diary):
    """Each day's chain, or its reason for having none, leaving out the days that were not reported."""
    days = diary.days.filter(pl.col("reason").ne_missing("not_reported"))
    return dict(days.select("day", pl.coalesce("chain", "reason")).rows())


def repairs(diary):
    return {finding.code: finding.count for finding in diary.quality.repairs}


def native(survey):
    """A synthetic survey's upload, typed."""

    def clock(column):
        return pl.col(column).str.head(2).cast(int) * 60 + pl.col(column).str.tail(2).cast(int)

    tables = survey.tables
    trips = tables["trips"].with_columns(clock("depart"), clock("arrive"), exact=False)
    return {"persons": tables["persons"], "trips": conform("trips", trips), "days": conform("days", tables["days"])}
