"""Finds the days of each group that a query asks for, and withholds the groups that may not be shown."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from dayloom.analysis.population.dimensions import (
    SOURCE,
    Axis,
    Condition,
    find_attribute,
    make_axis,
    parse_bands,
    usable_attributes,
)
from dayloom.analysis.population.disclosure import Box, People, Tables, with_levels
from dayloom.analysis.population.population import Index, Mask, Population
from dayloom.analysis.population.sample import Sample
from dayloom.analysis.population.schema import Disclosure, Grouping
from dayloom.errors import InvalidInputError, TooLargeError

MAX_VARIABLES = 5
MAX_CELLS = 20_000
MAX_GROUPS = 1000
_FIRST_LOOK = 300


@dataclass(frozen=True)
class Group:
    values: dict[str, str]
    box: Box

    @property
    def name(self) -> dict[str, Any]:
        """The fields that name this group in an answer."""
        return {"group": " / ".join(self.values.values()) or "all", "values": self.values}


class Selection:
    """Sorts the days once into the cells of a table, with an axis for each variable that the query names."""

    def __init__(self, population: Population, grouping: Grouping, filters: Sequence[str], rules: Disclosure) -> None:
        self.population, self._rules = population, rules
        self._weights = population.weights(grouping.source)
        if len(set(grouping.by)) < len(grouping.by):
            raise InvalidInputError("`by` repeats a name. Give each once.")
        self._by = grouping.by
        conditions = [Condition.parse(text) for text in filters]
        named = {*grouping.by, *(condition.name for condition in conditions)}
        if "source" in named - usable_attributes(population, rules).keys():
            raise InvalidInputError("Observed and imputed days take different weights. Ask for each with `source`.")
        if grouping.source != "all":
            conditions.append(Condition(f"source={grouping.source}", SOURCE, ":", grouping.source))
        self._named = self._make_axes(grouping, conditions)
        # In order of name, so that the same cells are hidden however the query is written.
        self._axes = [self._named[name] for name in sorted(self._named)]
        self._shape = tuple(axis.size for axis in self._axes)
        if len(self._axes) - 1 > MAX_VARIABLES or math.prod(self._shape) > 2 * MAX_CELLS:
            raise TooLargeError(
                f"A query can group and filter by {MAX_VARIABLES} variables, whose values make up to "
                f"{MAX_CELLS} combinations. Use fewer, or coarser ones."
            )
        self._by_draw = self.uses("family")
        self._sort_into_cells()
        self.whole = Group({}, tuple(np.ones(size, np.bool_) for size in self._shape))
        for condition in conditions:
            levels = condition.levels(self._named[condition.name])
            self.whole = Group({}, self._narrowed(self.whole.box, condition.name, levels))
        if self._tables.is_empty(self.whole.box):
            if named & {"weekday", "weekend"} and not population.days.weekday.any():
                raise InvalidInputError("No weekday is known in this survey. Send dates, weekdays or day 1's weekday.")
            asked = " and ".join(condition.text for condition in conditions)
            raise InvalidInputError(f"The filter matches no one, or only days of zero weight: {asked}. Widen it.")

    def groups(self) -> Iterator[Group]:
        """Empty groups are listed too: leaving them out would tell which values a few people have."""
        choices = [
            [value for value, levels in self._named[name].values.items() if self._is_asked_for(name, levels)]
            for name in self._by
        ]
        if math.prod(map(len, choices)) > MAX_GROUPS:
            raise TooLargeError(f"That makes more than {MAX_GROUPS} groups. Group by less, or add a filter.")
        for values in product(*choices):
            group = self.whole
            for name, value in zip(self._by, values, strict=True):
                group = self.within(group, name, value)
            yield group

    def within(self, group: Group, name: str, value: str) -> Group:
        return Group(group.values | {name: value}, self._narrowed(group.box, name, self._named[name].values[value]))

    def uses(self, *names: str) -> bool:
        return any(name in self._named for name in names)

    def is_open(self, group: Group) -> bool:
        return self._tables.is_open(group.box)

    def has_enough(self, group: Group) -> bool:
        return self._tables.has_enough(group.box)

    def sample(self, group: Group) -> Sample | None:
        """The group's days, or None if it is withheld."""
        if not self.is_open(group):
            return None
        source = self._position(SOURCE)
        wanted = group.box[source]
        observed, imputed = (self._units(with_levels(group.box, source, np.arange(2) == at)) for at in (0, 1))
        if not wanted[1]:
            imputed = imputed[:0]
        days, draws = (self.population.day_of(imputed), imputed) if self._by_draw else (imputed, None)
        return Sample(self.population, self._weights, observed if wanted[0] else observed[:0], days, draws, observed)

    def _make_axes(self, grouping: Grouping, conditions: list[Condition]) -> dict[str, Axis]:
        bands, axes = parse_bands(grouping.bands), {}
        for name in bands:
            find_attribute(self.population, name, self._rules)
        for name in dict.fromkeys([*grouping.by, *(condition.name for condition in conditions), SOURCE]):
            own = [condition for condition in conditions if condition.name == name]
            cuts = [edge for condition in own for edge in condition.edges]
            by_value = name in grouping.by or len(cuts) < len(own)
            axes[name] = make_axis(self.population, name, bands.get(name, []), cuts, self._rules, by_value=by_value)
        return axes

    def _sort_into_cells(self) -> None:
        """The units are days, but draws where families matter, since a day's draws differ in family."""
        population = self.population
        strides = [math.prod(self._shape[at + 1 :]) for at in range(len(self._shape))]

        def add(cells: Any, unit: str) -> Any:
            axes = zip(self._axes, strides, strict=True)
            return sum((axis.codes.astype(np.uint16) * stride for axis, stride in axes if axis.unit == unit), cells)

        cells = add(np.zeros(len(population.persons.weight), np.uint16), "person")
        cells = add(cells.take(population.days.person), "day")
        if self._by_draw:
            cells = add(cells[population.day_of(np.arange(len(population.chains.family)))], "chain")
        self._order = np.argsort(cells, kind="stable")
        self._starts = np.searchsorted(
            cells, np.arange(math.prod(self._shape) + 1, dtype=np.uint16), sorter=self._order
        )
        sizes = np.diff(self._starts)
        people = np.full(len(sizes), People(frozenset(), frozenset(), self._rules))
        for cell in np.flatnonzero(sizes).tolist():
            units = self._cell(cell)
            first = self._people(units[:_FIRST_LOOK])
            people[cell] = first if first.enough or len(units) <= _FIRST_LOOK else self._people(units)
            # Many days of no weight, such as weekends under a weekday weight, give nothing away and need no cover.
            if not people[cell].persons and self._people(units, weightless=True).enough:
                sizes[cell] = 0
        self._tables = Tables(
            people.reshape(self._shape), sizes.reshape(self._shape), [axis.subtotals for axis in self._axes]
        )

    def _people(self, units: Index, *, weightless: bool = False) -> People:
        days = self.population.day_of(units) if self._by_draw else units
        persons = self.population.days.person[days[(self._weights[days] > 0) | weightless]].astype(np.intp)
        return People.of(persons, self.population.persons.household[persons].astype(np.intp), self._rules)

    def _cell(self, cell: int) -> Index:
        return self._order[self._starts[cell] : self._starts[cell + 1]]

    def _units(self, box: Box) -> Index:
        cells = np.ravel_multi_index(np.ix_(*box), self._shape).ravel().tolist()
        return np.concatenate([self._cell(cell) for cell in cells])

    def _position(self, name: str) -> int:
        return sorted(self._named).index(name)

    def _narrowed(self, box: Box, name: str, levels: Mask) -> Box:
        axis = self._position(name)
        return with_levels(box, axis, box[axis] & levels)

    def _is_asked_for(self, name: str, levels: Mask) -> bool:
        return bool((levels & self.whole.box[self._position(name)]).any())
