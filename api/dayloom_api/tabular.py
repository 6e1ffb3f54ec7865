"""Tables as pages of JSON, or whole as CSV or Parquet. Only one part is in memory at a time."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from dayloom.errors import ConflictError
from dayloom.store.contents import Contents
from dayloom.tables.export import to_csv
from dayloom_api.paging import Page, PageQuery, cursor_at
from dayloom_api.routing import json_response

Format = Literal["json", "csv", "parquet"]
_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_FILE = {"schema": {"type": "string", "format": "binary"}}
DOWNLOADS: dict[int | str, dict[str, Any]] = {200: {"content": dict.fromkeys(_MEDIA_TYPES.values(), _FILE)}}
TABLE_ROUTE: dict[str, Any] = {"response_model": Page[dict[str, Any]], "responses": DOWNLOADS}


class TableQuery(PageQuery):
    format: Format = "json"
    """CSV and Parquet come whole."""


Tabled = Annotated[TableQuery, Query()]


@dataclass(frozen=True)
class Table:
    name: str
    part_count: int
    part: Callable[[int], pl.DataFrame]
    version: int = 0

    @classmethod
    def stored(
        cls, contents: Contents, name: str, view: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    ) -> "Table":
        return cls(name, len(contents.manifest[name]), lambda index: view(contents.part(name, index)))

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame) -> "Table":
        return cls(name, 1, lambda _index: frame)


def table_response(table: Table, query: TableQuery) -> Response:
    return _page(table, query) if query.format == "json" else download(table, query.format)


def download(table: Table, file_format: str) -> Response:
    frames = map(table.part, range(table.part_count))
    chunks = _csv(frames) if file_format == "csv" else _parquet(frames)
    headers = {"Content-Disposition": f'attachment; filename="{table.name}.{file_format}"'}
    # Taking the first chunk now lets an early failure be a problem rather than a broken stream.
    return StreamingResponse(chain([next(chunks)], chunks), headers=headers, media_type=_MEDIA_TYPES[file_format])


def _page(table: Table, query: TableQuery) -> Response:
    version, index, offset = query.position(3) or (table.version, 0, 0)
    if version != table.version:
        raise ConflictError("The dataset has changed since this cursor was given. Start again without it.")
    items: list[dict[str, Any]] = []
    while index < table.part_count:
        rest = table.part(index).slice(offset)
        taken = rest.head(query.limit - len(items))
        items += taken.to_dicts()
        if taken.height < rest.height:
            return json_response({"items": items, "next_cursor": cursor_at(version, index, offset + taken.height)})
        index, offset = index + 1, 0
    return json_response({"items": items, "next_cursor": None})


def _csv(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
    for index, frame in enumerate(frames):
        yield to_csv(frame, header=index == 0)


def _parquet(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
    # A Parquet file ends with an index of all its parts, so it is put together on disk first.
    with tempfile.TemporaryDirectory(prefix="dayloom-export-") as folder, tempfile.TemporaryFile() as whole:
        paths = []
        for index, frame in enumerate(frames):
            paths.append(Path(folder, f"{index}.arrow"))
            frame.write_ipc(paths[-1])
        pl.scan_ipc(paths, glob=False).sink_parquet(whole, compression_level=1, row_group_size=50_000)
        whole.seek(0)
        yield from iter(lambda: whole.read(2**20), b"")
