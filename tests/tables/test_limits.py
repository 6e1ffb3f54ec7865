import gzip
import io
import tracemalloc
import zipfile

import polars as pl
import pytest

from dayloom.errors import TooLargeError
from tests.tables.reading import faults, parquet, read, workbook, zipped

BULK = b"person_id\n" + b"1\n" * 10_000_000


def workbook_with(cells, shared=""):
    source = zipfile.ZipFile(io.BytesIO(workbook(Sheet=[["person_id"]])))
    parts = {name: source.read(name) for name in source.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    return zipped(parts | {"xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>"})


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(BULK, 1),
        lambda: gzip.compress(BULK, 1) + gzip.compress(b"1\n"),
        lambda: zipped({"persons.csv": BULK}),
        lambda: zipped({"persons.csv.gz": gzip.compress(BULK, 1)}),
        lambda: workbook_with('<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'),
        lambda: workbook_with("<row>" + "<c><v>1</v></c>" * 5000 + "</row>" + "<row><c><v>1</v></c></row>" * 5000),
        lambda: workbook_with('<row><c t="s"><v>0</v></c></row>' * 1000, "x" * 30_000),
        lambda: parquet(pl.select(person_id=pl.repeat("x" * 30_000, 1000))),
    ],
    ids=["gzip", "false size", "zip", "nested", "far cell", "unnumbered cells", "shared text", "parquet text"],
)
def test_a_small_file_that_unpacks_to_too_much_is_refused_unkept(make):
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="limit of"):
            read({"persons": data}, unpacked_bytes=15_000_000)
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", [{"rows": 3}, {"columns": 2}, {"cells": 9}])
@pytest.mark.parametrize("form", ["csv", "json", "parquet", "xlsx"])
def test_limits_hold_exactly_in_every_format(form, limit):
    def persons(rows, columns):
        frame = pl.DataFrame({name: range(rows) for name in ["person_id", "a", "b"][:columns]})
        sheet = [frame.columns, *frame.rows()]
        write = {"csv": frame.write_csv, "json": frame.write_json, "parquet": lambda: parquet(frame)}
        return {"persons": write.get(form, lambda: workbook(Sheet=sheet))()}

    assert read(persons(3, 2), **limit).tables["persons"].shape == (3, 2)
    with pytest.raises(TooLargeError, match=next(iter(limit))):
        read(persons(4, 3), **limit)


def test_limits_cover_the_whole_batch():
    files = {"persons-a": "person_id\n1\n2", "persons-b": "person_id\n3\n4"}
    for limit in ({"rows": 3}, {"files": 1}):
        with pytest.raises(TooLargeError, match="persons-b"):
            read(files, **limit)


def test_archives_nest_only_so_far():
    data = b"person_id\n1"
    for _ in range(6):
        data = gzip.compress(data)
    assert "nested too deeply" in faults({"persons": data})[0].message


def test_narrow_files_cannot_add_up_to_too_wide_a_table():
    members = {f"persons/{number}.csv": f"person_id,extra{number}\n{number},a" for number in range(10)}
    with pytest.raises(TooLargeError, match="The table persons"):
        read({"all": zipped(members)}, cells=50)
