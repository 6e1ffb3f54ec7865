"""Which table each uploaded file holds."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from dayloom.errors import Fault
from dayloom.native import Kind
from dayloom.schema import column_name
from dayloom.tables.fields import FIELDS
from dayloom.tables.layout import Layout, Table
from dayloom.tables.limits import Budget
from dayloom.tables.log import Log
from dayloom.tables.sheet import Sheet, header_score
from dayloom.tables.source import Source
from dayloom.tables.spelling import loose, quoted
from dayloom.tables.uploads import File, Upload, read_sheets, stem, unpack

_ANONYMOUS_PARTS = ("", "file", "files", "upload")


def known_names(layout: Layout) -> set[str]:
    """The column names by which a header row is recognised."""
    specs = [(field, spec) for table in layout.tables.values() for field, spec in table.columns.items()]
    listed = (name for field, spec in specs for name in (*spec.names(field), *spec.companions))
    return {loose(name) for name in (*listed, *(name for fields in FIELDS.values() for name in fields.all))}


def file_names(file: File) -> list[str]:
    """The names that may say what a file holds, the most telling first."""
    part = stem(file.path) if file.part.lower() in _ANONYMOUS_PARTS and not file.member else stem(file.part)
    return [stem(file.member.name), *reversed(file.member.parts[:-1]), part] if file.member else [part]


def sheet_names(file: File, sheet: Sheet, *, several: bool) -> list[str]:
    """A sheet's title says more than its file's name only where the file has several."""
    titles = [sheet.title] if sheet.title else []
    return [*titles, *file_names(file)] if several else [*file_names(file), *titles]


def table_named(name: str, layout: Layout) -> str | None:
    """By the table's own name, then the layout's patterns, then a word, as in `trips-2024` or `trip`."""
    tables = {**FIELDS, **layout.tables}
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    for found in (
        [table for table in tables if loose(table) == loose(name)],
        [table for table, spec in layout.tables.items() if _matches(name, spec.files)][:1],
        [table for table in tables if table in words],
        [table for table in tables if table.removesuffix("s") in words],
    ):
        if found:
            return found[0] if len(found) == 1 else None
    return None


def is_ignored(name: str, layout: Layout) -> bool:
    return name not in {**FIELDS, **layout.tables} and _matches(name, layout.ignore_files)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def open_sheets(
    uploads: Sequence[Upload], layout: Layout, known: set[str], budget: Budget, log: Log
) -> list[tuple[File, list[Sheet]]]:
    files = []
    for upload in uploads:
        with log.collecting():
            files += unpack(upload, budget)
    opened = []
    while files and not log.full:
        file = files.pop(0)
        if file.is_document or is_ignored(file_names(file)[0], layout):
            log.note("files_ignored", 1, {"file": file.path})
            continue
        with log.collecting():
            opened.append((replace(file, data=b""), read_sheets(file, known, budget)))
    return opened


def route(opened: Sequence[tuple[File, list[Sheet]]], kind: Kind, layout: Layout, log: Log) -> list[Source]:
    """The sheets as sources, in the order in which their tables are read."""
    known = known_names(layout)
    groups: dict[tuple[object, ...], dict[int, Sheet]] = defaultdict(dict)
    owners: dict[str, dict[int, str]] = defaultdict(dict)
    for file, sheets in opened:
        for sheet in sheets:
            several = len(sheets) > 1
            label = f"{sheet.file}[{sheet.title}]" if several else sheet.file
            if several and _is_aside(sheet, layout, known):
                log.note("files_ignored", 1, {"file": label})
                continue
            if table := _table_for(sheet_names(file, sheet, several=several), label, kind, layout, log):
                groups[table, sheet.separator, *map(column_name, sheet.header)][len(log.files)] = replace(
                    sheet, file=label
                )
                if owner := _owner(file, layout):
                    owners[table][len(log.files)] = owner
                log.files.append(label)
    sources = [Source(str(key[0]), layout, sheets, owners[str(key[0])]) for key, sheets in groups.items()]
    return sorted(sources, key=lambda source: list(FIELDS).index(source.into))


def _is_aside(sheet: Sheet, layout: Layout, known: set[str]) -> bool:
    """Whether one of a workbook's sheets is notes or the like, with neither a table's name nor its columns."""
    title = sheet.title or ""
    return is_ignored(title, layout) or not (header_score(sheet.header, known)[0] or table_named(title, layout))


def _table_for(names: list[str], file: str, kind: Kind, layout: Layout, log: Log) -> str | None:
    kinds = {name: FIELDS[layout.tables.get(name, Table()).into or name].kind for name in {**FIELDS, **layout.tables}}
    usable = [name for name in kinds if kinds[name] in (None, kind)]
    table = next(filter(None, (table_named(name, layout) for name in names)), None)
    if table in usable:
        return table
    if table is None:
        cause = f"{quoted(names[0])} is not the name of a table. Name it after one of {', '.join(usable)}"
        message = f"{cause}, or list it under `files` or `ignore_files` in a layout."
    else:
        message = f"The table {table} belongs in a {kinds[table]} dataset. A {kind} dataset takes {', '.join(usable)}."
    log.fault(Fault(file=file, message=message))
    return None


def _owner(file: File, layout: Layout) -> str | None:
    """The person that a member's path names, as in `trips/007.csv` and `007/trips.csv`."""
    names = file_names(file)[:-1][:2]
    return next((name for name in names if table_named(name, layout) is None), None)
