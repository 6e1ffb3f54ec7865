"""Households' attributes, given to their members."""

import polars as pl

from dayloom.errors import Fault
from dayloom.quality import EXAMPLES
from dayloom.tables.keyed import combine
from dayloom.tables.layout import Layout, Table
from dayloom.tables.log import Log
from dayloom.tables.sheet import FILE, ROW

_LINK = {"person_id": pl.String(), "household_id": pl.String()}


def with_households(
    persons: list[pl.DataFrame], sent: list[pl.DataFrame], layout: Layout, stored: pl.DataFrame | None, log: Log
) -> list[pl.DataFrame]:
    """The pieces of the persons table, and one more with the attributes of each person's household."""
    table = layout.tables.get("households")
    if not sent:
        if table is not None:
            _note_unjoined(persons, log)
            log.note("household_filter_skipped", len(table.filters), *({"column": f.column} for f in table.filters))
        return persons

    stored = pl.DataFrame(schema=_LINK) if stored is None else stored
    households = combine("households", sent, ["household_id"], None, log)
    links = [piece.select(*_LINK) for piece in (*persons, stored) if "household_id" in piece.columns]
    linked = pl.concat([*links, pl.DataFrame(schema=_LINK)]).unique("person_id", keep="first", maintain_order=True)

    own = {name for piece in persons for name in piece.columns} - {*_LINK, FILE, ROW}
    for name in households.drop("household_id").columns:
        if name in own or (f"household_{name}" in stored.columns and name in stored.columns):
            new_name = f"household_{name}"
            while new_name in households.columns:
                new_name = f"household_{new_name}"
            text = pl.col(name).cast(pl.String).str.strip_suffix(".0")
            households = households.with_columns(text).rename({name: new_name})
    joined = linked.join(households, on="household_id", maintain_order="left")

    place = {"table": "households", "file": log.files[sent[0][FILE][0]]}
    if joined.is_empty() and not log.faults:
        message = "Nobody belongs to these households. Send them with a persons table whose household_id matches."
        log.fault(Fault(message=message, **place))
    for name in _overwritten(joined, stored) if not own else ():
        if name not in (table or Table()).columns:
            message = "This would change values that may be the persons' own. Send the persons table with it."
            log.fault(Fault(message=message, column=name, **place))

    _note_unjoined([piece.join(joined, on="person_id", how="anti") for piece in persons], log)
    empty = households.join(linked, on="household_id", how="anti").select("household_id")
    log.note("household_without_persons", empty.height, *empty.head(EXAMPLES).to_dicts())
    return [*persons, joined.with_columns(pl.lit(0, pl.UInt32).alias(name) for name in (FILE, ROW))]


def _overwritten(joined: pl.DataFrame, stored: pl.DataFrame) -> list[str]:
    before = joined.select("person_id").join(stored, on="person_id", how="left", maintain_order="left")
    names = [name for name in joined.columns if name in stored.columns and not name.startswith("household_")]
    return [name for name in names if (before[name].is_not_null() & before[name].ne_missing(joined[name])).any()]


def _note_unjoined(persons: list[pl.DataFrame], log: Log) -> None:
    if persons:
        ids = pl.concat(piece.select("person_id") for piece in persons).unique(maintain_order=True)
        log.note("household_not_sent", ids.height, *ids.head(EXAMPLES).to_dicts())
