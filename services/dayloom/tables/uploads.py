"""Uploads, and the files inside those that are compressed. Formats are told by content, never by name."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from dayloom.tables.delimited import read_delimited
from dayloom.tables.limits import Budget
from dayloom.tables.records import read_json, read_parquet
from dayloom.tables.sheet import Sheet, unreadable
from dayloom.tables.workbooks import read_workbook

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1", b"\xd0\xcf\x11\xe0"
_EXTENSIONS = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|xlsx|xlsm|xls|ods|parquet|pq|json|jsonl|ndjson|gz|zip))+$", re.IGNORECASE
)
_DAMAGE = (BadZipFile, EOFError, OSError, zlib.error, NotImplementedError, ValueError)
_MAX_NESTING = 3


@dataclass(frozen=True)
class Upload:
    name: str
    """The table that it holds; for a zip or a workbook of tables, anything."""
    filename: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class File:
    path: str
    """As messages show it: a member's path follows its archive's name."""
    part: str
    """The name of its upload."""
    data: bytes = field(repr=False)
    member: PurePosixPath | None = None
    """Its path inside an archive."""

    @property
    def is_document(self) -> bool:
        """Whether it is the kind of thing that comes in an archive beside the tables."""
        name = self.member.name.lower() if self.member else ""
        return name.startswith("readme") or ("." in name and not _EXTENSIONS.search(name))


def stem(name: str) -> str:
    return _EXTENSIONS.sub("", re.split(r"[/\\]", name)[-1]).strip()


def unpack(upload: Upload, budget: Budget) -> list[File]:
    file = File(upload.filename or upload.name, upload.name, upload.data)
    try:
        return list(_unpack(file, budget, 0))
    except _DAMAGE as error:
        raise unreadable(file.path, "The compressed file is damaged or cut short. Make it again.") from error


def read_sheets(file: File, known: Collection[str], budget: Budget) -> list[Sheet]:
    """The tables in an unpacked file. `known` holds the loose names by which a header is recognised."""
    if file.data.startswith(_ZIP):
        try:
            return read_workbook(file.path, file.data, known, budget)
        except _DAMAGE as error:
            raise unreadable(file.path, "The workbook is damaged. Save it again as xlsx or CSV.") from error
    if file.data.startswith(_PARQUET):
        return [read_parquet(file.path, file.data, budget)]
    if file.data.startswith(_OLD_EXCEL):
        raise unreadable(file.path, "The workbook is in the old xls format or has a password. Save it as xlsx or CSV.")
    if re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[\[\]{"\d])', file.data):
        return read_json(file.path, file.data.removeprefix(codecs.BOM_UTF8), budget)
    return [read_delimited(file.path, file.data, known, budget)]


def _unpack(file: File, budget: Budget, depth: int) -> Iterator[File]:
    if depth > _MAX_NESTING:
        raise unreadable(file.path, "Archives are nested too deeply. Put the tables in one zip.")
    if file.is_document:
        yield file
    elif file.data.startswith(_GZIP):
        yield from _unpack(replace(file, data=_inflate(file, budget)), budget, depth + 1)
    elif file.data.startswith(_ZIP):
        yield from _unzip(file, budget, depth)
    else:
        budget.spend(file.path, files=1, unpacked_bytes=len(file.data))
        yield file


def _inflate(file: File, budget: Budget) -> bytes:
    # The size that gzip states can be false, so the stream is first measured without being kept.
    size = 0
    with gzip.open(io.BytesIO(file.data)) as stream:
        while piece := stream.read(2**20):
            size += len(piece)
            budget.check(file.path, unpacked_bytes=size)
        stream.seek(0)
        return stream.read(size)


def _unzip(file: File, budget: Budget, depth: int) -> Iterator[File]:
    # Listing an archive takes memory for each entry, so they are counted first by their signature.
    budget.check(file.path, files=file.data.count(b"PK\x01\x02") // 2)
    archive = ZipFile(io.BytesIO(file.data))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    size = sum(entry.file_size for entry in entries)
    budget.check(file.path, unpacked_bytes=size)
    if any(entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
        raise unreadable(file.path, "The zip has a password or an unusual compression. Make a plain zip.")
    names = set(archive.namelist())
    if "xl/workbook.xml" in names:
        budget.spend(file.path, files=1, unpacked_bytes=size)
        yield file
        return
    if names & {"mimetype", "[Content_Types].xml"}:
        raise unreadable(file.path, "This kind of document cannot be read. Save it as xlsx or CSV.")
    for entry in sorted(entries, key=lambda entry: entry.filename):
        member = PurePosixPath(entry.filename.replace("\\", "/"))
        if not any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in member.parts):
            inner = File(
                f"{file.path}/{member}",
                file.part,
                b"",
                file.member.with_name(stem(file.member.name) or "_") / member if file.member else member,
            )
            with archive.open(entry) as stream:
                data = b"" if inner.is_document else stream.read(entry.file_size + 1)
            yield from _unpack(replace(inner, data=data), budget, depth + 1)
