from datetime import date, datetime

import pytest

from dayloom.native import SCHEMAS, replace_by_key
from tests.tables.reading import faults, notes, read

EVENING, MORNING = datetime(2024, 3, 14, 23), datetime(2024, 3, 15, 7)


@pytest.mark.parametrize(
    ("table", "header", "cells", "native", "expected"),
    [
        ("movement", "time,x,y,z", f"{EVENING},0.1,-9.8,0", "movement", {"time": EVENING, "y": -9.8, "steps": None}),
        ("sleep", "start,end", f"{EVENING},{MORNING}", "sleep", {"start": EVENING, "end": MORNING, "utc": False}),
        ("sleep", "time,asleep,log", f"{EVENING},yes,01", "sleep_minutes", {"asleep": True, "log": "01"}),
        ("screen", "time,event", f"{EVENING},Unlocked", "screen", {"time": EVENING, "event": "unlock"}),
        ("screen", "start,end", f"{EVENING},{MORNING}", "screen_episodes", {"start": EVENING, "end": MORNING}),
    ],
)
def test_each_form_goes_to_its_native_table(table, header, cells, native, expected):
    tables = read({table: f"person_id,{header}\n1,{cells}"}, kind="sensor").tables
    assert list(tables) == [native]
    assert SCHEMAS[native].items() <= tables[native].schema.items()
    assert expected.items() <= tables[native].row(0, named=True).items()


def test_an_episode_may_give_its_length():
    layout = {"tables": {"sleep": {"columns": {"end": {"column": "in_bed", "format": "duration"}}}}}
    assert (
        read({"sleep": f"person_id,start,in_bed\n1,{EVENING},480"}, layout, kind="sensor").tables["sleep"]["end"][0]
        == MORNING
    )


def test_clock_times_beside_one_date_run_across_midnight():
    layout = {"tables": {"sleep": {"columns": {name: {"column": name, "date": "date"} for name in ("start", "end")}}}}
    text = "person_id,date,start,end\n1,2024-03-14,23:00,07:00\n1,2024-03-{},07:00"
    for second in ("16,00:30", "15,24:30"):
        nights = read({"sleep": text.format(second)}, layout, kind="sensor").tables["sleep"].select("start", "end")
        assert nights.rows() == [(EVENING, MORNING), (datetime(2024, 3, 16, 0, 30), datetime(2024, 3, 16, 7))]
    [fault] = faults({"sleep": text.format("15,00:30")}, layout, kind="sensor")
    assert (fault.row, "24:30" in fault.message) == (3, True)


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [("Unnamed: 0", "201", False), ("...1", "123", False), ("X", "124", False), ("X", "142", True), ("y", "123", True)],
)
def test_saved_row_numbers_are_no_feature(name, values, kept):
    rows = [f"{value},a,2024-03-1{day},5" for day, value in enumerate(values)]
    table = read({"features": "\n".join([f"{name},person_id,date,mood", *rows])}, kind="sensor").tables["features"]
    assert set(table.columns) - {"person_id", "date", "mood"} == ({name.lower()} if kept else set())


def test_a_date_may_be_its_midnight_in_unix_time_but_no_other_instant():
    text = "person_id,date,mood\na,{},5"
    assert (
        str(read({"features": text.format(1704067200000)}, kind="sensor").tables["features"]["date"][0]) == "2024-01-01"
    )
    assert "not a date" in faults({"features": text.format(1704085200000)}, kind="sensor")[0].message


def test_blank_records_are_counted_and_repeats_are_kept():
    batch = read({"movement": f"person_id,time,steps\n1,{EVENING},5\n1,{EVENING},5\n1,,5\n1,{MORNING},"}, kind="sensor")
    assert batch.tables["movement"]["steps"].to_list() == [5, 5]
    assert notes(batch) == {"blank_records": 2}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"movement": f"person_id,time,x,y\n1,{EVENING},1,1"}, "z is missing"),
        ({"movement": f"person_id,time,steps\n1,{EVENING},-5"}, "at least 0"),
        ({"screen": "person_id,time,event\n1,08:00,on"}, "has no date"),
        ({"sleep": f"person_id,start,end\n1,{EVENING}Z,{MORNING}"}, "time zone"),
        ({"features": "person_id,date,mood\n1,2024-03-14,1\n1,2024-03-15,#DIV/0!\n1,2024-03-16,2"}, "not a number"),
        ({"features": "person_id,date,bedtime\n1,2024-03-14,23:75"}, "not a number"),
        ({"features": "person_id,date,mood\n1,,1"}, "blank"),
        ({"features": "person_id,date,mood\n1,2024-03-14,good"}, "no column of numbers"),
    ],
)
def test_a_fault_names_its_cause(files, cause):
    [fault] = faults(files, kind="sensor")
    assert cause in fault.message


def test_columns_of_numbers_are_features_and_columns_of_words_are_noted():
    batch = read({"features": "person_id,date,weekday,Heart Rate,badge\n1,2024-03-14,4,61.5,gold"}, kind="sensor")
    assert batch.tables["features"].to_dicts() == [{"person_id": "1", "date": date(2024, 3, 14), "heart_rate": 61.5}]
    assert notes(batch) == {"columns_ignored": 2}


def test_sleep_features_may_be_written_as_clock_times():
    rows = "1,2024-03-14,23:30,2024-03-15 07:15:00,7:30\n1,2024-03-15,12:30 AM,8.5,NA"
    batch = read({"features": f"person_id,date,bedtime,wake_time,sleep_hours\n{rows}"}, kind="sensor")
    assert batch.tables["features"].drop("person_id", "date").rows() == [(23.5, 7.25, 7.5), (0.5, 8.5, None)]


def test_a_shifted_feature_split_over_batches_comes_out_as_if_sent_in_one():
    entries = {"wake_time": {"divide_by": 60, "add": 24, "shift_days": -1}, "night": {"zero_beside": "bedtime"}}
    layout = {"tables": {"features": {"columns": entries}}}
    rows = ["1,2024-03-14,23,420,", "1,2024-03-15,25,450,3"]
    for order in (rows, rows[::-1]):
        stored = {}
        for row in order:
            sent = read(
                {"features": f"person_id,date,bedtime,wake_time,night\n{row}"}, layout, kind="sensor", stored=stored
            )
            stored = {
                "features": replace_by_key(stored.get("features"), sent.tables["features"], ["person_id", "date"])
            }
        features = stored["features"].sort("date").select("bedtime", "wake_time", "night")
        assert features.rows() == [(None, 31, None), (23, 31.5, 0), (25, None, 3)]
