import re
from datetime import date
from pathlib import Path

import pytest

from dayloom.errors import InvalidInputError
from dayloom.tables.layout import preset_names, resolve_layout
from tests.tables.reading import faults, notes, read

PERSONS = "person_id,household_id,weight\na,1,2\nb,1,3\nc,2,4"
HOUSEHOLDS = "household_id,cars,weight\n1,0,10\n2,3,20"


def columns(table, **entries):
    return {"tables": {table: {"columns": entries}}}


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_a_layout_like_any_other(name):
    layout = resolve_layout(name)
    assert layout.tables
    assert resolve_layout(layout.model_dump_json()) == layout == resolve_layout({"extends": name})


def test_the_layouts_in_the_manual_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (Path(__file__).parents[2] / "docs/layouts.md").read_text(), re.DOTALL)
    assert len(examples) == 3
    assert all(resolve_layout(example).tables for example in examples)


def test_extending_merges_removes_and_replaces():
    patch = columns("trips", purpose={"codes": {"8": "O"}}, origin_purpose=None)["tables"]
    patch |= columns("households", income={"bands": {"low": 0, "high": 9}})["tables"]
    layout = resolve_layout({"extends": "daysim", "first_weekday": "Tue", "tables": patch})
    trips = layout.tables["trips"].columns
    assert (trips["purpose"].column, trips["purpose"].codes["7"], trips["purpose"].codes["8"]) == ("dpurp", "R", "O")
    assert "origin_purpose" not in trips
    assert layout.tables["households"].columns["income"].bands == {"low": 0, "high": 9}
    assert layout.first_weekday == 2


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("../daysim", "no preset"),
        ("{oops", "not valid JSON"),
        ({"first_weekdy": 2}, "layout.first_weekdy"),
        ({"first_weekday": "someday"}, "Monday"),
        ({"time_zone": "Mars"}, "IANA"),
        ({"tables": {"tours": {}}}, "`into`"),
        (columns("trips", mode="m"), "no column mode"),
        (columns("trips", purpose={"format": "hhmm"}), "for times"),
        (columns("trips", person_id={"from_file": "("}), "regular expression"),
    ],
)
def test_a_faulty_layout_says_where(spec, cause):
    with pytest.raises(InvalidInputError, match=cause):
        resolve_layout(spec)


def test_first_weekday_alone_counts_on_through_the_week():
    days = read({"days": "person_id,day,weekday\n1,1,\n1,7,\n1,8,\n2,1,5"}, {"first_weekday": 2}).tables["days"]
    assert days["weekday"].to_list() == [2, 1, 2, 5]


@pytest.mark.parametrize(
    ("form", "cells", "expected"),
    [
        ("hhmm", "0700,2510", (420, 1510, False)),
        ("minutes", "420,995", (420, 995, False)),
        ("hours", "7,8.1666667", (420, 490, False)),
        ("day_fraction", "0.29166667,1.0486111", (420, 1510, False)),
        ("running_minutes", "1860,2950", (420, 1510, True)),
    ],
)
def test_times_as_bare_numbers(form, cells, expected):
    layout = columns("trips", depart={"format": form}, arrive={"format": form}) | {"turn_hour": 4, "missing": [995]}
    trips = read({"trips": f"person_id,day,purpose,depart,arrive\n1,2,W,{cells}"}, layout).tables["trips"]
    assert trips.select("depart", "arrive", "exact", "turn_minute").row(0) == (*expected, 240)


def test_times_split_over_columns():
    layout = columns(
        "trips", depart={"date": "d", "hour": "h", "minute": "m", "missing": [-1]}, arrive={"date": "d2", "column": "t"}
    )
    text = "person_id,purpose,d,h,m,d2,t\n1,W,2024-03-14,23,50,2024-03-15,0:20\n2,W,2024-03-14,-1,0,2024-03-14,9:00"
    assert read({"trips": text}, layout).tables["trips"].select("date", "depart", "arrive").rows() == [
        (date(2024, 3, 14), 1430, 1460),
        (date(2024, 3, 14), None, 540),
    ]
    assert faults({"trips": text.replace(",50,", ",61,")}, layout)[0].column == "m"


def test_keys_codes_cases_bands_and_missing_codes():
    layout = {"missing": [99]} | columns(
        "persons",
        person_id=["hh", "no"],
        job={"codes": {1: "employed", 99: "none"}, "cases": [{"when": {"years": [12]}, "then": "child"}]},
        age={"column": "years", "bands": {"adult": 18, "minor": 0}},
    )
    text = "hh,no,job,years\n01,1,1.0,18\n01,2,7,12\n99,1,99,99"
    batch = read({"persons": text}, layout)
    assert batch.tables["persons"].rows() == [
        ("01-1", "employed", "adult"),
        ("01-2", "child", "minor"),
        ("99-1", "none", None),
    ]
    assert notes(batch) == {"missing_codes": 1}
    assert [fault.column for fault in faults({"persons": text + "\n5,1,7,-3"}, layout)] == ["job", "years"]
    assert "same id" in faults({"persons": "hh,no,job,years\n1-2,3,1,20\n1,2-3,1,20"}, layout)[0].message


def test_filtering_a_household_drops_its_persons_and_their_records():
    layout = {"tables": {"households": {"filters": [{"column": "cars", "drop": [0]}]}}}
    batch = read({"days": "person_id,day\na,bad\nc,1", "persons": PERSONS, "households": HOUSEHOLDS}, layout)
    assert batch.tables["persons"]["person_id"].to_list() == batch.tables["days"]["person_id"].to_list() == ["c"]
    assert notes(batch) == {"rows_filtered": 4}


def test_households_give_their_attributes_to_their_members():
    batch = read({"persons": PERSONS + "\nd,9,5", "households": HOUSEHOLDS + "\n3,1,30"})
    assert batch.tables["persons"].select("person_id", "weight", "cars", "household_weight").rows() == [
        ("a", 2, "0", "10"),
        ("b", 3, "0", "10"),
        ("c", 4, "3", "20"),
        ("d", 5, None, None),
    ]
    assert notes(batch) == {"household_not_sent": 1, "household_without_persons": 1}


def test_households_sent_later_join_stored_persons_without_overwriting_them():
    stored = read({"persons": PERSONS}).tables
    later = read({"households": "household_id,cars\n1,0\n2,3"}, stored=stored).tables["persons"]
    assert later.rows() == [("a", "1", "0"), ("b", "1", "0"), ("c", "2", "3")]
    assert [fault.column for fault in faults({"households": HOUSEHOLDS}, stored=stored)] == ["weight"]


def test_a_batch_does_not_blank_cells_that_it_says_nothing_of():
    stored = read({"persons": PERSONS, "households": HOUSEHOLDS}).tables
    persons = read({"persons": PERSONS, "households": "household_id,cars\n1,"}, stored=stored).tables["persons"]
    assert persons["cars"].to_list() == [None, None, "3"]


def test_persons_sent_without_the_layouts_households_are_counted():
    assert notes(read({"persons": "hhno,pno\n1,1"}, "daysim")) == {"household_not_sent": 1}
