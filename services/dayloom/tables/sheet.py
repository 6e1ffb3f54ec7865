"""One table of one file as cells of text, whatever the file's format."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from dayloom.errors import Fault, InvalidInputError
from dayloom.tables.spelling import loose

# Users' columns are kept under lower-case names, so these cannot clash with them.
FILE = "@File"
ROW = "@Row"

BLOCK_CELLS = 2_000_000
"""Text takes several times the memory of what it is parsed to, so only this many cells are held at once."""
HEADER_ROWS = 50
"""How far down a header is looked for."""


@dataclass(frozen=True)
class Sheet:
    file: str
    header: tuple[str, ...]
    rows: int
    """At most this many, since some may turn out to be empty."""
    blocks: Callable[[], Iterator[pl.DataFrame]]
    """Reads the rows afresh: a text column for each header cell, named by its position, and `ROW`."""
    title: str | None = None
    """Its name, in a file that holds several tables."""
    separator: str | None = None
    numeric: frozenset[str] = frozenset()
    """The columns that held true numbers, whose decimal mark is therefore a point."""


def unreadable(file: str, message: str, row: int | None = None) -> InvalidInputError:
    return InvalidInputError.of([Fault(file=file, row=row, message=message)])


def text_schema(width: int) -> dict[str, pl.DataType]:
    return {str(position): pl.String() for position in range(width)}


def numbered(block: pl.DataFrame, first_row: int) -> pl.DataFrame:
    return block.with_row_index(ROW, first_row)


def header_score(row: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """How much a row looks like a header: its expected names or, failing any, its filled cells."""
    names = set(map(loose, row)) - {""}
    expected = sum(name in known for name in names)
    return (expected, 0) if expected and len(names) > 1 else (0, sum(bool(cell.strip()) for cell in row))


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> int:
    """The position of the header among a file's first rows, below any titles."""
    scores = [header_score(row, known) for row in rows]
    if max(scores)[0]:
        return scores.index(max(scores))
    # A header may leave a cell or two unnamed, so it need not be the fullest row.
    return next(position for position, (_, filled) in enumerate(scores) if filled >= 0.65 * max(scores)[1])
