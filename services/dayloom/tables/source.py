"""The sheets of one table that share a header, read as one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import polars as pl

from dayloom.schema import column_name
from dayloom.tables.dates import ORDERS, days_after_base, orders_shown, split_timestamps
from dayloom.tables.fields import FIELDS, OPEN_TABLES, TIME_FIELDS
from dayloom.tables.layout import Column, Layout, Table
from dayloom.tables.numbers import are_codes, marks_shown
from dayloom.tables.sheet import BLOCK_CELLS, FILE, Sheet
from dayloom.tables.spelling import loose, tidy

_INDEX_NAME = re.compile(r"unnamed:_\d+(\.\d+)?|\.\.\.\d+|_*index_level_\d+_*")
_USUAL_INDEX_NAME = re.compile("x|index")


class Source:
    def __init__(self, name: str, layout: Layout, sheets: dict[int, Sheet], owners: dict[int, str]) -> None:
        """`sheets` go by their position in the log's files, as do `owners`, the persons that their paths name."""
        self.layout, self.sheets, self.owners = layout, sheets, owners
        self.table = layout.tables.get(name, Table())
        self.into = self.table.into or name
        self.first = next(iter(sheets.values()))
        self.numeric = frozenset[str]().union(*(sheet.numeric for sheet in sheets.values()))
        self.is_text: dict[str, bool] = {}
        """For columns that may be features, once a value has been seen."""
        self._orders = set(ORDERS)
        self._codes: dict[str, bool] = {}
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._loose: dict[str, list[str]] = defaultdict(list)
        for position, header in enumerate(self.first.header):
            self._exact[column_name(header)].append(str(position))
            self._loose[loose(header)].append(str(position))

    def find(self, name: str) -> list[str]:
        """The positions of the columns that answer to a name."""
        return self._exact.get(column_name(name)) or self._loose.get(loose(name) or "?", [])

    def header(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self.first.header[int(found[0])].strip() if (found := self.find(name)) else name

    def main_column(self, field: str, spec: Column) -> str | None:
        return next((name for name in spec.names(field) if self.find(name)), None)

    def lacks(self, field: str, spec: Column) -> list[str]:
        """The columns that a field needs and the file does not have."""
        names, fallback = spec.names(field), spec.from_file or spec.value is not None
        main = names[:1] if not fallback and self.main_column(field, spec) is None else []
        return main + [name for name in spec.companions if not self.find(name)]

    @cached_property
    def wanted(self) -> dict[str, Column]:
        """Every native or listed field, whether or not the file has it."""
        return dict.fromkeys(FIELDS[self.into].all, Column()) | self.table.columns

    @cached_property
    def present(self) -> dict[str, Column]:
        return {field: spec for field, spec in self.wanted.items() if not self.lacks(field, spec)}

    @cached_property
    def used(self) -> list[str]:
        """The names of the columns that fields are read from."""
        names = [
            name for field, spec in self.present.items() for name in (self.main_column(field, spec), *spec.companions)
        ]
        return [name for name in names if name]

    @cached_property
    def unused(self) -> list[str]:
        return [name for name in self._without(self.used) if name not in self.others]

    def _without(self, names: Iterable[str]) -> list[str]:
        taken = {position for name in names for position in self.find(name)}
        return [name for name, positions in self._exact.items() if name and not taken.issuperset(positions)]

    @cached_property
    def others(self) -> list[str]:
        """The unlisted columns that become attributes or features under their own names."""
        keep = self.into in OPEN_TABLES and self.table.other_columns == "keep"
        reserved = {*self.wanted, *(("day", "weekday", "household_id") if self.into == "features" else ())}
        # A column that is only consulted, as in `cases`, is still an attribute or feature of its own.
        read = [name for field, spec in self.present.items() for name in (self.main_column(field, spec), *spec.join)]
        unread = self._without(filter(None, read))
        return [name for name in unread if keep and name not in reserved and not self._holds_row_numbers(name)]

    def _holds_row_numbers(self, name: str) -> bool:
        """As a feature, the row numbers that pandas and R save would pass for a trend in time."""
        if _INDEX_NAME.fullmatch(name):
            return True
        if not _USUAL_INDEX_NAME.fullmatch(name):
            return False
        position = self.find(name)[0]
        follows_a_named_column = any(header.strip() for header in self.first.header[: int(position)])
        if follows_a_named_column or (block := next(self.blocks(), None)) is None:
            return False
        numbers = block[position].drop_nulls().cast(pl.Int64, strict=False)
        return not numbers.has_nulls() and len(numbers) > 2 and bool((numbers.diff() > 0).all())

    def blocks(self) -> Iterator[pl.DataFrame]:
        """The rows with their `FILE`. Small files are gathered, since each block has a fixed cost."""
        gathered: list[pl.DataFrame] = []
        cells = 0
        for number, sheet in self.sheets.items():
            for block in sheet.blocks():
                gathered.append(block.with_columns(pl.lit(number, pl.UInt32).alias(FILE)))
                cells += block.height * block.width
                if cells >= BLOCK_CELLS // 4:
                    yield pl.concat(gathered).rechunk()
                    gathered, cells = [], 0
        if gathered:
            yield pl.concat(gathered).rechunk()

    def _scan(self, names: Sequence[str]) -> Iterator[pl.Series]:
        positions = {position for name in names for position in self.find(name)}
        for block in self.blocks():
            yield from (tidy(block[position].unique()) for position in positions - self.numeric)

    def date_orders(self, readings: Iterable[Collection[str]]) -> set[str]:
        """The orders of day, month and year that fit these files, given those that fit each of some dates in them."""
        if self.layout.date_order:
            return {self.layout.date_order}
        self._orders.intersection_update(*readings)
        return self._orders if len(self._orders) < 2 else self._orders_of_all_dates

    @cached_property
    def _orders_of_all_dates(self) -> set[str]:
        dated = (
            cells.filter(cells.str.contains(r"^\D*\d\d?[-/. ]+\d\d?[-/. ]+\d\d")) for cells in self._scan(self.used)
        )
        return orders_shown({text for cells in dated for text in split_timestamps(cells)[0].drop_nulls().unique()})

    @cached_property
    def base_day(self) -> int:
        """Which of the base dates stands for the day itself in these files: the earliest. Later ones pass 24:00."""
        names = [self.main_column(field, spec) for field, spec in self.present.items() if field in TIME_FIELDS]
        days = set[int | None]()
        for cells in self._scan([name for name in names if name]):
            # Excel shows no date before 24:00, and its day 0 is 31 December.
            days |= {
                1 if text is None else days_after_base(text)
                for text in split_timestamps(cells.drop_nulls())[0].unique()
            }
        return min((day for day in days if day is not None), default=1)

    def holds_codes(self, name: str) -> bool:
        """Whether a column, over all of its blocks, holds codes that only look like numbers."""
        if name not in self._codes:
            parts = list(self._scan([name]))
            self._codes[name] = bool(parts) and are_codes(pl.concat(parts))
        return self._codes[name]

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that these files' numbers prove."""
        if self.layout.decimal_mark:
            return {self.layout.decimal_mark}
        return set[str]().union(*map(marks_shown, self._scan([*self.used, *self.others])))
