"""Which rows of a block are read."""

import polars as pl

from dayloom.tables.cells import Cells
from dayloom.tables.people import read_ids
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.spelling import among


def records(cells: Cells) -> Cells:
    """Without empty rows, and without the headers that files joined end to end repeat."""
    header = [name.strip() for name in cells.source.first.header]
    named = next(position for position, name in enumerate(header) if name)
    cell = cells.frame[str(named)].str.strip_chars()
    suspect = cell.is_in(["", header[named]]).fill_null(True)
    if not suspect.any():
        return cells
    text = cells.frame.filter(suspect).select(pl.exclude(FILE, ROW).str.strip_chars().fill_null(""))
    repeated = pl.all_horizontal(pl.col(str(position)) == name for position, name in enumerate(header))
    skip = text.select(pl.all_horizontal(pl.all() == "") | repeated).to_series()
    return cells.where(~suspect.scatter(suspect.arg_true(), skip))


class Filters:
    """Applies a layout's filters, remembering the households and persons that they left out."""

    def __init__(self) -> None:
        self._left_out = {key: pl.Series(dtype=pl.String) for key in ("household_id", "person_id")}

    def apply(self, cells: Cells) -> Cells:
        keep = cells.constant(True, pl.Boolean())
        for rule in cells.source.table.filters:
            column = cells.column(rule.column)
            keep &= ~among(column, rule.drop or []) if rule.keep is None else among(column, rule.keep)
        for key, ids in self._left_out.items():
            if len(ids) and cells.has(key) and cells.source.into != _OWNERS[key]:
                keep &= ~read_ids(cells, key, required=False).is_in(ids.implode()).fill_null(False)
        for key, table in _OWNERS.items():
            if cells.source.into == table and not keep.all():
                self._left_out[key].append(read_ids(cells, key, required=False).filter(~keep))
        return cells.where(cells.note_left_out("rows_filtered", keep))


_OWNERS = {"household_id": "households", "person_id": "persons"}
