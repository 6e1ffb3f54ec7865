"""Which day a dated record falls on."""

import pytest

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
