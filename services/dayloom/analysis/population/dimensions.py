"""Turns a query's `by`, `bands` and filters into the axes of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dayloom.analysis.population.attributes import UNKNOWN, Attribute
from dayloom.analysis.population.bands import band_labels, band_of, check_edges, parse_number
from dayloom.analysis.population.population import Floats, Mask, Population
from dayloom.analysis.population.schema import FAMILIES, Disclosure
from dayloom.errors import ForbiddenError, InvalidInputError
from dayloom.schema import column_name

SOURCE = "source of day"
"""Observed or imputed. A query cannot spell this, so `source` is free to be an attribute's name."""
DAY_DIMENSIONS = ("weekday", "weekend", "day_type", "family", SOURCE)
_WEEKEND = np.array([2, 0, 0, 0, 0, 0, 1, 1], np.uint8)
_CONDITION = re.compile(r"(.+?)(:|>=|<)(.+)", re.DOTALL)


@dataclass(frozen=True)
class Axis:
    """The finest split that a query makes of one variable. Its filters and groups are sets of these levels."""

    unit: Literal["person", "day", "chain"]
    codes: NDArray[np.integer]
    """The level of each unit."""
    values: dict[str, Mask]
    """The levels that each value stands for. A band may stand for several."""
    numbers: Floats | None = None
    """For a numeric attribute, the least number that each level can hold."""
    subtotals: tuple[slice, ...] = ()
    """Runs of levels whose sum another variable gives, as `weekend` does for weekdays."""

    @property
    def size(self) -> int:
        return len(next(iter(self.values.values())))


@dataclass(frozen=True)
class Condition:
    text: str
    name: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (match := _CONDITION.fullmatch(text)):
            raise InvalidInputError(f"{text!r} cannot be read. Write NAME:VALUE, NAME:ONE|OTHER, NAME>=N or NAME<N.")
        return cls(text, column_name(match[1]), match[2], match[3])

    @property
    def edges(self) -> list[float]:
        return [] if self.operator == ":" else [parse_number(self.value, self.text)]

    def levels(self, axis: Axis) -> Mask:
        if self.operator != ":":
            assert axis.numbers is not None
            return axis.numbers >= self.edges[0] if self.operator == ">=" else axis.numbers < self.edges[0]
        wanted = [self.value] if self.value in axis.values else self.value.split("|")
        if absent := [value for value in wanted if value not in axis.values]:
            raise InvalidInputError(
                f"The filter matches no one with {absent[0]!r} for {self.name}. Group by {self.name} to see its values."
            )
        levels: Mask = np.any([axis.values[value] for value in wanted], axis=0)
        return levels


def parse_bands(bands: Sequence[str]) -> dict[str, list[float]]:
    edges = {}
    for text in bands:
        written, _, numbers = text.rpartition(":")
        name = column_name(written)
        if not name or name in edges or numbers.count(",") >= 50:
            raise InvalidInputError(f"{text!r} cannot be used. Give an attribute up to 50 edges once: age:18,35,65.")
        edges[name] = sorted({parse_number(number, text) for number in numbers.split(",")})
    return edges


def usable_attributes(population: Population, rules: Disclosure) -> dict[str, Attribute]:
    published = population.attributes if rules.published is None else rules.published
    return {name: attribute for name, attribute in population.attributes.items() if name in published}


def find_attribute(population: Population, name: str, rules: Disclosure) -> Attribute:
    usable = usable_attributes(population, rules)
    if name in usable:
        return usable[name]
    known = ", ".join(usable) or "none"
    if rules.published is not None and name not in rules.published:
        raise ForbiddenError(f"{name!r} is not a published attribute. An admin can publish it. Published: {known}.")
    raise InvalidInputError(f"The persons have no attribute {name!r}. They have: {known}.")


def make_axis(
    population: Population,
    name: str,
    bands: list[float],
    cuts: list[float],
    rules: Disclosure,
    *,
    by_value: bool = False,
) -> Axis:
    """`bands` are the edges to group by, and `cuts` those that filters use. `by_value` asks for single values."""
    if name in DAY_DIMENSIONS:
        axis = _day_axis(population, name)
    else:
        axis = _attribute_axis(population, name, [] if by_value and not bands else sorted({*bands, *cuts}), rules)
    if (bands or cuts) and axis.numbers is None:
        raise InvalidInputError(f"{name} is not numeric, so it has no bands or ranges. Write {name}:ONE|OTHER.")
    if not bands or axis.numbers is None:
        return axis
    band = band_of(axis.numbers, bands)
    values = {label: band == at for at, label in enumerate(band_labels(bands))}
    return replace(axis, values={label: levels for label, levels in values.items() if label != UNKNOWN or levels.any()})


def banded_attribute(population: Population, name: str, bands: list[float], rules: Disclosure) -> Attribute:
    attribute = find_attribute(population, name, rules)
    if not bands:
        return attribute
    axis = make_axis(population, name, bands, [], rules)
    band_of_level = np.argmax(list(axis.values.values()), axis=0).astype(np.int16)
    return Attribute(list(axis.values), band_of_level[axis.codes], None)


def _attribute_axis(population: Population, name: str, edges: list[float], rules: Disclosure) -> Axis:
    attribute = find_attribute(population, name, rules)
    if edges and attribute.numbers is not None and not attribute.has_few_values:
        check_edges(name, edges, attribute.numbers, population.persons, rules)
        size = len(edges) + 1 + int(np.isnan(attribute.numbers).any())
        least = np.array([-np.inf, *edges, np.nan][:size])
        return Axis("person", band_of(attribute.numbers, edges), _one_each(band_labels(edges)[:size]), least)
    if not attribute.labels:
        remedy = "Use a coarser attribute." if attribute.numbers is None else f"Give bands, as in {name}:10,20,50."
        raise InvalidInputError(f"{name} has so many values that they would single people out. {remedy}")
    numbers = None
    if attribute.numbers is not None:
        numbers = np.array([np.nan if label == UNKNOWN else float(label) for label in attribute.labels])
    return Axis("person", attribute.codes, _one_each(attribute.labels), numbers)


def _day_axis(population: Population, name: str) -> Axis:
    days = population.days
    if name == "day_type":
        return Axis("day", days.day_type, _one_each([str(at) for at in range(population.day_types)]))
    if name == SOURCE:
        imputed = np.arange(len(days.person), dtype=np.int32) >= population.observed_count
        return Axis("day", imputed.view(np.uint8), _one_each(["observed", "imputed"]))
    if name == "family":
        if population.grid is None:
            raise InvalidInputError("Sensor days have no activity families. Use day_type.")
        return Axis("chain", population.chains.family, _one_each(FAMILIES))
    unknown = [] if days.weekday.all() else [UNKNOWN]
    if name == "weekend":
        return Axis("day", _WEEKEND[days.weekday], _one_each(["no", "yes", *unknown]))
    values = _one_each([*"1234567", *unknown])
    return Axis("day", (days.weekday + 7) % 8, values, subtotals=(slice(0, 5), slice(5, 7)))


def _one_each(labels: Sequence[str]) -> dict[str, Mask]:
    return dict(zip(labels, np.eye(len(labels), dtype=np.bool_), strict=True))
