"""Ids, attributes, and the persons and households tables."""

import polars as pl

from dayloom.tables.cells import Cells
from dayloom.tables.numbers import read_with
from dayloom.tables.sheet import FILE
from dayloom.tables.spelling import among, blank

_ROUNDED = r"^[0-9](\.[0-9]+|,[0-9]+)?[eE]\+[0-9]{2}$"


def read_ids(cells: Cells, field: str, *, required: bool = True) -> pl.Series:
    """Ids exactly as they are written."""
    spec, origin = cells.spec(field), cells.origin(field)
    if field == "person_id" and not cells.has(field):
        return cells.frame[FILE].replace_strict(cells.source.owners, return_dtype=pl.String).alias(field)
    ids = cells.text(field) if spec.codes or spec.cases else cells.raw(field)
    if spec.missing:
        ids = blank(ids, among(ids, spec.missing))
    parts = {name: cells.column(name) for name in spec.join} or {origin: ids}
    for name, part in parts.items():
        message = "The id {} has lost digits in a spreadsheet. Export it again with the column formatted as text."
        cells.refuse(part.str.contains(_ROUNDED), name, message, part)
    if spec.join and any(part.str.contains("-", literal=True).any() for part in parts.values()):
        keys = pl.DataFrame(list(parts.values())).select(pl.struct(pl.all()).n_unique().over(ids) > 1).to_series()
        cells.refuse(
            keys & ids.is_not_null(),
            origin,
            "Different keys join to the same id, {}. Take the hyphens out of them.",
            ids,
        )
    if required:
        cells.refuse(ids.is_null(), origin, f"The {field} is blank. Fill it in or remove the row.")
        if (ids[-1] or "").lower().rstrip(":") in ("total", "totals", "grand total", "sum"):
            cells.refuse(ids == ids[-1], origin, "This is a row of totals. Remove it.", most=1)
    return ids.alias(field)


def read_persons(cells: Cells) -> pl.DataFrame:
    return _with_attributes(cells, "person_id")


def read_households(cells: Cells) -> pl.DataFrame:
    return _with_attributes(cells, "household_id")


def _with_attributes(cells: Cells, key: str) -> pl.DataFrame:
    columns = {key: read_ids(cells, key)}
    for field in (*cells.source.present, *cells.source.others):
        if field == "weight":
            columns[field] = cells.number(field, lowest=0)
        elif field == "household_id" and field != key:
            columns[field] = read_ids(cells, field, required=False)
        elif field not in (key, "person_id"):
            columns[field] = _attribute(cells, field)
    return pl.DataFrame(columns)


def _attribute(cells: Cells, field: str) -> pl.Series:
    """Text, in which a number or a truth is spelled the same whichever program wrote the file."""
    spec = cells.spec(field)
    if spec.divide_by != 1 or spec.add:
        return cells.number(field).cast(pl.String).str.strip_suffix(".0")
    text = cells.text(field)
    if spec.codes or spec.bands:
        return text
    # Elsewhere 1,2 is as likely to be a list of answers.
    commas_are_decimal = cells.layout.decimal_mark == "," or cells.source.first.separator in (";", "\t")
    if commas_are_decimal and text.str.contains(",").any() and read_with(text, ",").null_count() == text.null_count():
        text = cells.parse_numbers(text, cells.origin(field)).cast(pl.String)
    text = text.str.replace(r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|(\.[0-9]*[1-9])0+)$", "$1$2")
    return text.replace(["TRUE", "True", "FALSE", "False"], ["true", "true", "false", "false"])
