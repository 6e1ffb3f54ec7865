"""One error tree. The gateway turns it into problems and a worker into failed jobs."""

from collections.abc import Sequence
from typing import ClassVar

from dayloom.schema import Document

MAX_FAULTS = 50


class Fault(Document):
    """One thing wrong with the input, and where."""

    message: str
    """What is wrong and how to put it right."""
    table: str | None = None
    file: str | None = None
    row: int | None = None
    """As a spreadsheet numbers it, header included; in JSON and Parquet the first record is 1."""
    column: str | None = None

    def __str__(self) -> str:
        row = None if self.row is None else f"row {self.row}"
        column = None if self.column is None else f"column {self.column}"
        place = ", ".join(part for part in (self.table or self.file, row, column) if part)
        return f"{place}: {self.message}" if place else self.message


class DayloomError(Exception):
    """A failure that the caller can understand: its text names the cause and the remedy."""

    code: ClassVar[str] = "internal"

    def __init__(self, detail: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.faults = list(faults[:MAX_FAULTS])


class InvalidInputError(DayloomError):
    code = "invalid-input"

    @classmethod
    def of(cls, faults: Sequence[Fault]) -> "InvalidInputError":
        more = " More faults are listed in `errors`." if len(faults) > 1 else ""
        return cls(f"{faults[0]}{more}", faults)


class TooLargeError(DayloomError):
    code = "too-large"


class NotFoundError(DayloomError):
    code = "not-found"


class ConflictError(DayloomError):
    code = "conflict"


class ForbiddenError(DayloomError):
    code = "forbidden"
