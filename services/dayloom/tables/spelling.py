"""How names, codes and cells are spelled once their file's habits are taken off."""

import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import date, datetime, time, timedelta

import orjson
import polars as pl

from dayloom.schema import PADDING, column_name

MINUS = "\u2212"
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
EXACT_DIGITS = 1e15
"""From here up, a float or a spreadsheet no longer holds every digit."""


def loose(name: str) -> str:
    """Equal for `person_id`, `Person ID` and `personId`."""
    return re.sub(r"[\W_]", "", column_name(name))


def fold(code: str) -> str:
    """Equal for codes that differ in case or spacing, and for 1, 01 and 1.0."""
    text = " ".join(unicodedata.normalize("NFKC", code).casefold().replace("_", " ").replace(MINUS, "-").split())
    if re.fullmatch(r"-?[0-9]{1,15}([.,]0{1,2}|\.0+|(\.[0-9]+)?e\+0[0-9])?", text):
        return str(spell(float(text.replace(",", ".")) + 0))
    return text


def spell(value: object) -> str | None:
    """A typed cell as a text file would hold it."""
    match value:
        case None | str():
            return value
        case bool():
            return str(value).lower()
        case float() if abs(value) >= EXACT_DIGITS:
            return f"{value:.16e}"
        case int() | float():
            return str(value).removesuffix(".0")
        case datetime() if value.year <= 1900:
            # A spreadsheet holds 25:10 as ten past one on the first day of its calendar.
            return spell(value - datetime(1899, 12, 31))
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case date() | time():
            return value.isoformat()
        case _:
            return orjson.dumps(value).decode()


def tidy(cells: pl.Series) -> pl.Series:
    """Without padding, with accents composed, and null where nothing is left."""
    cells = cells.str.strip_chars(PADDING)
    lengths = cells.str.len_bytes()
    if lengths.sum() != cells.str.len_chars().sum():
        cells = cells.str.normalize("NFC")
    return blank(cells, lengths == 0)


def blank(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.set(where.fill_null(False), None) if where.any() else cells


def translate(cells: pl.Series, meaning: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    """Applies a function once to each distinct cell."""
    distinct = cells.drop_nulls().unique()
    meanings = pl.Series([meaning(cell) for cell in distinct], dtype=dtype)
    return cells.replace_strict(distinct, meanings, default=None, return_dtype=dtype).cast(dtype)


def among(cells: pl.Series, codes: Collection[str]) -> pl.Series:
    """Which cells are one of the codes, however either is spelled. An empty code stands for a blank cell."""
    folded = {fold(code) for code in codes}
    numbers = pl.Series(list(folded), dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    found = cells.str.to_lowercase().is_in([*folded, *(code.lower() for code in codes)]).fill_null("" in folded)
    values = cells.str.replace(MINUS, "-", literal=True).cast(pl.Float64, strict=False)
    return found | values.is_in(numbers.filter(numbers.abs() < EXACT_DIGITS).to_list()).fill_null(False)


def quoted(cell: str) -> str:
    """A cell, short enough for a message."""
    return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")
