"""Reads a batch of uploads into native tables, whole or not at all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from dayloom.errors import Fault, InvalidInputError
from dayloom.grid import Grid
from dayloom.native import SCHEMAS, Kind, Tables, conform
from dayloom.quality import Finding
from dayloom.tables.cells import Cells
from dayloom.tables.checks import header_faults, named_by_files
from dayloom.tables.diary_tables import check_one_day, read_chains, read_days, read_episodes, read_trips
from dayloom.tables.fields import OPEN_TABLES
from dayloom.tables.fitting import preset_advice
from dayloom.tables.households import with_households
from dayloom.tables.keyed import combine, distinct_rows
from dayloom.tables.layout import Layout
from dayloom.tables.limits import Budget, ReadLimits
from dayloom.tables.log import Log
from dayloom.tables.people import read_households, read_ids, read_persons, with_one_spelling
from dayloom.tables.profile import group_sheets
from dayloom.tables.routing import known_names, open_sheets, route
from dayloom.tables.selection import Filters, records
from dayloom.tables.sensor_tables import read_features, read_movement, read_screen, read_sleep
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.source import Source
from dayloom.tables.uploads import Upload
from dayloom.tables.zeros import lost_zeros

__all__ = ["Batch", "ReadLimits", "Upload", "read_batch"]

Pieces = dict[str, list[pl.DataFrame]]


@dataclass(frozen=True)
class Batch:
    tables: dict[str, pl.DataFrame]
    """By the names in `native.SCHEMAS`; only those that were sent."""
    notes: list[Finding]
    """What was left out or read as blank."""


def read_batch(
    uploads: Sequence[Upload],
    *,
    kind: Kind,
    grid: Grid,
    layout: Layout | None,
    limits: ReadLimits,
    stored: Tables | None = None,
) -> Batch:
    """Raises InvalidInputError with the faults of all the files together, or TooLargeError.

    `stored` holds the dataset's tables, if it has any. With them, ids are checked against earlier batches, households
    are joined to earlier persons, and a batch whose files cover different rows does not blank the cells between them.
    """
    layout, log = layout or Layout(), Log()
    opened = open_sheets(uploads, layout, known_names(layout), Budget(limits), log)
    sources = route(opened, kind, layout, log)
    foreign = not layout.tables and (log.faults or any(map(header_faults, sources)))
    advice = preset_advice(group_sheets(opened), kind) if foreign else None
    del opened
    if not sources and not log.faults:
        raise InvalidInputError("The batch holds no table. Send a file for each table, named after it.")
    _check_width(sources, limits)
    pieces: Pieces = defaultdict(list)
    filters = Filters()
    empty = []
    for source in sources:
        with log.collecting():
            if not _read_source(source, grid, filters, pieces, log):
                empty.append(source)
    # One person's file may well be empty, so only a table with no rows at all is a fault.
    filled = {source.into for source in sources if source not in empty}
    for table, file in {source.into: source.first.file for source in empty if source.into not in filled}.items():
        log.fault(Fault(table=table, file=file, message="The file is empty: it has no rows. Fill it or leave it out."))
    sent = [(table, rows) for table, frames in pieces.items() for rows in frames]
    for column in ("person_id", "household_id"):
        log.faults += lost_zeros(column, sent, list((stored or {}).items()))
    tables = _finish(pieces, layout, stored or {}, log)
    diaries = (rows for part in (tables, stored or {}) for name, rows in part.items() if "weekday" in SCHEMAS[name])
    check_one_day(diaries, log)
    log.raise_faults(advice)
    if not tables:
        raise InvalidInputError("No row is left after the layout's filters and blank records. Check both.")
    return Batch(tables, log.notes)


def _check_width(sources: Sequence[Source], limits: ReadLimits) -> None:
    """Files with different attributes or features make one table that has them all."""
    for table in OPEN_TABLES:
        alike = [source for source in sources if source.into == table]
        columns = len({name for source in alike for name in (*source.present, *source.others)})
        rows = sum(sheet.rows for source in alike for sheet in source.sheets.values())
        Budget(limits).spend_table(f"The table {table}", rows, columns)


def _read_source(source: Source, grid: Grid, filters: Filters, pieces: Pieces, log: Log) -> bool:
    """Adds the source's rows to `pieces`, and says whether it has any."""
    if not any(name.strip() for name in source.first.header):
        return False
    if faults := header_faults(source):
        raise InvalidInputError.of(faults)
    if named_by_files(source):
        log.note("person_from_file", len(source.sheets), {"file": source.first.file})
    ignored = [source.header(name) for name in source.unused]
    log.note("columns_ignored", len(ignored), {"table": source.into, "columns": ignored[:20]})
    has_rows = False
    for block in source.blocks():
        if log.full:
            return True
        cells = records(Cells(source, block, log))
        has_rows |= cells.frame.height > 0
        if cells.frame.height and (cells := filters.apply(cells)).frame.height:
            for table, rows in _read_block(cells, grid):
                pieces[table].append(rows)
    return has_rows


def _read_block(cells: Cells, grid: Grid) -> Iterator[tuple[str, pl.DataFrame]]:
    table, places = cells.source.into, cells.frame.select(FILE, ROW)
    match table:
        case "households" | "persons":
            yield table, (read_persons if table == "persons" else read_households)(cells).hstack(places)
            return
        case "chains" | "days":
            yield table, (read_chains if table == "chains" else read_days)(cells, grid).hstack(places)
        case "trips" | "episodes":
            yield table, conform(table, (read_trips if table == "trips" else read_episodes)(cells, grid))
        case "features":
            yield from ((table, rows) for rows in read_features(cells))
        case _:
            form, rows = {"movement": read_movement, "sleep": read_sleep, "screen": read_screen}[table](cells)
            yield form, conform(form, _compact(rows))
    if cells.has("household_id"):
        links = places.with_columns(read_ids(cells, key, required=False) for key in ("person_id", "household_id"))
        yield "persons", links.drop_nulls().unique(["person_id", "household_id"], keep="first", maintain_order=True)


def _compact(rows: pl.DataFrame) -> pl.DataFrame:
    """Sensor records come by the ten million. Each id's text is kept once, and blank columns are left to `conform`."""
    # A fresh copy, since a selection of cells would keep all of the block's text alive.
    ids = pl.Series("person_id", rows["person_id"].unique().sort().to_list(), pl.String)
    blank = [column.name for column in rows.drop("person_id") if not column.count()]
    return rows.drop(blank).with_columns(ids.gather(ids.search_sorted(rows["person_id"])))


def _finish(pieces: Pieces, layout: Layout, stored: Tables, log: Log) -> dict[str, pl.DataFrame]:
    households = pieces.pop("households", [])
    pieces["persons"] = with_households(pieces["persons"], households, layout, stored.get("persons"), log)
    tables = {}
    for name, frames in pieces.items():
        if not frames:
            continue
        if name == "persons":
            rows = with_one_spelling(combine(name, frames, ["person_id"], stored.get(name), log), stored.get(name), log)
            rows = rows.select(
                *(column for column in SCHEMAS[name] if column in rows.columns), pl.exclude(*SCHEMAS[name])
            )
        elif name == "features":
            rows = combine(name, frames, ["person_id", "date"], stored.get(name), log)
        elif name in ("chains", "days"):
            rows = distinct_rows(name, pl.concat(frames), ["person_id", "day"], log)
            rows = conform(name, distinct_rows(name, rows, ["person_id", "date"], log).drop(FILE, ROW))
        else:
            rows = pl.concat(frames, rechunk=False)
        if rows.height:
            tables[name] = rows
    return tables
