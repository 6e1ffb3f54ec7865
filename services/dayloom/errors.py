"""One error tree. The gateway turns it into problems and a worker into failed jobs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError

from dayloom.schema import Document

MAX_FAULTS = 50
Model = TypeVar("Model", bound=BaseModel)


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
        file = f"{self.table} ({self.file})" if self.table and self.file else self.file
        row = None if self.row is None else f"row {self.row}"
        column = None if self.column is None else f"column {self.column}"
        place = ", ".join(part for part in (file or self.table, row, column) if part)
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


class UnauthorizedError(DayloomError):
    code = "unauthorized"


class TooManyError(DayloomError):
    code = "too-many"


class UnavailableError(DayloomError):
    """The database or the storage cannot be reached. Trying again later may work."""

    code = "unavailable"


class DamagedError(DayloomError):
    code = "damaged"


class StoppedError(DayloomError):
    """A job passed its time or memory limit, or kept killing its worker."""

    code = "stopped"


class GoneError(DayloomError):
    code = "gone"

    def __init__(self, detail: str, successor: str | None) -> None:
        super().__init__(detail)
        self.successor = successor


class Problem(Document):
    """An error as RFC 9457 writes it."""

    type: str
    """`urn:dayloom:` and a stable code."""
    title: str
    status: int | None = None
    detail: str
    errors: list[Fault] = []
    successor: str | None = None
    """The id of the result that replaced one that was erased."""

    @classmethod
    def of(cls, error: DayloomError) -> "Problem":
        return cls(
            type=f"urn:dayloom:{error.code}",
            title=error.code.replace("-", " ").capitalize(),
            detail=error.detail,
            errors=error.faults,
            successor=error.successor if isinstance(error, GoneError) else None,
        )


def faults_of(errors: Iterable[Mapping[str, Any]]) -> list[Fault]:
    """Pydantic's validation errors as faults. The input is left out, since it may be large or personal."""
    return [
        Fault(message=": ".join(filter(None, [".".join(map(str, error["loc"])), error["msg"]])))
        for error in islice(errors, MAX_FAULTS)
    ]


def validated(model: type[Model], values: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError.of(faults_of(error.errors())) from None
