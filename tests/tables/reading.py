"""Short ways to make files and read them."""

import io
import zipfile

import openpyxl
import pytest

from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.merge import merge_batch
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from dayloom.tables.batch import ReadLimits, Upload, read_batch
from dayloom.tables.layout import resolve_layout


def uploads(files):
    """From names with their text or bytes, or from paths."""
    if not isinstance(files, dict):
        return [Upload(path.name.split(".")[0], path.name, path.read_bytes()) for path in files]
    return [
        Upload(name, f"{name}.csv", data.encode() if isinstance(data, str) else data) for name, data in files.items()
    ]


def read(files, layout=None, /, *, kind="diary", stored=None, **limits):
    return read_batch(
        uploads(files),
        kind=kind,
        grid=Grid(),
        layout=resolve_layout(layout),
        limits=ReadLimits(**limits),
        stored=stored,
    )


def faults(files, layout=None, **options):
    with pytest.raises(InvalidInputError) as caught:
        read(files, layout, **options)
    return caught.value.faults


def notes(batch):
    return {note.code: note.count for note in batch.notes}


def diary_of(*batches):
    tables = {}
    for batch in batches:
        tables = merge_batch(tables, batch.tables, mode="merge", settings=DiarySettings())
    return build_diary(tables, DiarySettings())


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()
