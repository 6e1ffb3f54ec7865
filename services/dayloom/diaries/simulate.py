"""A seeded, synthetic travel survey whose unreported days are known: for demos, tests and benchmarks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.diaries.diary import DAYS_SCHEMA, Diary
from dayloom.diaries.simulate_people import Index, draw_people
from dayloom.diaries.simulate_trips import HOME, Mask, Trips, live
from dayloom.diaries.slots import fill_slots
from dayloom.errors import InvalidInputError
from dayloom.grid import MINUTES_PER_DAY, Codes, Grid
from dayloom.quality import Quality

DropOut = Literal["none", "random", "home"]


@dataclass(frozen=True)
class SyntheticSurvey:
    persons: pl.DataFrame
    truth: pl.DataFrame
    """person_id, day, weekday and the real chain of every day, reported or not, in the order of `diary.days`."""
    _start: Codes
    _trips: Trips
    _answered: Mask
    _recorded: Mask

    @cached_property
    def diary(self) -> Diary:
        """The reported days, as `tables` would give them."""
        reported = pl.lit(pl.Series(self._answered & self._recorded))
        reason = pl.when(pl.Series(self._answered)).then(pl.lit("not_reported")).otherwise(pl.lit("incomplete"))
        days = self.truth.with_columns(
            date=None,
            status=pl.when(reported).then(pl.lit("observed")).otherwise(pl.lit("missing")),
            reason=pl.when(~reported).then(reason),
            chain=pl.when(reported).then("chain"),
            weight=None,
        ).select(pl.col(name).cast(dtype) for name, dtype in DAYS_SCHEMA.items())
        missing = days["chain"].null_count()
        return Diary(days, self.persons, quality=Quality(observed=days.height - missing, missing=missing))

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """What a survey team would upload: persons, trips with clock times, and days."""
        letters = pl.Series(list(Grid().activities))
        clock = pl.Series([f"{minute // 60:02}:{minute % 60:02}" for minute in range(MINUTES_PER_DAY)])
        trips, sent = self._trips, self._answered[self._trips.day]
        trip_table = self.truth.select("person_id", "day")[trips.day[sent]].with_columns(
            depart=clock.gather(trips.depart[sent] % MINUTES_PER_DAY),
            arrive=clock.gather(trips.arrive[sent] % MINUTES_PER_DAY),
            purpose=letters.gather(trips.purpose[sent]),
            origin_purpose=letters.gather(trips.origin[sent]),
        )
        answered, recorded = pl.lit(pl.Series(self._answered)), pl.lit(pl.Series(self._recorded))
        day_table = self.truth.drop("chain").with_columns(
            complete=pl.when(recorded | ~answered).then(answered),
            trip_count=pl.when(answered & recorded).then(pl.Series(np.bincount(trips.day, minlength=len(self._start)))),
            start_activity=pl.when(answered & recorded).then(letters.gather(self._start)),
        )
        return {"persons": self.persons, "trips": trip_table, "days": day_table}


def simulate_diaries(
    persons: int = 600,
    *,
    days: int = 7,
    seed: int = 0,
    start_weekday: int | None = None,
    drop_out: DropOut = "random",
    record_no_trip_days: bool = True,
    home_shift: float = 0.0,
) -> SyntheticSurvey:
    """Simulates a survey on the default grid. One seed gives the same people, whatever the other options.

    days: how many days each person is asked for. With fewer than seven, the rest of the week is missing.
    start_weekday: day 1's weekday for everyone (1 is Monday); by default each household draws its own.
    drop_out: "random" loses about a fifth of days, whatever happened on them, to gaps, late starts and giving up;
        "home" also loses half of the remaining days that were spent at home.
    record_no_trip_days: if false, a day without trips looks like one that was never reported.
    home_shift: the chance that a day in the top income band loses its commute and outings, for a second wave.
    """
    if persons < 1 or days < 1 or seed < 0 or not 0 <= home_shift <= 1 or start_weekday not in (None, *range(1, 8)):
        raise InvalidInputError(
            "A simulation needs at least one person and one day, a seed of 0 or more, "
            "a start_weekday from 1 to 7 and a home_shift from 0 to 1."
        )
    people_rng, calendar_rng, life_rng, response_rng = np.random.default_rng(seed).spawn(4)
    people = draw_people(persons, seed, people_rng)
    length = max(days, 7)
    first = np.full(persons, start_weekday or calendar_rng.integers(1, 8, persons)[people.household])
    weekday = ((first[:, None] - 1 + np.arange(length)) % 7 + 1).astype(np.int8)
    start, trips = live(people, weekday, home_shift, life_rng)
    travelled = np.bincount(trips.day, minlength=start.size).reshape(start.shape) > 0

    answered = np.tile(np.arange(length) < days, (persons, 1))
    if drop_out != "none":
        answered &= _keeps_answering(people.household, length, response_rng)
    if drop_out == "home":
        answered &= travelled | (start != HOME) | (response_rng.random(start.shape) < 0.5)

    truth = pl.DataFrame(
        {
            "person_id": people.table["person_id"].gather(np.repeat(np.arange(persons), length)),
            "day": np.tile(np.arange(1, length + 1, dtype=np.int32), persons),
            "weekday": weekday.ravel(),
            "chain": _chains(start.ravel(), trips),
        }
    )
    recorded = travelled.ravel() | record_no_trip_days
    return SyntheticSurvey(people.table, truth, start.ravel(), trips, answered.ravel(), recorded)


def _keeps_answering(household: Index, days: int, rng: np.random.Generator) -> Mask:
    """Shape (persons, days). Some people are careless, some start late, and households give up together."""
    persons = len(household)
    answered: NDArray[np.bool_] = rng.random((persons, days)) > rng.beta(0.5, 5.5, (persons, 1))
    answered[:, 0] &= rng.random(persons) > 0.06
    return answered & (np.arange(days) < rng.geometric(0.28 / days, (persons, 1))[household])


def _chains(start: Codes, trips: Trips) -> pl.Series:
    days = np.arange(len(start), dtype=np.int32)
    firsts = np.searchsorted(trips.day, days)
    codes = fill_slots(
        np.insert(trips.day, firsts, days),
        np.insert(trips.depart.astype(np.int32) * 60, firsts, 0),
        np.insert(trips.purpose, firsts, start),
        Grid(),
    )
    return Grid().decode(codes)
