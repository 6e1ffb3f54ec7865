"""JSON and Parquet, whose records have named and typed cells."""

from collections.abc import Iterator
from typing import Any

import orjson
import polars as pl

from dayloom.tables.limits import Budget
from dayloom.tables.sheet import BLOCK_CELLS, Sheet, numbered, text_schema, unreadable
from dayloom.tables.spelling import EXACT_DIGITS, spell


def read_json(file: str, data: bytes, budget: Budget) -> list[Sheet]:
    """An array of records, a record on each line, or an object that holds an array for each table."""
    budget.spend(file, document_cells=data.count(b",") + data.count(b"{") + data.count(b"["))
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        try:
            document = [orjson.loads(line) for line in data.splitlines() if line.strip()]
        except orjson.JSONDecodeError:
            raise unreadable(file, f"The file is not valid JSON: {error}.") from error
    if isinstance(document, dict) and document and all(isinstance(rows, list) for rows in document.values()):
        return [_json_sheet(file, title, rows, budget) for title, rows in document.items()]
    return [_json_sheet(file, None, document if isinstance(document, list) else [document], budget)]


def _json_sheet(file: str, title: str | None, records: list[Any], budget: Budget) -> Sheet:
    for row, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise unreadable(file, 'Each record must be an object, such as {"person_id": "1", ...}.', row)
        # A person may be shaped as in a request to impute.
        if isinstance(record.get("attributes"), dict):
            records[row - 1] = record.pop("attributes") | record
    header = tuple(dict.fromkeys(name for record in records for name in record))
    budget.spend_table(file, len(records), len(header))
    budget.check(file, document_cells=len(records) * len(header) - sum(map(len, records)))
    columns = [[record.get(name) for record in records] for name in header]
    cells, numeric = spelled_columns(columns)
    return Sheet(
        file, header, len(records), lambda: iter([numbered(cells, 1)] if header else []), title, numeric=numeric
    )


def spelled_columns(columns: list[list[Any]]) -> tuple[pl.DataFrame, frozenset[str]]:
    """Python values as text columns, and the names of those that held fractions."""
    text = {
        str(position): [cell if type(cell) is str else spell(cell) for cell in column]
        for position, column in enumerate(columns)
    }
    numeric = frozenset(str(position) for position, column in enumerate(columns) if float in set(map(type, column)))
    return pl.DataFrame(text, schema=text_schema(len(columns))), numeric


def read_parquet(file: str, data: bytes, budget: Budget) -> Sheet:
    damaged = unreadable(file, "The Parquet file is damaged. Write it again.")
    failures = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        scan = pl.scan_parquet(data)
        schema = scan.collect_schema()
        rows = scan.select(pl.len()).collect().item()
    except failures as error:
        raise damaged from error
    budget.spend_table(file, rows, len(schema))
    positions = [position for position, dtype in enumerate(schema.dtypes()) if not dtype.is_nested()]
    scan = scan.select(pl.nth(position).alias(str(kept)) for kept, position in enumerate(positions))
    step = BLOCK_CELLS // max(len(positions), 1) + 1

    def blocks() -> Iterator[pl.DataFrame]:
        text_bytes = 0
        for start in range(0, rows if positions else 0, step):
            try:
                block = scan.slice(start, step).collect()
                # A long value is stored once however often it recurs, and grows only when it is copied.
                block = block.cast({pl.Binary: pl.String, pl.Categorical: pl.String})
                text_bytes += sum(
                    int(column.str.len_bytes().cast(pl.Int64).sum()) for column in block if column.dtype == pl.String
                )
                budget.check(file, unpacked_bytes=text_bytes - len(data))
                block = pl.DataFrame([_as_text(column) for column in block])
            except failures as error:
                raise damaged from error
            yield numbered(block, start + 1)

    header = tuple(schema.names()[position] for position in positions)
    numeric = frozenset(name for name, dtype in scan.collect_schema().items() if dtype.is_numeric())
    return Sheet(file, header, rows, blocks, numeric=numeric)


def _as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Duration):
        return pl.Series(column.name, [spell(cell) for cell in column], pl.String)
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if not column.dtype.is_float():
        return column.cast(pl.String)
    text = column.cast(pl.String).str.strip_suffix(".0")
    rounded = (column.abs() >= EXACT_DIGITS).arg_true()
    return text.scatter(rounded, [spell(cell) for cell in column[rounded]]) if len(rounded) else text
