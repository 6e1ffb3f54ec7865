"""Excel workbooks."""

import io
import re
from collections.abc import Collection
from functools import cache
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dayloom.tables.limits import Budget
from dayloom.tables.records import spelled_columns
from dayloom.tables.sheet import HEADER_ROWS, Sheet, find_header, numbered, unreadable
from dayloom.tables.spelling import spell


def read_workbook(file: str, data: bytes, known: Collection[str], budget: Budget) -> list[Sheet]:
    """The visible sheets that hold anything."""
    sheets = []
    try:
        _Gauge(file, budget).measure(ZipFile(io.BytesIO(data)))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                        sheets.append(_sheet(file, about.name, rows, known, budget))
    except (CalamineError, expat.ExpatError, ValueError, IndexError) as error:
        raise unreadable(file, "The workbook is damaged. Save it again as xlsx or CSV.") from error
    if not sheets:
        raise unreadable(file, "The workbook is empty. Send a header row and its records.")
    return sheets


def _sheet(file: str, title: str, rows: list[list[Any]], known: Collection[str], budget: Budget) -> Sheet:
    # An error cell, such as #DIV/0!, is read as it shows.
    columns = [[getattr(cell, "value", cell) for cell in column] for column in zip(*rows, strict=True)]
    head = [[spell(column[row]) or "" for column in columns] for row in range(min(HEADER_ROWS, len(rows)))]
    position = find_header(head, known)
    budget.spend_table(file, len(rows) - position - 1, len(columns))
    cells, numeric = spelled_columns([column[position + 1 :] for column in columns])
    return Sheet(
        file, tuple(head[position]), cells.height, lambda: iter([numbered(cells, position + 2)]), title, numeric=numeric
    )


class _Gauge:
    """Measures a workbook as a stream, before it is loaded.

    A loaded sheet is a full rectangle with its own copy of each shared text, so a small file with one far cell, or
    one long text in many cells, would take gigabytes.
    """

    def __init__(self, file: str, budget: Budget) -> None:
        self.file, self.budget = file, budget
        self.shared_lengths: list[int] = []
        self.element = self.cell_type = ""
        self.row = self.column = self.rows = self.columns = self.text_bytes = 0

    def measure(self, archive: ZipFile) -> None:
        parts = [
            part
            for part in archive.infolist()
            if not re.search(r"(media|embeddings|printerSettings)/|\.(bin|vml|jpe?g|png|wmf|emf)$|/$", part.filename)
        ]
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            self.row = self.column = self.rows = self.columns = self.text_bytes = 0
            parser = expat.ParserCreate()
            parser.buffer_text = True
            parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
            with archive.open(part) as stream:
                parser.ParseFile(stream)
            self.budget.spend(self.file, document_cells=self.rows * self.columns, unpacked_bytes=self.text_bytes)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.element = name.rpartition(":")[2]
        if self.element == "c":
            self.cell_type = attributes.get("t", "")
            place = attributes.get("r", "")
            letters = place.rstrip("0123456789")
            self.column = _column_number(letters) if letters else self.column + 1
            self.row = int(place[len(letters) :] or self.row)
        elif self.element in ("v", "is") and (self.row > self.rows or self.column > self.columns):
            # Cells that are only formatted hold no value, and are not loaded.
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            self.budget.check(self.file, document_cells=self.rows * self.columns)
        elif self.element == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif self.element == "si":
            self.shared_lengths.append(0)

    def _text(self, text: str) -> None:
        if self.element == "t" and self.shared_lengths and not self.row:
            self.shared_lengths[-1] += len(text)
        elif self.element == "v" and self.cell_type == "s" and text.strip():
            self.text_bytes += self.shared_lengths[int(text)]


@cache
def _column_number(letters: str) -> int:
    if not re.fullmatch(r"[A-Z]{1,3}", letters):
        raise ValueError(f"{letters} is not a column")
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
