from datetime import date

import pytest

from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from tests.chains.builders import HOURLY, batch, chain, day_row, diary_of, outcomes, repairs, trip

TO_WORK, TO_HOME = trip(1, "08:00", "08:30", "W", "H"), trip(1, "17:00", "17:30", "H")
WORKDAY = "H 08:00 W 17:00 H"

CASES = {
    "across midnight": (
        [trip(1, "20:00", "20:20", "R", "H"), trip(1, "23:00", "00:20", "H")],
        "H 20:00 R 23:00 H",
        {"midnight_crossing": 1},
    ),
    "25:10": ([trip(1, "20:00", "20:20", "R", "H"), trip(1, "25:10", "25:30", "H")], "H 20:00 R 25:00 H", {}),
    "01:30 on a day that turns at 03:00": (
        [trip(1, "01:30", "01:50", "H"), trip(1, "20:00", "20:20", "R", "H")],
        "H 20:00 R 26:00 H",
        {"after_midnight": 1},
    ),
    "01:30 on a day that turns at midnight": (
        [trip(1, "01:30", "01:50", "W", "H", turn_minute=0), trip(1, "10:00", "10:20", "H", turn_minute=0)],
        "W 10:00 H",
        {},
    ),
    "starts at work": ([trip(1, "07:00", "07:30", "H", "W")], "W 07:00 H", {}),
    "starts nowhere": ([trip(1, "07:00", "07:30", "W")], "H 07:00 W", {"assumed_home_start": 1}),
    "one inside another": (
        [trip(1, "08:00", "10:00", "W", "H"), trip(1, "08:30", "08:45", "M"), TO_HOME],
        WORKDAY,
        {"nested_trip": 1},
    ),
    "two-minute overlap": (
        [trip(1, "08:00", "09:02", "M", "H"), trip(1, "09:00", "09:20", "W"), TO_HOME],
        "H 08:00 M 09:00 W 17:00 H",
        {"short_overlap": 1},
    ),
    "arrives two minutes before leaving": ([trip(1, "08:00", "07:58", "W", "H"), TO_HOME], WORKDAY, {"end_ignored": 1}),
    "arrives years later": ([TO_WORK | {"arrive": 9e7, "exact": True}, TO_HOME], WORKDAY, {"end_ignored": 1}),
    "arrives twelve hours late": ([trip(1, "08:00", "19:30", "W", "H"), TO_HOME], WORKDAY, {"end_ignored": 1}),
    "no arrival": ([TO_WORK | {"arrive": None}, TO_HOME], WORKDAY, {"end_ignored": 1}),
    "no departure": ([TO_WORK, trip(1, None, "17:00", "H")], WORKDAY, {"no_departure": 1}),
    "no purpose, but an origin after it": (
        [TO_WORK | {"purpose": None}, TO_HOME | {"origin_purpose": "W"}],
        WORKDAY,
        {"activity_inferred": 1},
    ),
    "no purpose at all": ([TO_WORK | {"purpose": None}, TO_HOME], "H 08:00 O 17:00 H", {"activity_other": 1}),
    "repeated with less detail": ([TO_WORK, TO_WORK | {"origin_purpose": None}, TO_HOME], WORKDAY, {"repeated": 1}),
    "a stop that takes no time": ([TO_WORK, trip(1, "08:00", "08:00", "A"), TO_HOME], WORKDAY, {"repeated": 1}),
}


@pytest.mark.parametrize(("trips", "expected", "counted"), CASES.values(), ids=CASES)
def test_a_day_of_trips(trips, expected, counted):
    diary = diary_of(batch(trips=trips), grid=HOURLY)
    assert outcomes(diary) == {1: chain(expected, HOURLY)}
    assert repairs(diary) == counted


@pytest.mark.parametrize(
    ("trips", "claimed", "reason"),
    [
        ([TO_WORK, TO_WORK | {"purpose": "S"}], None, "contradiction"),
        ([TO_WORK, trip(1, "08:10", "08:40", "W")], None, "overlap"),
        ([TO_WORK, trip(1, None, None, "H")], None, "no_time"),
        ([TO_WORK, TO_HOME | {"depart": 9000, "exact": True}], None, "time_outside_day"),
        ([TO_WORK], 2, "trips_not_sent"),
        ([], 2, "trips_not_sent"),
        ([TO_WORK, TO_HOME], 1, "too_many_trips"),
    ],
)
def test_a_bad_day_is_rejected_alone(trips, claimed, reason):
    diary = diary_of(batch(trips=[*trips, trip(2, "09:00", "09:10", "M", "H")], days=[day_row(1, trip_count=claimed)]))
    assert outcomes(diary) == {1: reason, 2: chain("H 09:00 M")}
    (finding,) = diary.quality.rejections
    assert (finding.code, finding.count, finding.examples[0]["day"]) == (reason, 1, 1)
    assert (diary.quality.observed, diary.quality.missing, diary.quality.rejected) == (1, 5, 1)


def test_an_example_shows_the_record():
    (finding,) = diary_of(batch(trips=[trip(date(2024, 3, 4), "23:50", "00:20", "H", "R")])).quality.repairs
    assert finding.examples == [
        {"person_id": "a", "day": 1, "date": "2024-03-04", "start": "23:50", "end": "24:20", "activity": "H"}
    ]


def test_a_slot_takes_its_longest_activity_in_all_and_the_earlier_on_a_tie():
    stops = [("08:08", "M"), ("08:21", "H"), ("09:15", "W")]
    diary = diary_of(batch(trips=[trip(1, time, time, purpose) for time, purpose in stops]))
    assert outcomes(diary) == {1: chain("H 09:30 W")}


def test_a_night_shift_carries_over_to_the_next_day_only():
    leaves = [trip(day, "22:00", "22:30", "W") for day in (1, 4)]
    returns = [trip(day, "07:00", "07:30", "H") for day in (2, 6)]
    days = outcomes(diary_of(batch(trips=leaves + returns)))
    assert (days[2], days[6]) == (chain("W 07:00 H"), chain("H"))


@pytest.mark.parametrize("second", [{"person_id": "b"}, {"weekday": 4}, {"date": date(2024, 3, 12)}])
def test_nothing_carries_over_to_another_person_or_a_later_date(second):
    first = {"date": date(2024, 3, 4)} if "date" in second else {"weekday": 1}
    trips = [trip(1, "22:00", "22:30", "W", **first), trip(2, "07:00", "07:30", "M", **second)]
    assert diary_of(batch(trips=trips)).observed["chain"][1] == chain("H 07:00 M")


def test_a_stay_away_runs_through_a_day_without_trips():
    trips = [trip(1, "18:00", "20:00", "N"), trip(3, "12:00", "14:00", "H")]
    days = outcomes(diary_of(batch(trips=trips, days=[day_row(2, trip_count=0)])))
    assert (days[2], days[3]) == (chain("N"), chain("N 12:00 H"))


def test_what_the_day_table_says():
    days = [
        day_row(1, complete=False),
        day_row(2, trip_count=0),
        day_row(4, trip_count=0, start_activity="N"),
        day_row(6, complete=True),
        day_row(7, start_activity="W"),
        day_row(9, weight=2.5),
    ]
    diary = diary_of(batch(trips=[TO_WORK, trip(7, "07:00", "07:30", "H")], days=days))
    assert outcomes(diary) == {1: "incomplete", 2: chain("H"), 4: chain("N"), 6: chain("H"), 7: chain("W 07:00 H")}
    assert diary.days["weight"].to_list() == [None] * 8 + [2.5]


def test_absent_days_at_home_leave_flagged_and_rejected_days_alone():
    days = [day_row(2, complete=False), day_row(3, trip_count=4)]
    diary = diary_of(batch(trips=[TO_WORK, TO_HOME], days=days), absent_days="home")
    assert list(outcomes(diary).values()) == [chain(WORKDAY), "incomplete", "trips_not_sent", *[chain("H")] * 4]
    assert repairs(diary) == {"absent_day_at_home": 4}


@pytest.mark.parametrize(("link", "expected"), [(False, "H 07:00 C 08:00 W 12:00 C"), (True, "H 07:00 W 12:00 C")])
def test_mode_changes_link_when_the_journey_goes_on(link, expected):
    legs = [trip(1, "07:00", "07:10", "C"), trip(1, "07:30", "07:50", "C"), TO_WORK, trip(1, "12:00", "12:10", "C")]
    sent = batch(trips=[*legs, TO_HOME], days=[day_row(1, trip_count=2)])
    assert outcomes(diary_of(sent, link_mode_changes=link)) == {1: chain(f"{expected} 17:00 H")}


def test_an_alphabet_without_home_or_other():
    grid = Grid(activities="XY", start_minute=0, slot_minutes=240, slots=6)
    trips = [trip(1, "08:00", "08:30", "Y"), trip(2, "08:00", "08:30", None)]
    assert outcomes(diary_of(batch(trips=trips), grid=grid)) == {1: "XXYYYY", 2: "unknown_activity"}
    with pytest.raises(InvalidInputError, match="unknown activity 'W'"):
        diary_of(batch(trips=[trip(1, "08:00", "08:30", "W")]), grid=grid)
