import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dayloom.diaries.simulate import simulate_diaries
from dayloom.diaries.simulate_people import HIGH_INCOME
from dayloom.errors import InvalidInputError
from tests.chains.builders import diary_of, native

AT_HOME = pl.col("chain") == "H" * 38
WORK = pl.col("chain").str.count_matches("W")


@pytest.mark.parametrize(
    "options", [{}, {"days": 3, "drop_out": "home"}, {"days": 14, "record_no_trip_days": False, "home_shift": 0.3}]
)
def test_the_upload_assembles_to_the_simulated_diary(options):
    survey = simulate_diaries(1500, seed=3, **options)
    diary = diary_of(native(survey))
    assert_frame_equal(diary.days, survey.diary.days)
    assert_frame_equal(diary.persons, survey.diary.persons)
    assert {finding.code for finding in diary.quality.repairs} <= {
        "after_midnight",
        "midnight_crossing",
        "carried_over",
    }


def test_the_seed_decides_everything():
    first, again, other = (simulate_diaries(50, seed=seed) for seed in (1, 1, 2))
    assert_frame_equal(first.diary.days, again.diary.days)
    assert first.truth["chain"].to_list() != other.truth["chain"].to_list()
    assert first.persons["person_id"].str.starts_with("synthetic").all()


def test_work_follows_the_weekday_and_the_person_but_not_the_day_number():
    survey = simulate_diaries(4000)
    days = survey.truth.join(survey.persons, on="person_id")

    def work_by(column):
        return dict(days.group_by(column).agg(WORK.mean()).rows())

    assert work_by("weekday")[2] > 2.5 * work_by("weekday")[7]
    assert max(work_by("day").values()) < 1.15 * min(work_by("day").values())
    assert work_by("employment")["full-time"] > 2 * work_by("employment")["part-time"] > 0
    assert set(simulate_diaries(20, start_weekday=2).truth.filter(day=1)["weekday"]) == {2}


@pytest.mark.parametrize(("drop_out", "low", "high"), [("none", 1, 1), ("random", 0.95, 1.05), ("home", 0.45, 0.65)])
def test_only_drop_out_at_home_biases_the_reported_days(drop_out, low, high):
    survey = simulate_diaries(4000, drop_out=drop_out)
    reported, real = (days.select(AT_HOME.mean()).item() for days in (survey.diary.observed, survey.truth))
    assert low <= reported / real <= high
    assert (survey.diary.quality.missing == 0) == (drop_out == "none")


def test_the_planted_shift_touches_high_earners_alone():
    before, after = (simulate_diaries(2000, home_shift=shift) for shift in (0, 0.3))
    rich = pl.col("person_id").is_in(before.persons.filter(income=HIGH_INCOME)["person_id"].to_list())
    assert_frame_equal(before.truth.filter(~rich), after.truth.filter(~rich))
    earlier, later = (survey.truth.filter(rich).select(AT_HOME.mean()).item() for survey in (before, after))
    assert later - earlier == pytest.approx(0.3 * (1 - earlier), abs=0.04)


@pytest.mark.parametrize("options", [{"persons": 0}, {"days": 0}, {"start_weekday": 0}, {"home_shift": 2}])
def test_impossible_surveys_are_refused(options):
    with pytest.raises(InvalidInputError):
        simulate_diaries(**options)
