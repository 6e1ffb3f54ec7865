"""Diaries from the text of files, for rules that run from reading to chains."""

from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.merge import merge_batch
from tests.tables.reading import read


def stamped(table, *rows):
    """'05 08:00, 05 08:30, W' is a record of person a on 5 March 2024."""
    header = "depart,arrive,purpose" if table == "trips" else "start,end,activity"
    lines = ("a,2024-03-{},2024-03-{},{}".format(*row.split(", ")) for row in rows)
    return {table: "\n".join([f"person_id,{header}", *lines])}


def stored_after(*batches):
    """Each batch is its files' text by table, and may have a `mode`."""
    stored = {}
    for files in map(dict, batches):
        mode = files.pop("mode", "merge")
        stored = merge_batch(stored, read(files, stored=stored).tables, mode=mode, settings=DiarySettings())
    return stored


def uploaded(*batches):
    return build_diary(stored_after(*batches), DiarySettings())


def first_date(diary):
    return diary.days["date"][0].day
