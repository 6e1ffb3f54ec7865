"""Ids, attributes, and the persons and households tables."""

import polars as pl

from dayloom.native import SCHEMAS
from dayloom.tables.cells import Cells
from dayloom.tables.fields import NO_ANSWER
from dayloom.tables.log import Log
from dayloom.tables.numbers import THOUSANDS_POINT, plain_numbers, read_with
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.spelling import among, blank

_ROUNDED = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$"
_GROUPED = "^[0-9]{1,3}([,\u00a0\u202f][0-9]{3})*$"
_FORMULA_ERRORS = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"]


def read_ids(cells: Cells, field: str, *, required: bool = True) -> pl.Series:
    """Ids as they are written, leading zeros and all."""
    spec, origin = cells.spec(field), cells.origin(field)
    if field == "person_id" and not cells.has(field):
        return cells.frame[FILE].replace_strict(cells.source.owners, return_dtype=pl.String).alias(field)
    if spec.join and cells.has(field):
        ids = _joined(cells, [_intact(cells, cells.column(name), name) for name in spec.join], origin)
    else:
        ids = _intact(cells, cells.text(field) if spec.codes or spec.cases else cells.raw(field), origin)
    if spec.missing:
        ids = blank(ids, among(ids, spec.missing))
    if not required and field != "person_id":
        # Or everyone with no household would share the one called NA.
        ids = blank(ids, ids.is_in([*NO_ANSWER, *_FORMULA_ERRORS]))
    if required:
        message = "{} is a spreadsheet's error, not an id. Fill in the id or remove the row."
        cells.refuse(ids.is_in(_FORMULA_ERRORS), origin, message, ids)
        cells.refuse(ids.is_null(), origin, f"The {field} is blank. Fill it in or remove the row.")
        if _ends_in_footer(cells, ids):
            cells.refuse(
                ids == ids[-1], origin, "{} is a total or a footnote, not a record. Remove the row.", ids, most=1
            )
    return ids.alias(field)


def _intact(cells: Cells, ids: pl.Series, column: str) -> pl.Series:
    """Deals with ids that some program took for numbers, and that would no longer match those in other tables."""
    distinct = ids.drop_nulls().unique()
    remedy = "Export it again with the column formatted as text."
    if distinct.str.contains(_ROUNDED).any():
        cells.refuse(ids.str.contains(_ROUNDED), column, f"The id {{}} has lost digits in a spreadsheet. {remedy}", ids)
    elif distinct.str.contains(_GROUPED).all():
        cells.refuse(ids.str.len_chars() > 3, column, f"The id {{}} is formatted as a number. {remedy}", ids, most=1)
    elif distinct.str.contains(r"^[0-9]+\.0$").all():
        return ids.str.strip_suffix(".0")
    return ids


def _joined(cells: Cells, parts: list[pl.Series], origin: str) -> pl.Series:
    frame = pl.DataFrame({str(position): part for position, part in enumerate(parts)})
    key = pl.concat_str(pl.all(), separator="-")
    ids = frame.select(key).to_series()
    if any(part.str.contains("-", literal=True).any() for part in parts):
        shared = frame.select(pl.struct(pl.all()).n_unique().over(key) > 1).to_series()
        message = "Different keys join to the same id, {}. Take the hyphens out of them."
        cells.refuse(shared & ids.is_not_null(), origin, message, ids)
    return ids


def _ends_in_footer(cells: Cells, ids: pl.Series) -> bool:
    last = ids[-1] or ""
    alone = sum(bool((cell or "").strip()) for cell in cells.frame.drop(FILE, ROW).row(-1)) == 1
    prose = ids.str.contains("[ :`]") if alone and len(ids) > 1 else pl.Series([False])
    return last.lower().rstrip(":") in ("total", "totals", "grand total") or bool(prose[-1] and prose.sum() == 1)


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
    origin = cells.origin(field)
    if text.str.contains("^[0-9]{1,2}[.,][0-9]{1,2}$").any() and cells.source.holds_codes(origin):
        return text
    if _are_local_numbers(cells, text):
        text = cells.parse_numbers(text, origin).cast(pl.String)
    text = text.str.replace_all("\u00a0", " ", literal=True)
    text = text.str.replace(r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|(\.[0-9]*[1-9])0+)$", "$1$2")
    return text.replace(["TRUE", "True", "FALSE", "False"], ["true", "true", "false", "false"])


def _are_local_numbers(cells: Cells, text: pl.Series) -> bool:
    """Whether an attribute is all numbers, some with a decimal comma or a mark that may group thousands."""
    separator, distinct = cells.source.first.separator, text.drop_nulls().unique()
    if not distinct.str.contains(r",|[0-9][.\s'][0-9]{3}").any():
        return False
    # Elsewhere 1,2 is as likely to be a list of answers.
    marks = ".," if cells.layout.decimal_mark == "," or separator in (";", "\t") else "." if separator else ""
    as_written = plain_numbers(distinct).is_not_null().all()
    if as_written and ("," not in marks or not distinct.str.contains(THOUSANDS_POINT).any()):
        return False
    return any(not read_with(distinct, mark).has_nulls() for mark in marks)


def with_one_spelling(persons: pl.DataFrame, stored: pl.DataFrame | None, log: Log) -> pl.DataFrame:
    """Makes `Woman` and `woman` one label: as the dataset has it already, else as most rows do."""
    label = pl.col("label")
    for name in persons.drop(*SCHEMAS["persons"], strict=False).columns:
        columns = [frame[name] for frame in (stored, persons) if frame is not None and name in frame.columns]
        counts = (column.drop_nulls().cast(pl.String).alias("label").value_counts() for column in columns)
        labels = pl.concat(count.sort("count", "label", descending=True) for count in counts)
        labels = labels.select(label, usual=label.first().over(label.str.to_lowercase()))
        labels = labels.filter(label != pl.col("usual")).unique(maintain_order=True)
        if count := int(persons[name].is_in(labels["label"].implode()).sum()):
            log.note("label_case", count, {"column": name} | labels.row(0, named=True))
            persons = persons.with_columns(persons[name].replace(labels["label"], labels["usual"]))
    return persons
