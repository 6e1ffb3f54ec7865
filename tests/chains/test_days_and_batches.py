from datetime import date, timedelta

import polars as pl
import pytest

from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DAYS_SCHEMA, DiarySettings
from dayloom.errors import InvalidInputError
from tests.chains.builders import batch, chain, day_row, diary_of, episode, outcomes, repairs, trip

MONDAY = date(2024, 3, 4)
HOME, WORK, SCHOOL = chain("H"), chain("H 08:00 W"), chain("H 08:00 S")


def later(days):
    return MONDAY + timedelta(days)


def leave(day, purpose="W", **more):
    return trip(day, "08:00", "08:30", purpose, "H", **more)


def test_nothing_at_all():
    diary = diary_of()
    assert (diary.days.height, diary.persons.height, diary.days.schema) == (0, 0, DAYS_SCHEMA)


def test_a_person_with_no_trips_has_seven_missing_days():
    diary = diary_of(batch(persons=[{"person_id": "007", "age": "65+"}]), batch(trips=[leave(9)]))
    assert diary.days.schema == DAYS_SCHEMA
    assert diary.days.filter(person_id="007")["status"].to_list() == ["missing"] * 7
    assert diary.days.filter(person_id="a")["day"].to_list() == list(range(1, 10))
    assert diary.persons.rows() == [("007", None, None, "65+"), ("a", None, None, None)]


def test_dates_get_day_numbers_whichever_comes_first():
    diary = diary_of(batch(trips=[leave(later(2))]), batch(chains=[day_row(MONDAY, chain=HOME)]))
    assert outcomes(diary) == {1: HOME, 3: WORK}
    assert diary.days.select("date", "weekday").rows() == [(later(n), n + 1) for n in range(7)]


def test_a_weekday_counts_back_and_on():
    assert diary_of(batch(trips=[leave(3, weekday=1)])).days["weekday"].to_list() == [6, 7, 1, 2, 3, 4, 5]


def test_a_day_table_ties_dates_to_day_numbers():
    diary = diary_of(batch(trips=[leave(later(3)), leave(1, "S")], days=[day_row(2, date=MONDAY)]))
    assert outcomes(diary) == {1: SCHOOL, 5: WORK}


@pytest.mark.parametrize("labels", [{}, {"day": 1}])
def test_a_timestamp_in_the_small_hours_belongs_to_the_day_before(labels):
    night = trip(later(1), "01:30", "01:50", "H", exact=True) | labels
    assert outcomes(diary_of(batch(trips=[leave(MONDAY, exact=True) | labels, night]))) == {1: WORK}


@pytest.mark.parametrize(
    ("days", "stray"),
    [
        ([1, 3], 20240304),
        ([1, 3], 2**31 - 1),
        ([1, 3], 0),
        ([MONDAY, later(2)], date(2042, 3, 5)),
        ([MONDAY, later(2)], date(2014, 3, 5)),
    ],
)
def test_a_stray_day_is_left_out(days, stray):
    diary = diary_of(batch(trips=[leave(day) for day in (*days, stray)]))
    assert (diary.days.height, outcomes(diary)) == (7, {1: WORK, 3: WORK})
    assert [(finding.code, finding.count) for finding in diary.quality.rejections] == [("stray_day", 1)]
    assert diary.quality.rejected == 1


@pytest.mark.parametrize("day", [lambda n: n + 1, later])
def test_a_second_week_months_later_is_no_stray(day):
    diary = diary_of(batch(chains=[day_row(day(n), chain=HOME) for n in (*range(7), *range(90, 97))]))
    assert (diary.days.height, diary.quality.observed) == (97, 14)


def test_the_same_file_sent_twice():
    sent = batch(trips=[leave(1)], days=[day_row(1, trip_count=1)], persons=[{"person_id": "a"}])
    once, twice = diary_of(sent), diary_of(sent, sent)
    assert outcomes(twice) == {1: WORK}
    assert (twice.quality, twice.persons.height) == (once.quality, 1)


def test_a_correction_contradicts_until_it_replaces():
    first, correction = batch(trips=[leave(1), leave(3)]), batch(trips=[leave(1, "S")])
    assert outcomes(diary_of(first, correction)) == {1: "contradiction", 3: WORK}
    assert outcomes(diary_of(first, correction, correction, last_mode="replace")) == {1: SCHOOL, 3: WORK}


@pytest.mark.parametrize(("stored", "sent"), [(1, MONDAY), (MONDAY, 1)])
def test_replacing_matches_day_numbers_with_dates(stored, sent):
    first = batch(episodes=[episode(stored, "05:00", "24:00", "N")], days=[day_row(1, date=MONDAY)])
    assert outcomes(diary_of(first, batch(trips=[leave(sent)]), last_mode="replace")) == {1: WORK}


def test_a_day_table_clears_trips_only_where_it_says_there_were_none():
    days = batch(days=[day_row(1, trip_count=0), day_row(3, trip_count=1)])
    assert outcomes(diary_of(batch(trips=[leave(1), leave(3)]), days, last_mode="replace")) == {1: HOME, 3: WORK}


def test_chains_replace_by_key_and_outrank_trips():
    twice = batch(chains=[day_row(1, chain=WORK), day_row(1, chain=SCHOOL)], trips=[leave(1)])
    assert outcomes(diary_of(twice)) == {1: "contradiction"}
    diary = diary_of(twice, batch(chains=[day_row(1, chain=HOME)]))
    assert (outcomes(diary), repairs(diary)) == ({1: HOME}, {"superseded": 1})


def test_persons_replace_by_key_and_keep_unsent_columns():
    first, second = {"person_id": "a", "weight": 2.0, "age": "18-24"}, {"person_id": "a", "age": "25-34"}
    assert diary_of(batch(persons=[first]), batch(persons=[second])).persons.rows() == [("a", None, 2.0, "25-34")]
    with pytest.raises(InvalidInputError, match="one row for each person"):
        diary_of(batch(persons=[first, second]))


def test_weekdays_tie_dated_trips_to_numbered_days():
    table = [day_row(1, weekday=7, trip_count=0), day_row(2, weekday=1, trip_count=0), day_row(3, trip_count=1)]
    diary = diary_of(batch(trips=[leave(later(1))], days=table))
    assert outcomes(diary) == {1: HOME, 2: HOME, 3: WORK}
    assert diary.days["date"][0] == later(-1)


def test_weights_that_only_some_have_are_reported():
    days = [day_row(1, chain=HOME), day_row(2, chain=HOME)]
    weighted = batch(chains=days, days=[day_row(1, weight=2.0)], persons=[{"person_id": "b", "weight": 1.0}])
    assert repairs(diary_of(weighted)) == {
        "no_records": 1,
        "no_persons_row": 1,
        "no_person_weight": 1,
        "no_day_weight": 1,
    }
    assert repairs(diary_of(batch(chains=days))) == {}


@pytest.mark.parametrize(("starts", "expected"), [([6] * 5, [6, 7, 1, 2, 3, 4, 5]), ([6, 6, 6, 6, 2], [None] * 7)])
def test_a_person_who_reported_nothing_starts_with_everyone_else(starts, expected):
    reported = pl.DataFrame({"person_id": list("abcde"), "day": 1, "weekday": starts, "chain": "H" * 38})
    diary = build_diary({"chains": reported, "persons": pl.DataFrame({"person_id": ["z"]})}, DiarySettings())
    assert diary.days.filter(person_id="z")["weekday"].to_list() == expected
