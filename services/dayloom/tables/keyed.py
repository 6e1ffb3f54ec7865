"""Tables with one row for each key. Exact repeats count once, and two different rows are a fault."""

from collections.abc import Sequence

import polars as pl

from dayloom.errors import Fault
from dayloom.native import UNSENT
from dayloom.tables.log import FAULTS_PER_CHECK, Log
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.spelling import quoted


def distinct_rows(table: str, rows: pl.DataFrame, key: Sequence[str], log: Log) -> pl.DataFrame:
    """The first row for each key. Rows whose key is partly null are left alone."""
    repeated = pl.struct(key).is_duplicated() & pl.all_horizontal(pl.col(key).is_not_null())
    repeats = rows.filter(repeated)
    if repeats.is_empty():
        return rows
    values = [name for name in rows.columns if name not in (FILE, ROW, UNSENT)]
    versions = repeats.unique(values, keep="first", maintain_order=True)
    first = pl.struct(key).is_first_distinct()
    for row in versions.filter(~first).head(FAULTS_PER_CHECK).iter_rows(named=True):
        earlier = versions.filter(pl.col(name) == pl.lit(row[name]) for name in key).row(0, named=True)
        which = ", ".join(f"{name} {quoted(str(row[name]))}" for name in key)
        message = (
            f"This differs from row {earlier[ROW]} of {log.files[earlier[FILE]]}, which is also for {which}. "
            "Keep one of them."
        )
        column = next(name for name in values if row[name] != earlier[name])
        log.fault(Fault(table=table, file=log.files[row[FILE]], row=row[ROW], column=column, message=message))
    return rows.filter(~repeated | first)


def combine(
    table: str, pieces: Sequence[pl.DataFrame], key: list[str], stored: pl.DataFrame | None, log: Log
) -> pl.DataFrame:
    """One row for each key from pieces that may have different columns, without `FILE` and `ROW`.

    A row replaces the stored one, so a cell that no piece holds takes its stored value rather than erasing it.
    """
    alike: dict[frozenset[str], list[pl.DataFrame]] = {}
    for piece in pieces:
        alike.setdefault(frozenset(piece.columns), []).append(piece.drop_nulls(key))
    frames = [pl.concat(group, how="diagonal") for group in alike.values()]
    if len(frames) == 1:
        return distinct_rows(table, frames[0], key, log).drop(FILE, ROW)

    # Columns that come from the same frames are joined together.
    names = list(dict.fromkeys(name for frame in frames for name in frame.columns if name not in (*key, FILE, ROW)))
    bundles: dict[tuple[int, ...], list[str]] = {}
    for name in names:
        bundles.setdefault(tuple(number for number, frame in enumerate(frames) if name in frame.columns), []).append(
            name
        )
    keys = combined = pl.concat(frame.select(key) for frame in frames).unique(maintain_order=True)
    for numbers, bundle in bundles.items():
        sent = pl.concat(frames[number].select(*key, *bundle, FILE, ROW) for number in numbers)
        sent = distinct_rows(table, sent, key, log).drop(FILE, ROW)
        if stored is not None:
            kept = stored.select(name for name in sent.columns if name in stored.columns).join(keys, on=key, how="semi")
            sent = pl.concat([sent, kept.join(sent, on=key, how="anti")], how="diagonal")
        combined = combined.join(sent, on=key, how="left", maintain_order="left")
    return combined.select(*key, *names)
