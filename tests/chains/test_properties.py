"""Random diaries against a minute-by-minute reading of the rules."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dayloom.grid import Grid
from tests.chains.builders import batch, diary_of

GRIDS = [
    Grid(),
    Grid(start_minute=0, slot_minutes=20, slots=72),
    Grid(start_minute=245, slot_minutes=45, slots=32),
    Grid(activities="WHM", start_minute=600, slot_minutes=240, slots=3),
]


def naive_chain(minutes, day, grid):
    starts = ((day - 1) * 1440 + grid.start_minute + slot * grid.slot_minutes for slot in range(grid.slots))
    slots = [minutes[start : start + grid.slot_minutes] for start in starts]
    return "".join(max(dict.fromkeys(slot), key=slot.count) for slot in slots)


def chains(diary):
    return {(person, day): text for person, day, text in diary.observed.select("person_id", "day", "chain").rows()}


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_trips_match_a_naive_timeline(grid):
    rng, trips, expected = np.random.default_rng(1), [], {}
    for person in map(str, range(40)):
        reported = np.flatnonzero(rng.random(7) < 0.7) + 1
        for run in np.split(reported, np.flatnonzero(np.diff(reported) > 1) + 1):
            origin = str(rng.choice(list("HW")))
            minutes = origin * 1440 * 9
            for day in run.tolist():
                for depart in sorted(set(rng.integers(36, 324, rng.integers(1, 40)) * 5)):
                    purpose, since = str(rng.choice(list("HWM"))), (day - 1) * 1440 + depart
                    minutes = minutes[:since] + purpose * (len(minutes) - since)
                    times = {"depart": depart % 1440, "arrive": (depart + rng.integers(0, 5)) % 1440}
                    trips.append(
                        {"person_id": person, "day": day, "purpose": purpose, "origin_purpose": origin} | times
                    )
            expected |= {(person, day): naive_chain(minutes, day, grid) for day in run.tolist()}
    assert chains(diary_of(batch(trips=trips), grid=grid)) == expected


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_episodes_match_a_naive_timeline(grid):
    rng, episodes, expected = np.random.default_rng(2), [], {}
    for person in map(str, range(40)):
        edges = sorted({0, 1440, 2880, 4320, *rng.integers(1, 4320, 50).tolist()})
        minutes = ""
        for start, end in pairwise(edges):
            activity, day = str(rng.choice(list("HWM"))), start // 1440
            minutes += activity * (end - start)
            times = {"start": start - day * 1440, "end": end - day * 1440}
            episodes.append({"person_id": person, "day": day + 1, "activity": activity} | times)
        expected |= {(person, day): naive_chain(minutes, day, grid) for day in (1, 2)}
    found = chains(diary_of(batch(episodes=episodes), grid=grid))
    assert {key: found.get(key) for key in expected} == expected


def messy_tables(rng, rows=900):
    """Coarse times and many blanks, so that ties, repeats, overlaps and strays are all common."""

    def some(values, blank=0.05):
        return [None if rng.random() < blank else value for value in rng.choice(values, rows).tolist()]

    def keys(first):
        person, day = rng.integers(first, first + 30, rows), rng.choice([1, 2, 3, 4, 5, 6, 8, 900], rows)
        date = (np.datetime64("2024-03-03") + day).tolist()
        both = zip(person.tolist(), day.tolist(), date, strict=True)
        return [{"person_id": str(p), "day": d if p % 3 else None, "date": t if p % 2 else None} for p, d, t in both]

    def records(first, start, end, **columns):
        begins = some(np.arange(0, 1560, 60), 0.005)
        ends = [(b or 0) + (n or 0) for b, n in zip(begins, some([-2, 0, 20, 62, 300, 700, 3000]), strict=True)]
        columns |= {start: begins, end: ends, "exact": some([True, False], 0)}
        return [key | {name: values[row] for name, values in columns.items()} for row, key in enumerate(keys(first))]

    letters = list("HWC")
    return batch(
        trips=records(0, "depart", "arrive", purpose=some(letters), origin_purpose=some(letters, 0.5)),
        episodes=records(25, "start", "end", activity=some(letters)),
    )


@pytest.mark.parametrize("seed", range(4))
def test_row_order_and_batch_splits_change_nothing(seed):
    rng = np.random.default_rng(seed)
    tables, options = messy_tables(rng), {"link_mode_changes": seed % 2 == 1}
    parts = [
        {name: part.drop("part")}
        for name, table in tables.items()
        for part in table.sample(fraction=1.5, with_replacement=True, seed=seed)
        .vstack(table[rng.permutation(table.height)])
        .with_columns(part=pl.int_range(pl.len()) % 3)
        .partition_by("part")
    ]
    whole, split = diary_of(tables, **options), diary_of(*(parts[i] for i in rng.permutation(len(parts))), **options)
    assert_frame_equal(split.days, whole.days)
    assert split.quality == whole.quality
    assert min(whole.quality.observed, whole.quality.rejected) > 50
    assert sum(finding.count for finding in whole.quality.rejections) == whole.quality.rejected


def test_erasing_people_leaves_the_others_as_they_were():
    tables, kept = messy_tables(np.random.default_rng(5)), pl.col("person_id").cast(int) % 5 > 1
    rest = diary_of({name: table.filter(kept) for name, table in tables.items()})
    assert_frame_equal(rest.days, diary_of(tables).days.filter(kept))
