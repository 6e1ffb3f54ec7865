"""Text files with any usual separator."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

import polars as pl
from bs4 import UnicodeDammit

from dayloom.tables.export import unguarded
from dayloom.tables.limits import Budget
from dayloom.tables.sheet import (
    BLOCK_CELLS,
    HEADER_ROWS,
    ROW,
    Sheet,
    find_header,
    header_score,
    numbered,
    text_schema,
    unreadable,
)

_SEPARATORS = ",;\t|"
_NOT_TEXT = "This is not a table, or its text is damaged. Send CSV (as UTF-8), xlsx, Parquet or JSON."
_BLOCK_BYTES = 2**23
_LONGEST_ROW = 2**22
_HEAD_BYTES = 2**20


def read_delimited(file: str, data: bytes, known: Collection[str], budget: Budget) -> Sheet:
    if not data.isascii():
        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if text.contains_replacement_characters:
            raise unreadable(file, _NOT_TEXT)
        data = (text.unicode_markup or "").encode()
    if b"\r" in data and data.count(b"\r") > data.count(b"\r\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = data.count(b"\n") - data.endswith(b"\n")
    budget.check(file, rows=lines - HEADER_ROWS)

    head = list(islice(io.BytesIO(data[:_HEAD_BYTES]), HEADER_ROWS))
    if head and b"\0" in head[0].rstrip(b"\0\r\n"):
        raise unreadable(file, _NOT_TEXT)
    candidates = []
    for separator in [mark for mark in _SEPARATORS if mark == "," or mark.encode() in b"".join(head)]:
        rows, ends = _head_rows(head, separator)
        if any(cell.strip() for row in rows for cell in row):
            position = find_header(rows, known)
            candidates.append((header_score(rows[position], known), separator, position, rows, ends[position]))
    if not candidates:
        raise unreadable(file, "The file is empty, or does not begin with a table. Send a header row and its records.")
    _, separator, position, rows, end = max(candidates, key=lambda candidate: candidate[0])
    header, body = rows[position], [row for row in rows[position + 1 :] if any(row)]
    budget.spend_table(file, lines - position, len(header))

    # An unnamed last column is real only if it is always filled; otherwise a value there has slipped.
    while (
        len(header) > 1 and not header[-1].strip() and not all("".join(row[len(header) - 1 :]).strip() for row in body)
    ):
        header.pop()
    names = tuple(unguarded(pl.Series(header))) if b"'" in data[:end] else tuple(header)
    return Sheet(
        file,
        names,
        lines - position,
        lambda: _blocks(file, data, end, position + 2, separator, len(names)),
        separator=separator,
    )


def _head_rows(head: list[bytes], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the offset at which each ends."""
    reader = csv.reader((line.decode(errors="replace") for line in head), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    # A fault in the body is reported, with its row, when the body is read.
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            ends.append(sum(map(len, head[: reader.line_num])))
    return rows, ends


def _blocks(file: str, data: bytes, start: int, row: int, separator: str, width: int) -> Iterator[pl.DataFrame]:
    while start < len(data):
        end = _block_end(data, start, width)
        if end - start > 2 * _BLOCK_BYTES + _LONGEST_ROW:
            raise unreadable(file, "A row from here on is megabytes long. Check the file's line ends.", row)
        text = data[start:end]
        block = numbered(_parse(file, text, row, separator, width), row)
        surplus = block.filter(pl.col(str(width)).str.strip_chars() != "")
        if surplus.height:
            message = (
                f"The row has more cells than the header's {width}. "
                f"Put quotes around a value that holds {separator!r}, or name the last column."
            )
            raise unreadable(file, message, surplus[ROW][0])
        block = block.drop(str(width))
        yield block.with_columns(unguarded(block[name]) for name in text_schema(width)) if b"'" in text else block
        start, row = end, row + block.height


def _block_end(data: bytes, start: int, width: int) -> int:
    """The end of a record, about one block on."""
    size = _BLOCK_BYTES
    while size > 1 and data.count(b"\n", start, start + size) * width > BLOCK_CELLS:
        size //= 2
    end = data.find(b"\n", start + size) + 1 or len(data)
    quotes = data.count(b'"', start, end)
    while quotes % 2 and (closing := data.find(b'"', end, start + 2 * size)) >= 0:
        further = data.find(b"\n", closing) + 1 or len(data)
        quotes, end = quotes + data.count(b'"', end, further), further
    return end


def _parse(file: str, text: bytes, first_row: int, separator: str, width: int) -> pl.DataFrame:
    """The cells, with one more column for whatever lies past the header's end."""
    schema = text_schema(width + 1)
    if b'"' not in text or f'{separator} "'.encode() not in text:
        # polars inflates what begins like compressed data, so it is given an empty line first.
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                b"\n" + text, has_header=False, separator=separator, schema=schema, missing_columns="insert"
            ).slice(1)

    # polars takes only regular quoting. The csv module also takes 5" for inches and a space before a quote.
    padded_quote = re.compile(rf'" +(?=[{separator}\r\n])')
    lines = io.StringIO(padded_quote.sub('"', text.decode()), newline="")
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            rows.append([*cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])])
    except csv.Error as error:
        message = "A quoted value does not end where it should. Close the quote, and double any quote inside it."
        raise unreadable(file, message, first_row + len(rows)) from error
    return pl.DataFrame(rows, schema=schema, orient="row")
