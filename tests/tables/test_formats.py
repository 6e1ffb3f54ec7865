import gzip
from datetime import date, datetime, time, timedelta

import orjson
import polars as pl
import pytest

from dayloom.tables import delimited
from tests.tables.reading import faults, notes, parquet, read, workbook, zipped

CLEAN = "person_id,weight,zone,size,driver\n007,1234.5,Café,1,true\n08,0.25,,2.5,false\n"
HEADER = ["person_id", "weight", "zone", "size", "driver"]
TYPED = [["007", 1234.5, "Café", 1.0, True], ["08", 0.25, None, 2.5, False]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in TYPED]

SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": "person_id;weight;zone;size;driver\n007;1.234,5;Café;1,0;TRUE\n08;0,25;;2,5;FALSE\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("windows-1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "titles": f"Survey of 2024, wave 2; final\n\nExported,today\n{CLEAN}",
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "joined files": CLEAN + CLEAN,
    "headers as words": CLEAN.replace("person_id,weight,zone", " Person ID ,WEIGHT,Zone"),
    "spaces and quotes": 'person_id, weight, zone, size, driver\n"007" , "1,234.5", "Café", 1.0, True\n'
    "08, .25, NA, 2.50, False",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"survey/persons.csv": CLEAN, "survey/README.txt": "About", "__MACOSX/._persons.csv": "\0"}),
    "json": orjson.dumps(RECORDS),
    "json lines": b"\n".join(map(orjson.dumps, RECORDS)),
    "json tables": orjson.dumps({"persons": RECORDS}),
    "parquet": parquet(pl.DataFrame(RECORDS)),
    "xlsx": workbook(Sheet1=[["Persons"], [], HEADER, *TYPED], Notes=[["Collected in spring"]]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(spelling):
    persons = read({"persons": SPELLINGS[spelling]}).tables["persons"]
    assert persons.columns == HEADER
    assert persons.rows() == [("007", 1234.5, "Café", "1", "true"), ("08", 0.25, None, "2.5", "false")]


def test_a_workbook_holds_several_tables_with_typed_times():
    trips = [
        ["person_id", "date", "depart", "arrive", "purpose"],
        [7, date(2024, 3, 4), time(8, 10), timedelta(hours=25, minutes=10), "work"],
        [7, None, datetime(2024, 3, 5, 23, 50), datetime(2024, 3, 6), "home"],
    ]
    tables = read({"survey": workbook(Trips=trips, Persons=[["person_id"], [7]])}).tables
    assert tables["trips"].select("person_id", "date", "depart", "arrive", "exact").rows() == [
        ("7", date(2024, 3, 4), 490, 1510, False),
        ("7", date(2024, 3, 5), 1430, 1440, True),
    ]
    assert tables["persons"]["person_id"].to_list() == ["7"]


def test_parquet_times_keep_their_local_clock():
    frame = pl.DataFrame({"person_id": [7.0], "depart": datetime(2024, 3, 4, 8, 10), "purpose": "W"})
    frame = frame.with_columns(
        pl.col("depart").dt.replace_time_zone("America/New_York"), pl.col("purpose").cast(pl.Categorical)
    )
    trips = read({"trips": parquet(frame.with_columns(arrive="depart"))}).tables["trips"]
    assert trips.select("person_id", "date", "depart").row(0) == ("7", date(2024, 3, 4), 490)


@pytest.mark.parametrize(("part", "path"), [("all", "trips/{}.csv"), ("all", "x/{}/trips.csv"), ("trips", "{}.csv")])
def test_per_person_files_name_their_persons_and_settle_dates_together(part, path):
    header = "date,depart,arrive,purpose\n"
    members = {
        path.format("007"): header + "03/04/2024,8:00,9:00,W",
        path.format("b"): header + "14/04/2024,8:00,9:00,S",
    }
    batch = read({part: zipped(members)})
    assert batch.tables["trips"].select("person_id", "date").rows() == [
        ("007", date(2024, 4, 3)),
        ("b", date(2024, 4, 14)),
    ]
    assert notes(batch) == {"person_from_file": 2}


def test_one_file_in_a_folder_is_not_taken_for_a_person():
    [fault] = faults({"all": zipped({"survey/trips.csv": "day,depart,arrive,purpose\n1,8:00,9:00,W"})})
    assert fault.column == "person_id"


def test_quotes_inside_values_lose_no_row():
    persons = read({"persons": 'person_id,screen\n1,5" phone\n2,none\n3,6" phone\n4,"a ""b"", c"\n'}).tables["persons"]
    assert persons["screen"].to_list() == ['5" phone', "none", '6" phone', 'a "b", c']


def test_blocks_keep_quoted_line_breaks_row_numbers_and_evidence(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 32)
    monkeypatch.setattr("dayloom.tables.source.BLOCK_CELLS", 1)
    rows = [f'{person},03/04/2024,"1,234","two\nlines"\n' for person in range(9)]
    text = "person_id,date,weight,remark\n" + "".join(rows) + '9,14/04/2024,"1,5",\n'
    days = read({"days": text}).tables["days"]
    assert days.select("date", "weight").rows() == [(date(2024, 4, 3), 1.234)] * 9 + [(date(2024, 4, 14), 1.5)]
    assert [fault.row for fault in faults({"days": text + "10,never,1,\n"})] == [12]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n\n", "empty"),
        (b"[]", "empty"),
        (b"person_id,weight\n", "empty"),
        (b'[{"person_id": 1},', "not valid JSON"),
        (b"[1, 2]", "must be an object"),
        (b"\x89PNG\0\0\0\x01", "not a table"),
        (b"\xd0\xcf\x11\xe0", "old xls"),
        (SPELLINGS["gzip"][:-12], "damaged"),
        (SPELLINGS["zip"][:-30], "damaged"),
        (SPELLINGS["parquet"][:-30], "damaged"),
        (zipped({"xl/workbook.xml": "<a"}), "damaged"),
        (b'person_id,zone\n1,"open\n2,b\n', "quote"),
        (b"person_id,zone\n1,Queens, NY\n", "more cells"),
        (b"person_id,zone,\n1,Bronx,\n2,Queens, NY,\n", "more cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    [fault] = faults({"persons": data})
    assert cause in fault.message
    assert fault.file == "persons.csv"
