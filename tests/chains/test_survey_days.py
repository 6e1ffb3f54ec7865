"""Which day a dated record falls on."""

import pytest

from dayloom.errors import InvalidInputError
from tests.chains.builders import chain, outcomes, repairs
from tests.chains.files import first_date, stamped, uploaded

EARLY_SHIFT = stamped("trips", "05 02:30, 05 02:50, W", "05 11:00, 05 11:30, H")


@pytest.mark.parametrize("days", [{}, {"days": "person_id,date,trip_count\na,2024-03-05,2"}])
def test_a_stated_date_stands_against_a_timestamp(days):
    trips = """person_id,date,depart,arrive,purpose
        a,2024-03-05,2024-03-05 20:00,2024-03-05 20:30,R
        a,2024-03-05,2024-03-06 03:30,2024-03-06 04:00,H"""
    diary = uploaded({"trips": trips} | days)
    assert (outcomes(diary), first_date(diary)) == ({1: chain("H 20:00 R")}, 5)


@pytest.mark.parametrize(
    "files",
    [
        EARLY_SHIFT,
        EARLY_SHIFT | {"days": "person_id,date,complete\na,2024-03-05,true"},
        {"trips": EARLY_SHIFT["trips"].replace("person_id,", "person_id,day,").replace("\na,", "\na,1,")},
    ],
)
def test_an_early_trip_does_not_make_up_the_day_before(files):
    diary = uploaded(files)
    assert (outcomes(diary), first_date(diary)) == ({1: chain("W 11:00 H")}, 5)
    assert repairs(diary)["early_start"] == 1


def test_a_night_trip_stays_with_a_day_before_that_claims_it():
    diary = uploaded(EARLY_SHIFT | {"days": "person_id,date,trip_count\na,2024-03-04,1"})
    assert (outcomes(diary), first_date(diary)) == ({1: chain("H"), 2: chain("W 11:00 H")}, 4)


def test_the_last_night_of_episodes_does_not_make_up_the_day_after():
    diary = uploaded(stamped("episodes", "05 04:00, 06 01:00, W", "06 01:00, 06 13:00, H"))
    assert outcomes(diary) == {1: chain("W")}


TWO_DATES = stamped("trips", "05 08:00, 05 08:30, W", "05 17:00, 05 17:30, H", "06 10:00, 06 10:30, M")
WORKDAY, SHOPPING = chain("H 08:00 W 17:00 H"), chain("H 10:00 M")


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("complete\na,1,true\na,2,true", {1: WORKDAY, 2: SHOPPING}),
        ("trip_count\na,1,0\na,2,2\na,3,1", {1: chain("H"), 2: WORKDAY, 3: SHOPPING}),
        ("trip_count\na,1,2\na,2,0", {1: WORKDAY, 2: "too_many_trips"}),
        ("complete,weekday\na,1,false,Mon\na,2,true,\na,3,true,", {1: "incomplete", 2: WORKDAY, 3: SHOPPING}),
    ],
)
def test_dates_meet_day_numbers_where_they_fit_one_way(days, expected):
    assert outcomes(uploaded(TWO_DATES | {"days": f"person_id,day,{days}"})) == expected


def test_dates_take_the_earliest_free_days_in_any_order_of_batches():
    for numbered, third in (
        ({"days": "person_id,day,complete\na,1,true\na,2,true\na,3,false"}, "incomplete"),
        ({"chains": f"person_id,day,chain\na,3,{WORKDAY}"}, WORKDAY),
    ):
        for batches in ([TWO_DATES | numbered], [TWO_DATES, numbered], [numbered, TWO_DATES]):
            assert outcomes(uploaded(*batches)) == {1: WORKDAY, 2: SHOPPING, 3: third}
        assert repairs(uploaded(TWO_DATES | numbered))["assumed_first_day"] == 1


def test_dates_that_fit_two_ways_wait_for_a_row_with_both():
    days = {"days": "person_id,day,complete\na,1,false\na,2,true\na,3,true"}
    for diary in (uploaded(TWO_DATES | days), uploaded(TWO_DATES, days)):
        assert (outcomes(diary), diary.quality.rejected) == ({1: "incomplete"}, 2)
        assert [(finding.code, finding.count) for finding in diary.quality.rejections] == [("unplaced_date", 2)]
    settled = uploaded(TWO_DATES | days, {"days": "person_id,day,date,complete\na,1,2024-03-04,false"})
    assert outcomes(settled) == {1: "incomplete", 2: WORKDAY, 3: SHOPPING}


CALENDAR = ["05,20:00,20:30,R,H", "06,00:30,01:00,H,R", "06,12:00,12:30,M,H", "06,13:00,13:30,H,M"]
ERRAND = chain("H 12:00 M 13:00 H")


@pytest.mark.parametrize("origins", ["origin_purpose", "unread"])
@pytest.mark.parametrize(
    ("rows", "second_day", "code"),
    [
        (CALENDAR, ERRAND, "early_start"),
        (CALENDAR[:2], chain("H"), "early_start"),
        ([row.replace("06,00:30", "05,00:30") for row in CALENDAR], ERRAND, "after_midnight"),
    ],
)
def test_a_clock_time_after_midnight_goes_where_the_trips_join_up(rows, second_day, code, origins):
    trips = f"person_id,date,depart,arrive,purpose,{origins}" + "".join(f"\na,2024-03-{row}" for row in rows)
    diary = uploaded({"trips": trips})
    assert outcomes(diary) == {1: chain("H 20:00 R"), 2: second_day}
    assert repairs(diary).keys() - {"assumed_home_start", "carried_over"} == {code}


@pytest.mark.parametrize(
    "files",
    [
        {"trips": "person_id,depart,arrive,purpose\na,8:00,8:30,W\na,17:00,17:30,H"},
        {"episodes": "person_id,start,end,activity\na,0:00,8:00,H\na,8:00,17:00,W\na,17:00,24:00,H"},
    ],
)
def test_clock_times_with_no_day_column_are_day_one(files):
    assert outcomes(uploaded(files)) == {1: WORKDAY}


def test_clock_times_with_no_day_are_refused_where_there_are_several_days():
    work, shop = (f"person_id,depart,arrive,purpose\na,{times}" for times in ("08:00,08:30,W", "10:00,10:30,M"))
    second_day = {"chains": f"person_id,day,chain\na,2,{WORKDAY}"}
    for batches in ([{"trips-1": work, "trips-2": shop}], [second_day, {"trips": work}]):
        with pytest.raises(InvalidInputError, match="no day"):
            uploaded(*batches)


def test_a_record_with_no_time_or_day_is_left_out_until_a_correction():
    blank = {"trips": TWO_DATES["trips"] + "\na,,,H"}
    diary = uploaded(blank, blank)
    assert (outcomes(diary), repairs(diary)["no_day"]) == ({1: WORKDAY, 2: SHOPPING}, 1)
    assert "no_day" not in repairs(uploaded(blank, TWO_DATES | {"mode": "replace"}))
