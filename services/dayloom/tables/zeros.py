"""Ids that have lost their leading zeros in one table, and so would pass for other people."""

from collections.abc import Sequence

import polars as pl

from dayloom.errors import Fault
from dayloom.tables.spelling import quoted

_ZEROS = r"(^|-)0+([0-9])"


def lost_zeros(
    column: str, sent: Sequence[tuple[str, pl.DataFrame]], stored: Sequence[tuple[str, pl.DataFrame]]
) -> list[Fault]:
    """A fault if two ids differ only in leading zeros, unless one table has both and so tells them apart."""
    labelled = [*sent, *((f"the stored {name}", table) for name, table in stored)]
    ids = [
        table[column].unique().to_frame("id").with_columns(table=pl.lit(name))
        for name, table in labelled
        if column in table
    ]
    if len(ids) < 2 or not any(part["id"].str.contains(_ZEROS).any() for part in ids):
        return []
    found = pl.concat(ids).drop_nulls().unique(maintain_order=True)
    found = found.with_columns(bare=pl.col("id").str.replace_all(_ZEROS, "$1$2"))
    spellings = pl.col("id").n_unique().over("bare")
    found = found.filter(spellings > 1).with_columns(held=pl.len().over("bare", "table"))
    found = found.filter(pl.col("held").max().over("bare") < spellings)
    # What an earlier batch let in is no fault of this one.
    known = found.filter(~pl.col("table").is_in([name for name, _ in sent]))["id"]
    fresh = found.filter(~pl.col("id").is_in(known.implode()))
    if fresh.is_empty():
        return []
    first = fresh.row(0, named=True)
    other = found.filter(pl.col("id") != first["id"], bare=first["bare"]).row(0, named=True)
    message = (
        f"The id {quoted(first['id'])} differs only in leading zeros from {quoted(other['id'])} in {other['table']} "
        f"(ids like this: {fresh['bare'].n_unique()}). A spreadsheet may have dropped them: export both tables with "
        f"{column} formatted as text. If these are different ids, list both in one {column.removesuffix('_id')}s table."
    )
    return [Fault(table=first["table"], column=column, message=message)]
