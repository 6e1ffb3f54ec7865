"""Numbers, with either decimal mark and any usual grouping of thousands."""

import polars as pl

from dayloom.tables.spelling import MINUS, blank

THOUSANDS_POINT = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
"""A number whose point may be decimal or group thousands."""
_GROUPING = "[ '\u00a0\u202f\u2019]"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:(?:[{thousands}]|{_GROUPING})[0-9]{{3}})+)"
    return rf"^[+\-\u2212]?{whole}(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?$"


def plain_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is not a finite number as a program would write it."""
    numbers = cells.cast(pl.Float64, strict=False)
    return blank(numbers, ~numbers.is_finite())


def divided(numbers: pl.Series, divisor: float) -> pl.Series:
    """polars multiplies by the reciprocal instead, which would make 29,400 seconds 490.00000000000006 minutes."""
    return pl.Series(numbers.name, numbers.cast(pl.Float64).to_numpy() / divisor, nan_to_null=True)


def read_with(cells: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is not a number with this decimal mark."""
    thousands = "," if mark == "." else "."
    digits = cells.str.replace_all(f"[{thousands}]|{_GROUPING}", "").str.replace_many([",", MINUS], [".", "-"])
    return blank(plain_numbers(digits), ~cells.str.contains(_pattern(mark, thousands)))


def marks_shown(cells: pl.Series) -> set[str]:
    """The decimal marks that a column proves, as 12,5 does and 1,234 does not. Text proves nothing."""
    cells = cells.drop_nulls().unique()
    point, comma = read_with(cells, ".").is_not_null(), read_with(cells, ",").is_not_null()
    if 2 * (point | comma).sum() < len(cells) or are_codes(cells):
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def are_codes(cells: pl.Series) -> bool:
    """Whether cells that could be numbers are lists of answers or codes: as numbers, 1,10 and 1,1 would be one."""
    marked = cells.filter(cells.str.contains("[.,]")).unique()
    if not marked.str.contains("^[1-9][0-9]?[.,][1-9][0-9]?$").all():
        return False
    return marked.str.strip_suffix("0").is_duplicated().any()
