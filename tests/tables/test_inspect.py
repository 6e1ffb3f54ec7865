import json

from dayloom.tables.inspect import inspect_files
from tests.tables.reading import uploads, zipped

DIARY = """HH_ID,PerNo,TravelDay,DepTime,ArrTime,TripPurpose,Mode
1,1,1,800,830,2,bus
1,1,1,1700,1745,1,bus
2,1,1,1000,1015,2,walk
"""


def test_a_draft_with_its_blanks_filled_reads_the_file():
    files = uploads({"export": DIARY})
    first = inspect_files(files)
    [file] = first.files
    assert (first.kind, first.preset, file.table, file.rows) == ("diary", None, "trips", 3)
    assert [(column.codes, column.used_as) for column in file.columns[-2:]] == [
        ({"2": 2, "1": 1}, ["purpose"]),
        ({"bus": 2, "walk": 1}, []),
    ]
    assert {fault.column for fault in first.faults} == {"TripPurpose"}
    assert any("codes of purpose" in step for step in first.to_do)

    filled = json.dumps(first.layout).replace('"1": "?"', '"1": "H"').replace('"2": "?"', '"2": "W"')
    second = inspect_files(files, layout=filled)
    assert (second.faults, second.tables, second.quality.observed) == ([], {"trips": 3}, 2)


def test_native_tables_need_no_layout_and_options_are_added():
    files = uploads({"features": "person_id,date,mood\n1,03/04/2024,2"})
    doubtful = inspect_files(files)
    assert (doubtful.kind, doubtful.layout, doubtful.quality) == ("sensor", None, None)
    assert "`date_order`" in doubtful.faults[0].message
    assert inspect_files(files, layout={"date_order": "dmy"}).tables == {"features": 1}


def test_a_preset_is_found_by_its_columns_under_any_file_name():
    report = inspect_files(uploads({"spring[1]": "Id,ActivityHour,StepTotal\n1,4/12/2016 1:00:00 AM,160"}))
    assert (report.preset, report.faults, report.tables) == ("fitabase", [], {"movement": 1})


def test_per_person_files_are_shown_together():
    members = {f"trips/{person}.csv": "day,depart,arrive,purpose\n1,8:00,9:00,W" for person in "abc"}
    report = inspect_files(uploads({"survey": zipped(members)}))
    assert [(file.file_count, file.rows) for file in report.files] == [(3, 3)]
    assert (report.layout, report.quality.observed) == (None, 3)


def test_files_that_cannot_be_read_are_reported_beside_the_rest():
    report = inspect_files(uploads({"persons": "person_id\n1", "trips": b"", "recipes": "dish,salt\nsoup,2"}))
    assert [(file.file, file.table) for file in report.files] == [("persons.csv", "persons"), ("recipes.csv", None)]
    assert [fault.file for fault in report.faults] == ["recipes.csv", "trips.csv"]
