"""Persons' attributes, coded once so that a query never touches text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.state import State

UNKNOWN = "unknown"
FEW_VALUES = 20
MAX_VALUES = 500


@dataclass(frozen=True)
class Attribute:
    labels: list[str]
    """Empty where there are so many values that they would single people out."""
    codes: NDArray[np.int16]
    """Each person's position in `labels`."""
    numbers: NDArray[np.float64] | None
    """Each person's value, NaN where unknown, if every known value is a number."""

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        text = column.cast(pl.String).fill_null(UNKNOWN)
        parsed = text.cast(pl.Float64, strict=False)
        numeric = parsed.is_finite().sum() == (text != UNKNOWN).sum() > 0
        numbers = parsed.to_numpy() if numeric else None
        distinct = text.unique().sort()
        if len(distinct) > max(FEW_VALUES, min(MAX_VALUES, len(text) // 2)):
            return cls([], np.zeros(len(text), np.int16), numbers)
        labels = sorted(distinct, key=lambda label: (label == UNKNOWN, numeric and label != UNKNOWN and float(label)))
        return cls(labels, text.cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.int16), numbers)

    @property
    def has_few_values(self) -> bool:
        return 0 < len(self.labels) <= FEW_VALUES

    def to_state(self, name: str) -> State:
        numbers = {} if self.numbers is None else {"numbers": self.numbers}
        return State({"name": name, "labels": self.labels}, {"codes": self.codes, **numbers})

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state.values["labels"], state.arrays["codes"], state.arrays.get("numbers"))
