"""What the columns of some files hold, before any layout is applied."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dayloom.schema import Document, column_name
from dayloom.tables.cells import Cells
from dayloom.tables.layout import Layout
from dayloom.tables.log import Log
from dayloom.tables.routing import sheet_names, table_named
from dayloom.tables.selection import records
from dayloom.tables.sheet import Sheet
from dayloom.tables.source import Source
from dayloom.tables.spelling import tidy
from dayloom.tables.uploads import File

MAX_CODES = 40
_SAMPLE_ROWS = 20_000


class ColumnProfile(Document):
    name: str
    filled: int
    """Cells that are not blank."""
    codes: dict[str, int] | None
    """Each value with its count, most common first, unless there are too many for them to be codes."""
    examples: list[str]
    used_as: list[str] = []
    """The native columns, attributes or features that are read from it."""


@dataclass(frozen=True)
class Header:
    """Sheets with one header that seem to be of one table."""

    names: list[str]
    """What they are called, the most telling name first."""
    patterns: list[str]
    """Names that between them cover every sheet."""
    sheets: list[Sheet]

    def source(self, table: str, layout: Layout) -> Source:
        return Source(table, layout, dict(enumerate(self.sheets)), {})

    def table_named(self, layout: Layout) -> str | None:
        return next(filter(None, (table_named(name, layout) for name in self.names)), None)


@dataclass(frozen=True)
class Profile(Header):
    rows: int
    columns: list[ColumnProfile]
    sample: pl.DataFrame
    """The first rows, with a column for each of `columns`."""


def profile_sheets(opened: Sequence[tuple[File, list[Sheet]]]) -> list[Profile]:
    return [_profile(header) for header in group_sheets(opened)]


def group_sheets(opened: Sequence[tuple[File, list[Sheet]]]) -> list[Header]:
    groups: dict[tuple[object, ...], list[tuple[list[str], Sheet]]] = {}
    for file, sheets in opened:
        for sheet in sheets:
            names = sheet_names(file, sheet, several=len(sheets) > 1)
            if any(map(column_name, sheet.header)):
                key = (table_named(names[0], Layout()), *map(column_name, sheet.header))
                groups.setdefault(key, []).append((names, sheet))
    return [_header(group) for group in groups.values()]


def _header(group: list[tuple[list[str], Sheet]]) -> Header:
    shared = [name for name in group[0][0] if all(name in names for names, _ in group)]
    return Header(group[0][0], shared[:1] or sorted({names[0] for names, _ in group}), [sheet for _, sheet in group])


def _profile(header: Header) -> Profile:
    sheets, log = header.sheets, Log()
    source = Source("persons", Layout(), dict(enumerate(sheets)), {})
    headers = {
        str(position): name.strip().lstrip("^* ")
        for position, name in enumerate(source.first.header)
        if source.find(name)[:1] == [str(position)] and column_name(name)
    }
    columns = [ColumnProfile(name=name, filled=0, codes={}, examples=[]) for name in headers.values()]
    sample, rows = pl.DataFrame(schema=dict.fromkeys(headers.values(), pl.String)), 0
    # A file that cannot be read to its end is reported by the dry run.
    with log.collecting():
        for block in source.blocks():
            frame = records(Cells(source, block, log)).frame
            frame = pl.DataFrame([tidy(frame[position]).alias(name) for position, name in headers.items()])
            sample, rows = sample.vstack(frame.head(max(_SAMPLE_ROWS - rows, 0))), rows + frame.height
            for column, cells in zip(columns, frame, strict=True):
                _count(column, cells.drop_nulls())
    return Profile(header.names, header.patterns, sheets, rows, columns, sample)


def _count(column: ColumnProfile, cells: pl.Series) -> None:
    column.filled += len(cells)
    column.examples = column.examples or cells.head(100).unique(maintain_order=True).head(3).to_list()
    if column.codes is not None:
        counts = dict(column.codes)
        for code, count in cells.alias("code").value_counts().head(MAX_CODES + 1).iter_rows():
            counts[code] = counts.get(code, 0) + count
        ranked = sorted(counts.items(), key=lambda counted: (-counted[1], counted[0]))
        column.codes = dict(ranked) if len(ranked) <= MAX_CODES else None
