"""A survey reduced to the arrays that its estimates need. It holds no identifiers."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.population.attributes import Attribute
from dayloom.analysis.population.schema import Source, Weight
from dayloom.errors import InvalidInputError
from dayloom.grid import Codes, Grid
from dayloom.state import State

Floats = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]

ONE = np.iinfo(np.uint16).max
"""Probabilities are kept as whole parts of this, which halves their size and the time to add them up."""
REPLICATES = 100


@dataclass(frozen=True)
class Persons:
    """Arrays of shape (persons,)."""

    household: NDArray[np.int32]
    replicate: NDArray[np.uint8]
    """From a hash of the household's id, so a household that is in two waves is resampled in both at once."""
    weight: Floats


@dataclass(frozen=True)
class Days:
    """Arrays with a row for each day: first the observed days, then the imputed ones."""

    person: NDArray[np.int32]
    weekday: NDArray[np.uint8]
    """1 (Monday) to 7, and 0 where unknown."""
    day_type: NDArray[np.uint16]
    memberships: NDArray[np.uint16]


@dataclass(frozen=True)
class Chains:
    """Arrays with a row for each observed day, then for each draw of each imputed day. Sensor days have no slots."""

    codes: Codes
    family: NDArray[np.uint8]
    day_type: NDArray[np.uint16]
    """For a draw, one sampled from the day's membership."""


@dataclass(frozen=True)
class Imputed:
    """Arrays with a row for each imputed day."""

    profiles: NDArray[np.uint16]
    """Slots by activities, flattened."""
    marks: NDArray[np.uint8]
    """The `Columns.marks` of the day's draws, added up."""


@dataclass(frozen=True)
class Population:
    grid: Grid | None
    """None for sensor days."""
    attributes: dict[str, Attribute]
    persons: Persons
    days: Days
    chains: Chains
    imputed: Imputed
    day_weights: Floats
    """Of the observed days. Empty if the survey has none."""
    drift: Floats
    """See `measure_drift`."""
    has_person_weights: bool
    absent_days_may_be_home: bool

    @property
    def observed_count(self) -> int:
        return len(self.days.person) - len(self.imputed.profiles)

    @property
    def draws(self) -> int:
        return (len(self.chains.codes) - self.observed_count) // max(len(self.imputed.profiles), 1)

    @property
    def day_types(self) -> int:
        return int(self.days.memberships.shape[1])

    def day_of(self, chains: Index) -> Index:
        first = self.observed_count
        return np.where(chains < first, chains, first + (chains - first) // max(self.draws, 1))

    def weight_kind(self, source: Source) -> Weight:
        if source == "observed" and len(self.day_weights):
            return "day"
        return "person" if self.has_person_weights else "none"

    def weights(self, source: Source) -> Floats:
        """Each day's weight in an estimate from this source."""
        weights = self._observed_weights if source == "observed" else self._spread_weights
        if not (weights[: self.observed_count] if source == "observed" else weights).any():
            if source == "observed" and not self.observed_count:
                raise InvalidInputError("No day was observed. Use source=all.")
            raise InvalidInputError(
                f"Every {self.weight_kind(source)} weight is zero. Send weights above zero, or none at all."
            )
        return weights

    @cached_property
    def _spread_weights(self) -> Floats:
        person = self.days.person
        weights: Floats = self.persons.weight[person] / np.bincount(person)[person]
        return weights

    @cached_property
    def _observed_weights(self) -> Floats:
        weights = self.persons.weight[self.days.person]
        weights[: len(self.day_weights)] = self.day_weights
        return weights

    def to_state(self) -> State:
        values: dict[str, Any] = {
            "grid": self.grid and self.grid.model_dump(),
            "has_person_weights": self.has_person_weights,
            "absent_days_may_be_home": self.absent_days_may_be_home,
        }
        tables = {"persons": self.persons, "days": self.days, "chains": self.chains, "imputed": self.imputed}
        parts = {name: State(arrays=_arrays(table)) for name, table in tables.items()}
        # An attribute's name is the user's text, so it cannot be the name of a part.
        attributes = {str(at): attribute.to_state(name) for at, (name, attribute) in enumerate(self.attributes.items())}
        values["attribute_count"] = len(attributes)
        return State(values, {"day_weights": self.day_weights, "drift": self.drift}, parts | attributes)

    @classmethod
    def from_state(cls, state: State) -> Self:
        values, parts = state.values, state.parts
        attributes = [parts[str(at)] for at in range(values["attribute_count"])]
        return cls(
            grid=values["grid"] and Grid(**values["grid"]),
            attributes={part.values["name"]: Attribute.from_state(part) for part in attributes},
            persons=Persons(**parts["persons"].arrays),
            days=Days(**parts["days"].arrays),
            chains=Chains(**parts["chains"].arrays),
            imputed=Imputed(**parts["imputed"].arrays),
            day_weights=state.arrays["day_weights"],
            drift=state.arrays["drift"],
            has_person_weights=values["has_person_weights"],
            absent_days_may_be_home=values["absent_days_may_be_home"],
        )


def _arrays(table: Any) -> dict[str, NDArray[np.generic]]:
    return {field.name: getattr(table, field.name) for field in fields(table)}
