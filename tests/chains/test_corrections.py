"""Later batches that correct earlier ones."""

from itertools import combinations

import pytest

from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.merge import merge_with_notes
from dayloom.errors import InvalidInputError
from tests.chains.builders import chain, outcomes
from tests.chains.files import first_date, stamped, stored_after, uploaded
from tests.tables.reading import read

REPLACE = {"mode": "replace"}
WORKDAY, LATE_DAY = chain("H 08:00 W 17:00 H"), chain("H 09:00 W 16:00 H")
LATE_TRIPS = {"trips": "person_id,day,depart,arrive,purpose\na,1,09:00,09:30,W\na,1,16:00,16:30,H"}
EPISODES = [
    "05 04:00, 05 08:00, H",
    "05 08:00, 05 20:00, W",
    "05 20:00, 06 01:00, R",
    "06 01:00, 06 09:00, H",
    "06 09:00, 06 17:00, W",
    "06 17:00, 07 00:30, R",
    "07 00:30, 07 08:00, N",
    "07 08:00, 07 22:00, S",
    "07 22:00, 08 04:00, H",
]
DAYS = {1: chain("H 08:00 W 20:00 R"), 2: chain("H 09:00 W 17:00 R"), 3: chain("N 08:00 S 22:00 H")}
FIFTH = ["05 08:00, 05 08:30, W", "05 17:00, 05 17:30, R"]
SIXTH = ["06 00:30, 06 01:00, H", "06 09:00, 06 09:30, W", "06 16:00, 06 16:30, H"]


def displaced(first, second):
    notes = merge_with_notes(stored_after(first), read(second).tables, mode="replace", settings=DiarySettings())[1]
    return sum(note.count for note in notes)


@pytest.mark.parametrize(("first", "last"), list(combinations([0, 3, 4, 6, 7, 9], 2)))
def test_episodes_sent_again_change_nothing_wherever_the_night_is_cut(first, last):
    assert displaced(stamped("episodes", *EPISODES), stamped("episodes", *EPISODES[first:last])) == 0


@pytest.mark.parametrize(
    ("sent", "second_day"),
    [
        (["06 01:00, 06 07:00, H", "06 07:00, 06 17:00, W", EPISODES[5], EPISODES[6]], "H 07:00 W 17:00 R"),
        (["06 00:00, 06 10:00, N", "06 10:00, 07 00:00, M"], "N 10:00 M"),
        (["06 05:00, 06 18:00, S"], "S 18:00 H"),
        (["06 01:00, 07 00:30, N"], "N"),
    ],
)
def test_corrected_episodes_land_on_their_day_alone(sent, second_day):
    diary = uploaded(stamped("episodes", *EPISODES), stamped("episodes", *sent) | REPLACE)
    assert outcomes(diary) == DAYS | {2: chain(second_day)}


@pytest.mark.parametrize(
    ("sent", "second_day", "count"),
    [
        (SIXTH, LATE_DAY, 0),
        (SIXTH[:1], LATE_DAY, 0),
        (["06 00:40, 06 01:00, N", *SIXTH[1:]], chain("N 09:00 W 16:00 H"), 1),
        (["06 10:00, 06 10:30, M"], chain("H 10:00 M"), 2),
    ],
)
def test_a_night_trip_does_not_displace_the_day_before(sent, second_day, count):
    first, second = stamped("trips", *FIFTH, *SIXTH), stamped("trips", *sent)
    assert outcomes(uploaded(first, second | REPLACE)) == {1: chain("H 08:00 W 17:00 R"), 2: second_day}
    assert displaced(first, second) == count


def test_nor_does_an_unchanged_one_that_states_its_day():
    header = "person_id,day,depart,arrive,purpose\n"
    evening, night = "a,1,2024-03-05 20:00,,R\n", "a,1,2024-03-06 00:30,,H\na,2,2024-03-06 09:00,,W"
    assert displaced({"trips": header + evening + night}, {"trips": header + night}) == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            {"chains": f"person_id,date,chain\na,2024-03-05,{WORKDAY}"},
            {"chains": f"person_id,day,chain\na,1,{LATE_DAY}"},
        ),
        (
            {"chains": f"person_id,day,chain\na,1,{WORKDAY}"},
            {"chains": f"person_id,date,chain\na,2024-03-05,{LATE_DAY}"},
        ),
        ({"chains": f"person_id,date,chain\na,2024-03-05,{WORKDAY}"}, LATE_TRIPS | REPLACE),
        (stamped("trips", *FIFTH), LATE_TRIPS | REPLACE),
    ],
)
def test_a_correction_finds_its_day_by_either_key_and_keeps_the_date(first, second):
    diary = uploaded(first, second)
    assert (outcomes(diary), first_date(diary)) == ({1: LATE_DAY}, 5)


def test_a_correction_by_number_follows_the_day_table():
    first = stamped("trips", *FIFTH) | {"days": "person_id,day,trip_count\na,1,0\na,2,2"}
    diary = uploaded(first, {"trips": LATE_TRIPS["trips"].replace("a,1", "a,2")} | REPLACE)
    assert (outcomes(diary), first_date(diary)) == ({1: chain("H"), 2: LATE_DAY}, 4)


def test_a_date_that_could_be_any_stored_day_displaces_none():
    chains = {"chains": f"person_id,day,chain\na,1,{WORKDAY}\na,2,{LATE_DAY}"}
    diary = uploaded(chains, stamped("trips", *FIFTH))
    assert (outcomes(diary), diary.quality.rejections[0].code) == ({1: WORKDAY, 2: LATE_DAY}, "unplaced_date")
    with pytest.raises(InvalidInputError, match="which day 2024-03-05 replaces"):
        uploaded(chains, stamped("trips", *FIFTH) | REPLACE)


def test_a_new_flag_or_count_takes_the_place_of_both():
    for stored, sent in (("complete\na,1,false", "trip_count\na,1,2"), ("trip_count\na,1,5", "complete\na,1,true")):
        first, second = ({"days": f"person_id,day,{text}"} for text in (stored, sent))
        assert outcomes(uploaded(LATE_TRIPS | first, second)) == {1: LATE_DAY}


def test_no_trips_displaces_only_a_chain_that_has_some():
    chains = {"chains": f"person_id,day,chain\na,1,{chain('N')}\na,3,{WORKDAY}"}
    days = {"days": "person_id,day,trip_count\na,1,0\na,3,0"}
    assert outcomes(uploaded(chains, days | REPLACE)) == {1: chain("N"), 3: chain("H")}


@pytest.mark.parametrize("mode", [{}, REPLACE])
def test_rows_replace_the_columns_that_their_file_has(mode):
    first = {"days": "person_id,day,weekday,complete,trip_count,weight\na,1,6,false,0,1\na,2,7,false,0,1"}
    second = {"days-1": "person_id,day,weight\na,1,2", "days-2": "person_id,day,complete\na,2,"}
    days = stored_after(first, second | mode)["days"].sort("day")
    assert days.select("weekday", "complete", "trip_count", "weight").rows() == [(6, False, 0, 2), (7, None, None, 1)]


def test_a_new_chain_keeps_its_weekday():
    first, second = f"person_id,day,weekday,chain\na,1,6,{WORKDAY}", f"person_id,day,chain\na,1,{LATE_DAY}"
    assert uploaded({"chains": first}, {"chains": second}).observed.select("weekday", "chain").rows() == [(6, LATE_DAY)]
