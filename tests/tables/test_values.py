from datetime import date, datetime

import pytest

from tests.tables.reading import faults, notes, read


def days(column, *cells, separator="|"):
    rows = [("person_id", "day", column), *((str(person), "1", cell) for person, cell in enumerate(cells))]
    return {"days": "\n".join(map(separator.join, rows))}


def trip(depart, arrive=None):
    return {"trips": f"person_id|day|depart|arrive|purpose\n1|1|{depart}|{depart if arrive is None else arrive}|W"}


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-03-14",
            "2024/3/14",
            "20240314",
            "14/03/2024",
            "3/14/2024",
            "3/14/24",
            "14/03/24",
            "14.03.2024",
            "45365",
        ),
        *(
            "14-Mar-24",
            "14 March 2024",
            "Thu, March 14th, 2024",
            "14MAR2024",
            "2024-03-14T00:00:00",
            "3/14/2024 12:00 AM",
        ),
    ],
)
def test_dates(text):
    assert read(days("date", text)).tables["days"].select("date", "weekday").row(0) == (date(2024, 3, 14), 4)


@pytest.mark.parametrize(
    ("cells", "layout", "first"),
    [
        (["03/04/2024"], {"date_order": "dmy"}, date(2024, 4, 3)),
        (["03/04/2024"], {"date_order": "mdy"}, date(2024, 3, 4)),
        (["03/04/2024", "03/14/2024"], None, date(2024, 3, 4)),
        (["03.04.2024"], None, date(2024, 4, 3)),
        (["04/04/2024"], None, date(2024, 4, 4)),
        (["2024-03-04"], {"date_order": "dmy"}, date(2024, 3, 4)),
    ],
)
def test_what_settles_the_order_of_a_date(cells, layout, first):
    assert read(days("date", *cells), layout).tables["days"]["date"][0] == first


@pytest.mark.parametrize(
    ("cells", "layout", "cause"),
    [
        (["03/04/2024", "2024-03-14"], None, "`date_order`"),
        (["24/03/04", "24/03/05"], None, "dmy or ymd"),
        (["14/03/2024", "03/14/2024"], None, "one way"),
        (["14/03/2024"], {"date_order": "mdy"}, "`date_order`"),
        (["2024-02-30"], None, "not a date"),
        (["08:10"], None, "not a date"),
    ],
)
def test_a_doubtful_date_is_never_guessed(cells, layout, cause):
    [fault] = faults(days("date", *cells), layout)
    assert cause in fault.message
    assert (fault.row, fault.column) == (2, "date")


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("08:10", 490),
        ("8:10:30", 490.5),
        ("8h10", 490),
        ("8:10 pm", 1210),
        ("12:10 A.M.", 10),
        ("12 PM", 720),
        ("25:10", 1510),
    ],
)
def test_clock_times(text, minutes):
    assert read(trip(text)).tables["trips"].select("depart", "exact").row(0) == (minutes, False)


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-14 08:10",
        "2024-03-14T08:10:00.000",
        "14/03/2024 8:10\u202fAM",
        "2024-03-14T08:10-07:00",
        "45365.340277778",
    ],
)
def test_timestamps_in_a_diary_go_by_their_own_clock(text):
    trips = read(trip(text, "2024-03-15 00:30")).tables["trips"]
    assert trips.select("date", "depart", "arrive", "exact").row(0) == (date(2024, 3, 14), 490, 1470, True)


@pytest.mark.parametrize("text", ["2024-03-14T02:10:00Z", "1710382200"])
def test_a_diary_in_utc_needs_its_zone(text):
    assert "`time_zone`" in faults(trip(text))[0].message
    trips = read(trip(text), {"time_zone": "America/New_York"}).tables["trips"]
    assert trips.select("date", "depart").row(0) == (date(2024, 3, 13), 22 * 60 + 10)


def test_utc_among_local_times_is_not_read_as_local():
    def trips(*times):
        return {"trips": "person_id,depart,arrive,purpose\n" + "".join(f"1,{time},{time},W\n" for time in times)}

    mixed = trips("2024-03-04T08:00-05:00", "2024-03-04T22:00Z")
    assert faults(mixed)[0].row == 3
    assert read(mixed, {"time_zone": "America/New_York"}).tables["trips"]["depart"].to_list() == [8 * 60, 17 * 60]
    london = trips("2024-03-30T08:00+00:00", "2024-03-31T08:00+01:00")
    assert read(london).tables["trips"]["depart"].to_list() == [8 * 60, 8 * 60]


@pytest.mark.parametrize("text", ["810", "8.10", "08:70", "13:00 PM", "soon", "T", "2024-03-14 08:10 EST"])
def test_what_is_not_a_time(text):
    assert [fault.column for fault in faults(trip(text, ""))] == ["depart"]


def test_blank_times_and_purposes_are_passed_on():
    text = "person_id,depart,arrive,purpose\n1,,2024-03-14 08:10,W\n2,2024-03-14 08:10,NA,\n"
    assert read({"trips": text}).tables["trips"].select("date", "depart", "arrive", "purpose").rows() == [
        (date(2024, 3, 14), None, 490, "W"),
        (date(2024, 3, 14), 490, None, None),
    ]


@pytest.mark.parametrize(
    ("text", "hour", "utc", "offset"),
    [
        ("2024-03-14 08:10", 8, False, None),
        ("2024-03-14T08:10:00+02:00", 6, True, 120),
        *((str(1710403800 * 1000**power), 8, True, None) for power in range(4)),
    ],
)
def test_sensor_times(text, hour, utc, offset):
    movement = read({"movement": f"person_id,time,steps\n1,{text},5"}, kind="sensor").tables["movement"]
    assert movement.select("time", "utc", "offset_minutes").row(0) == (datetime(2024, 3, 14, hour, 10), utc, offset)


@pytest.mark.parametrize(
    ("cells", "layout", "first"),
    [
        *(([text], None, 1234.5) for text in ("1,234.5", "1.234,5", "1\u00a0234,5", "1'234.5", "1.2345e3", "1234,5")),
        (["1,234", "2,5"], None, 1.234),
        (["1.234", "2,5"], None, 1234),
        (["1.234", "2.5"], None, 1.234),
        (["1,234"], {"decimal_mark": "."}, 1234),
        (["1.234"], {"decimal_mark": ","}, 1234),
    ],
)
def test_numbers(cells, layout, first):
    assert read(days("weight", *cells, separator=";"), layout).tables["days"]["weight"][0] == first


@pytest.mark.parametrize("cells", [["1,234"], ["1.234"], ["1,234", "2,5", "2.5"]])
def test_a_doubtful_number_is_never_guessed(cells):
    [fault] = faults(days("weight", *cells, separator=";"))
    assert "`decimal_mark`" in fault.message


def test_a_typed_number_is_not_read_by_the_decimal_mark():
    batch = read({"persons": b'[{"person_id": 1, "weight": 1.234}]'}, {"decimal_mark": ","})
    assert batch.tables["persons"]["weight"][0] == 1.234


@pytest.mark.parametrize(
    "ids", [["007", "7", "7.0", "7.10", "7.1"], ["NA", "null", "995"], ["12345678901234567890123", "1e5"]]
)
def test_ids_stay_as_written(ids):
    persons = read({"persons": "\n".join(["person_id", *ids])}, {"missing": [995]}).tables["persons"]
    assert persons["person_id"].to_list() == ids


def test_ids_that_were_all_written_as_floats_match_the_other_tables():
    assert read({"persons": "person_id\n7.0\n80.0"}).tables["persons"]["person_id"].to_list() == ["7", "80"]


@pytest.mark.parametrize(
    "data", ["person_id\n2.20001E+11", 'person_id\n"17,100"', '[{"person_id": 1.2345678901234568e18}]']
)
def test_ids_that_a_spreadsheet_changed_are_refused(data):
    assert "formatted as text" in faults({"persons": data})[0].message


def test_labels_that_differ_in_case_are_one():
    first = read({"persons": "person_id,gender\n1,woman\n2,WOMAN\n3,woman\n4,Man"})
    assert first.tables["persons"]["gender"].to_list() == ["woman", "woman", "woman", "Man"]
    assert notes(first) == {"label_case": 1}
    later = read({"persons": "person_id,gender\n5,MAN"}, stored=first.tables)
    assert later.tables["persons"]["gender"].to_list() == ["Man"]


def test_activities_and_chains_in_any_case():
    tables = read(
        {
            "chains": f"person_id,day,weekday,chain\n1,1,Tue, {'h' * 19} {'W' * 19}",
            "episodes": "person_id,day,start,end,activity\n1,2,8:00,9:00, Mode_Change\n1,2,9:00,9:30,w",
        }
    ).tables
    assert tables["chains"].select("weekday", "chain").row(0) == (2, "H" * 19 + "W" * 19)
    assert tables["episodes"]["activity"].to_list() == ["C", "W"]


def test_persons_without_a_household_do_not_share_one():
    persons = read({"persons": "person_id,household_id\nNA,NA\nb,#REF!\nc,07"}).tables["persons"]
    assert persons.rows() == [("NA", None), ("b", None), ("c", "07")]


def test_failed_lookups_do_not_become_one_person():
    found = faults({"days": "person_id,day\n1,1\n#N/A,1\n#N/A,2"})
    assert [(fault.row, fault.column) for fault in found] == [(3, "person_id"), (4, "person_id")]


def test_codes_match_with_a_typographic_minus():
    columns = {"weight": {"missing": [-9]}, "start_activity": {"codes": {"-1": "H"}}}
    table = {"days": "person_id,day,weight,start_activity\n1,1,\u22129,\u22121"}
    rows = read(table, {"tables": {"days": {"columns": columns}}}).tables["days"]
    assert rows.select("weight", "start_activity").row(0) == (None, "H")


def test_attributes_may_be_nested_as_in_a_request_to_impute():
    persons = read({"persons": '[{"person_id": "a", "attributes": {"age": 30}}, {"person_id": "b", "attributes": {}}]'})
    assert persons.tables["persons"].to_dicts() == [{"person_id": "a", "age": "30"}, {"person_id": "b", "age": None}]


@pytest.mark.parametrize(
    ("separator", "weight", "cells", "expected"),
    [
        (";", "1,5", ["35.000", "900", "1.200.000"], ["35000", "900", "1200000"]),
        (";", "1,5", ["35.000", "900"], ["35000", "900"]),
        (";", "1.5", ["35.000", "1.250"], ["35", "1.25"]),
        (",", "1.5", ['"35,000"', "900"], ["35000", "900"]),
        (",", "1.5", ['"1,2"', "3"], ["1,2", "3"]),
        (";", "1", ["1,70", "1,85"], ["1.7", "1.85"]),
        (";", "1", ["1,2", "1,10", "1,1", "3"], ["1,2", "1,10", "1,1", "3"]),
        (",", "1", ["1.10", "1.1"], ["1.10", "1.1"]),
    ],
)
def test_attributes_that_look_like_numbers(separator, weight, cells, expected):
    rows = [("person_id", "weight", "answer"), *((str(person), weight, cell) for person, cell in enumerate(cells))]
    assert read({"persons": "\n".join(map(separator.join, rows))}).tables["persons"]["answer"].to_list() == expected


def test_a_doubtful_attribute_is_never_guessed():
    assert "`decimal_mark`" in faults({"persons": "person_id;income\n1;35.000\n2;900"})[0].message


def test_ids_that_lost_their_zeros_in_one_table_are_refused():
    persons, diary = {"persons": "person_id\n007\n100"}, {"days": "person_id,day\n7,1\n100,1"}
    for [fault] in (faults(persons | diary), faults(diary, stored=read(persons).tables)):
        assert all(word in fault.message for word in ("'007'", "'7'", "leading zeros"))
    homes = {"persons": "person_id,household_id\na,01\nb,10", "households": "household_id,cars\n1,0\n10,2"}
    assert [fault.column for fault in faults(homes)] == ["household_id"]


def test_ids_that_one_table_tells_apart_are_two_people():
    persons = read({"persons": "person_id\n007\n7"}).tables
    assert read({"days": "person_id,day\n7,1"} | trip("08:00"), stored=persons).tables["days"]["person_id"][0] == "7"


@pytest.mark.parametrize("times", [("28800", "61200"), ("28800.5", "61200.5")])
def test_seconds_since_midnight_are_not_spreadsheet_dates(times):
    files = {"trips": "person_id,day,depart,arrive,purpose" + "".join(f"\n1,1,{time},,W" for time in times)}
    assert "`format`" in faults(files)[0].message
    trips = read(files, {"tables": {"trips": {"columns": {"depart": {"format": "seconds"}}}}}).tables["trips"]
    assert trips["depart"].floor().to_list() == [480, 1020]


@pytest.mark.parametrize(
    ("depart", "arrive", "expected"),
    [
        ("1899-12-30 08:00:00", "1899-12-31 01:40:00", (480, 1540)),
        ("1899-12-31T08:00:00Z", "1900-01-01T01:40:00Z", (480, 1540)),
        ("1/0/1900 8:00", "1/1/1900", (480, 1440)),
        ("25:10:00", "1/1/1900 1:40", (1510, 1540)),
        ("1900-01-01 08:00:00", "1900-01-01 08:30:00", (480, 510)),
    ],
)
def test_a_base_date_is_taken_off_a_clock_time(depart, arrive, expected):
    trips = read(trip(depart, arrive)).tables["trips"]
    assert trips.select("date", "exact", "depart", "arrive").row(0) == (None, False, *expected)
