"""The alphabet and time slots in which a day is written as a chain."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, model_validator

from dayloom.errors import MAX_FAULTS, Fault, InvalidInputError
from dayloom.schema import Options

MINUTES_PER_DAY = 1440
ACTIVITY_NAMES = {
    "H": "home",
    "W": "work",
    "S": "school",
    "A": "escort",
    "M": "shopping",
    "L": "meal",
    "R": "recreation",
    "E": "errands",
    "C": "mode change",
    "N": "overnight",
    "O": "other",
}

Codes = NDArray[np.uint8]
"""Chains as positions in the alphabet; the last axis is the slots."""


class Grid(Options):
    """The defaults are the diary paper's: eleven activities, 38 half-hours from 05:00."""

    activities: str = Field("".join(ACTIVITY_NAMES), pattern=r"^[A-Z]{2,26}$")
    """One letter for each activity. Home is H, or the first letter where there is no H."""
    start_minute: int = Field(300, ge=0, lt=MINUTES_PER_DAY)
    """When the first slot begins, in minutes after midnight."""
    slot_minutes: int = Field(30, ge=5, le=240)
    slots: int = Field(38, ge=2, le=288)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.activities)) < len(self.activities):
            raise ValueError("activities must not repeat a letter")
        if self.slots * self.slot_minutes > MINUTES_PER_DAY:
            raise ValueError("slots times slot_minutes must not exceed 24 hours")
        return self

    def __str__(self) -> str:
        return f"{self.slots} slots of {self.slot_minutes} minutes from {self.clock(0)} in {self.activities}"

    @property
    def home(self) -> str:
        return "H" if "H" in self.activities else self.activities[0]

    @property
    def names(self) -> list[str]:
        return [ACTIVITY_NAMES.get(letter, letter) for letter in self.activities]

    def clock(self, slot: int) -> str:
        """When a slot begins; past midnight the hours run on, as in 25:30."""
        hours, minutes = divmod(self.start_minute + slot * self.slot_minutes, 60)
        return f"{hours:02}:{minutes:02}"

    def chain_fault(self, chain: str) -> str | None:
        """Why this text is not a chain, if it is not."""
        if len(chain) != self.slots:
            return f"The chain has {len(chain)} letters and needs {self.slots}, one for each slot."
        if unknown := sorted(set(chain) - set(self.activities)):
            return f"The chain has the unknown letter {unknown[0]!r}. Use {self.activities}."
        return None

    def encode(self, chains: Sequence[str] | pl.Series) -> Codes:
        """Chains as an array of shape (chains, slots)."""
        text = pl.Series(chains, dtype=pl.String).fill_null("")
        valid = text.str.contains(f"^[{self.activities}]{{{self.slots}}}$")
        if not valid.all():
            rows = (~valid).arg_true().head(MAX_FAULTS)
            raise InvalidInputError.of(
                [Fault(row=row + 1, column="chain", message=str(self.chain_fault(text[row]))) for row in rows]
            )
        positions = np.zeros(128, np.uint8)
        positions[self._letters] = np.arange(len(self.activities))
        letters = np.frombuffer(text.str.join("").item().encode(), np.uint8)
        return positions[letters].reshape(len(text), self.slots)

    def decode(self, codes: Codes) -> pl.Series:
        """The chains of an array of shape (chains, slots)."""
        return pl.Series("chain", self.as_bytes(codes), dtype=pl.Binary).cast(pl.String)

    def as_bytes(self, codes: Codes) -> NDArray[np.bytes_]:
        """One string for each chain, which sorts as the chain does."""
        return np.ascontiguousarray(self._letters[codes]).view(f"S{self.slots}").ravel()

    def one_hot(self, codes: Codes) -> NDArray[np.float32]:
        """Adds a last axis of activities."""
        return np.eye(len(self.activities), dtype=np.float32)[codes]

    @property
    def _letters(self) -> Codes:
        return np.frombuffer(self.activities.encode(), np.uint8)
