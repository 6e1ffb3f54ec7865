import pytest

from dayloom.errors import MAX_FAULTS
from tests.tables.reading import faults, read, zipped

HOME = "H" * 38


def test_faults_come_together_by_file_row_and_column():
    found = faults(
        {
            "trips": "Title\nPerson ID,Day,Depart,Arrive,Purpose\n1,1,8:00,9:00,gym\n\n"
            "1,one,8:00,late,W\n,1,8:00,9:00,W",
            "chains": f"person_id,day,chain\n1,1,HHH\n1,2,{'Z' * 38}\n1,0,{HOME}",
            "persons": '[{"person_id": "1", "weight": 2}, {"person_id": "2", "weight": -1}]',
            "days": "person_id,complete\n1,true",
            "tours": "a,b\n1,2",
        }
    )
    assert {(fault.file, fault.row, fault.column) for fault in found} == {
        ("trips.csv", 3, "Purpose"),
        ("trips.csv", 5, "Day"),
        ("trips.csv", 5, "Arrive"),
        ("trips.csv", 6, "Person ID"),
        ("chains.csv", 2, "chain"),
        ("chains.csv", 3, "chain"),
        ("chains.csv", 4, "day"),
        ("persons.csv", 2, "weight"),
        ("days.csv", None, "day"),
        ("tours.csv", None, None),
    }


def test_one_common_fault_does_not_hide_a_rare_one():
    rows = ["1,1,8:00,9:00,gym"] * 500 + ["1,1,8:00,9:00,pool"]
    found = faults({"trips": "\n".join(["person_id,day,depart,arrive,purpose", *rows])})
    assert found[-1].row == 502
    assert "'pool'" in found[-1].message


def test_faults_are_capped():
    members = {f"persons/{number}.csv": f"person_id,extra{number},weight\n{number},a,heavy" for number in range(70)}
    assert len(faults({"all": zipped(members)})) == MAX_FAULTS


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"movement": "person_id,time,steps\n1,2024-03-14 08:00,5"}, "belongs in a sensor dataset"),
        ({"trips": "person_id,day,depart,arrive,purpose\n1,,8:00,9:00,W"}, "has no day"),
        ({"trips": "person_id,weekday,depart,arrive,purpose\n1,1,8:00,9:00,W\n1,2,7:00,7:30,W"}, "has no day"),
        ({"trips": "person_id,DayNo,depart,arrive,purpose\n1,1,8:00,9:00,W\n1,2,7:00,7:30,W"}, "has no day"),
        ({"trips": "person_id,depart,arrive,purpose\n1,2024-03-14 8:00,9:00,W"}, "has a date and the other has none"),
        ({"trips": "person_id,depart,arrive,purpose\n1,2024-03-14,,W\n1,2024-03-15,,H"}, "no time of day"),
        ({"persons": "person_id,age,Age\n1,2,3"}, "more than one column"),
        ({"persons": "person_id,weight\n1,2\nTotal,2"}, "total or a footnote"),
        ({"persons": "person_id,weight\n1,2\nSource: our survey"}, "total or a footnote"),
        ({"persons": "person_id,weight\n1,inf"}, "not a number"),
        ({"days": "person_id,day\n1,1.5"}, "whole number"),
        ({"days": "person_id,day,weekday\n1,1,0"}, "1 (Monday) to 7"),
        ({"households": "household_id,cars\n1,2"}, "Nobody belongs"),
    ],
)
def test_a_fault_names_its_cause(files, cause):
    [fault] = faults(files)
    assert cause in fault.message


@pytest.mark.parametrize(
    ("table", "kind", "header", "row", "other"),
    [
        ("persons", "diary", "person_id,age", "1,30", "1,31"),
        ("chains", "diary", "person_id,day,chain", f"1,1,{HOME}", f"1,1,{'W' * 38}"),
        ("days", "diary", "person_id,date,trip_count", "1,2024-03-14,2", "1,2024-03-14,"),
        ("features", "sensor", "person_id,date,mood", "1,2024-03-14,2", "1,2024-03-14,3"),
    ],
)
def test_a_key_may_repeat_only_with_the_same_row(table, kind, header, row, other):
    first = {f"{table}-a": f"{header}\n{row}"}
    assert read(first | {f"{table}-b": f"{header}\n{row}"}, kind=kind).tables[table].height == 1
    [fault] = faults(first | {f"{table}-b": f"{header}\n{row}\n{other}"}, kind=kind)
    assert (fault.file, fault.row, fault.column) == (f"{table}-b.csv", 3, header.split(",")[-1])
    assert f"row 2 of {table}-a.csv" in fault.message


def test_files_that_a_preset_reads_are_told_its_name():
    files = {"trips": "hhno,pno,day,deptm,arrtm,dpurp\n1,1,1,480,510,1"}
    assert "`--layout daysim`" in faults(files)[0].message
    assert "preset" not in faults({"trips": "who,when\n1,2"})[0].message
