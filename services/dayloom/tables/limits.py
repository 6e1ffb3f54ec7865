"""How much one batch may hold, checked before the memory is spent."""

from collections import Counter

from pydantic import Field

from dayloom.errors import TooLargeError
from dayloom.schema import Options


class ReadLimits(Options):
    unpacked_bytes: int = Field(2**30, ge=1)
    """Of all files together, after decompression."""
    rows: int = Field(50_000_000, ge=1)
    columns: int = Field(10_000, ge=1)
    """Of any one file or table."""
    cells: int = Field(500_000_000, ge=1)
    document_cells: int = Field(10_000_000, ge=1)
    """Cells in workbooks and JSON, which take far more memory than those in CSV and Parquet."""
    files: int = Field(20_000, ge=1)


class Budget:
    """What one batch has used of its limits."""

    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self._spent: Counter[str] = Counter()

    def check(self, file: str, **amounts: int) -> None:
        """Refuses amounts that would pass their limits, which are named as in `ReadLimits`."""
        for name, amount in amounts.items():
            if self._spent[name] + amount > (limit := getattr(self.limits, name)):
                remedy = {
                    "columns": "Leave out the columns that are not needed.",
                    "document_cells": "Send CSV or Parquet, or several smaller batches.",
                }.get(name, "Send several smaller batches.")
                raise TooLargeError(
                    f"{file} takes the batch past its limit of {limit:,} {name.replace('_', ' ')}. {remedy}"
                )

    def spend(self, file: str, **amounts: int) -> None:
        self.check(file, **amounts)
        self._spent.update(amounts)

    def spend_table(self, file: str, rows: int, columns: int) -> None:
        self.check(file, columns=columns)
        self.spend(file, rows=rows, cells=rows * columns)
