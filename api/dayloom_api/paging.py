"""Lists, a page at a time."""

import base64
from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query
from pydantic import Field
from sqlalchemy import Select

from dayloom.errors import InvalidInputError
from dayloom.schema import Document, Options
from dayloom.store.rows import Row
from dayloom_api.auth import Caller

Item = TypeVar("Item")
ListedRow = TypeVar("ListedRow", bound=Row)


class Page(Document, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    """Send it as `cursor` for the next page. Null on the last."""


class PageQuery(Options):
    limit: int = Field(100, ge=1, le=10_000)
    cursor: str | None = Field(None, max_length=100)

    def position(self, length: int) -> list[int] | None:
        if not self.cursor:
            return None
        try:
            numbers = [int(number) for number in base64.urlsafe_b64decode(self.cursor).split(b".")]
        except ValueError:
            numbers = []
        if len(numbers) != length or not all(0 <= number < 2**62 for number in numbers):
            raise InvalidInputError("The cursor is not one that this list gave. Start again without it.")
        return numbers


Paged = Annotated[PageQuery, Query()]


def cursor_at(*position: int) -> str:
    return base64.urlsafe_b64encode(".".join(map(str, position)).encode()).decode()


def page_of(
    caller: Caller, rows: Select[ListedRow], query: PageQuery, view: Callable[[ListedRow], Item]
) -> dict[str, Any]:
    """Newest first. Rows made or deleted between two pages do not shift the rest."""
    number = rows.column_descriptions[0]["entity"].number
    if position := query.position(1):
        rows = rows.where(number < position[0])
    with caller.store.database.session() as session:
        found = session.scalars(rows.order_by(None).order_by(number.desc()).limit(query.limit + 1)).all()
    shown = found[: query.limit]
    cursor = cursor_at(shown[-1].number) if len(found) > query.limit else None
    return {"items": [view(row) for row in shown], "next_cursor": cursor}
