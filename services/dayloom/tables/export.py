"""CSV that is safe to open in a spreadsheet."""

import polars as pl

# A spreadsheet set to another separator also starts a cell after a semicolon, a tab or a line break.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(['" ]*[=+\-@\uff1d\uff0b\uff0d\uff20])"""


def to_csv(frame: pl.DataFrame, *, header: bool = True) -> bytes:
    """UTF-8 CSV in which no text is a formula, with each list spread to the columns name_0, name_1, ...

    For a large table, call it chunk by chunk, with `header` on the first alone.
    """
    columns = [flat for column in frame for flat in _spread(column)]
    if not columns:
        return b""
    names = _guarded(pl.Series([column.name for column in columns]))
    safe = [
        (_guarded(column.cast(pl.String)) if column.dtype in (pl.String, pl.Categorical, pl.Enum) else column).alias(
            name
        )
        for name, column in zip(names, columns, strict=True)
    ]
    return pl.DataFrame(safe).write_csv(include_header=header).encode()


def unguarded(cells: pl.Series) -> pl.Series:
    """Takes off the apostrophes that `to_csv` put before would-be formulas."""
    return cells.str.replace_all(f"{_CELL_START}'{_FORMULA}", "$1$2")


def _guarded(cells: pl.Series) -> pl.Series:
    guarded = cells.str.replace_all(_CELL_START + _FORMULA, "$1'$2").str.replace(r"^([\t\r])", "'$1")
    negative_number = cells.str.contains(r"^-[0-9]+(\.[0-9]+)?$").fill_null(False)
    return cells.zip_with(negative_number, guarded)


def _spread(column: pl.Series) -> list[pl.Series]:
    if isinstance(column.dtype, pl.Array):
        parts = {str(index): column.arr.get(index) for index in range(column.dtype.size)}
    elif isinstance(column.dtype, pl.List):
        width = column.list.len().fill_null(0).to_numpy().max(initial=0)
        parts = {str(index): column.list.get(index, null_on_oob=True) for index in range(width)}
    elif isinstance(column.dtype, pl.Struct):
        parts = {part.name: part for part in column.struct.unnest()}
    else:
        return [column]
    return [flat for suffix, part in parts.items() for flat in _spread(part.alias(f"{column.name}_{suffix}"))]
