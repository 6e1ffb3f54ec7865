"""The changes in one group, before they are weighed against all the other tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dayloom.analysis.population.attributes import Attribute
from dayloom.analysis.population.columns import Columns
from dayloom.analysis.population.composition import composition
from dayloom.analysis.population.jackknife import Jackknife
from dayloom.analysis.population.measures import Times, means, occupancy
from dayloom.analysis.population.population import Floats, Population
from dayloom.analysis.population.sample import Sample
from dayloom.analysis.population.schema import FAMILIES, Change, ComparedGroup, CompareOptions, Disclosure, Measure

_SHARES = ("day_type", "family", "participation")


class Contrast:
    def __init__(
        self, like: Population, options: CompareOptions, attributes: Sequence[Sequence[Attribute]], rules: Disclosure
    ) -> None:
        self._grid, self._columns = like.grid, Columns.of(like.grid, like.day_types)
        self._confidence, self._attributes, self._rules = options.confidence, attributes, rules
        self.times = Times.of(like.grid, options.resolution) if like.grid else None
        names: dict[Measure, Sequence[str]] = {"day_type": [str(at) for at in range(like.day_types)]}
        if like.grid:
            activities = like.grid.names
            names |= {
                "family": FAMILIES,
                "minutes": activities,
                "participation": activities,
                "changes_per_day": ["all"],
            }
        names["variety"] = ["all"]
        self._names = [(measure, name) for measure, each in names.items() for name in each]
        self._most = np.array([1 if measure in _SHARES else np.inf for measure, _ in self._names])

    def between(self, samples: Sequence[Sample], name: dict[str, Any]) -> ComparedGroup:
        # Replicates leave out the same households on both sides, so a difference carries their correlation.
        jackknife = Jackknife.of(*(sample.replicate_weights() for sample in samples))
        days = [means(sample.replicates()[:, 0]) for sample in samples]
        first, second = (self._figures(day, jackknife) for day in days)
        change = second - first
        who = self._from_composition(samples, first, second)
        parts = [jackknife.differences(change, self._confidence, self._most)]
        parts += [jackknife.differences(part, self._confidence) for part in (who, change - who)]
        rows = zip(self._names, first[0], second[0], *parts, jackknife.p_values(change), strict=True)
        changes = [
            Change(
                measure=measure,
                name=label,
                first=before,
                second=after,
                change=whole,
                who_was_surveyed=mix,
                how_they_behave=rest,
                p_value=None if np.isnan(p_value) else p_value,
            )
            for (measure, label), before, after, whole, mix, rest, p_value in rows
        ]
        answer = ComparedGroup(
            **name, withheld=False, first=samples[0].counts(), second=samples[1].counts(), changes=changes
        )
        if self.times:
            by_time = self.times.covers @ occupancy(days[1] - days[0], self._columns)
            answer.share_changes = [jackknife.differences(row, self._confidence, 1) for row in by_time.swapaxes(0, 1)]
        return answer

    def _linear(self, totals: Floats) -> Floats:
        """Every measure but variety, in the order of the names."""
        columns = self._columns
        parts = [totals[..., columns.day_types]]
        if self._grid:
            parts += [
                totals[..., columns.families],
                occupancy(totals, columns).sum(axis=-2) * self._grid.slot_minutes,
                totals[..., columns.participation],
                totals[..., columns.changes].sum(axis=-1, keepdims=True),
            ]
        return np.concatenate(parts, axis=-1)

    def _figures(self, day: Floats, jackknife: Jackknife) -> Floats:
        """Variety is the chance that two days differ in type. Adding the variance keeps small samples from losing."""
        types = day[:, self._columns.day_types]
        variety = 1 - np.square(types).sum(axis=1) + jackknife.variance(types).sum()
        return np.column_stack([self._linear(day), variety])

    def _from_composition(self, samples: Sequence[Sample], first: Floats, second: Floats) -> Floats:
        linear = composition(samples, self._attributes, self._linear, self._rules)
        if linear is None:
            return np.zeros_like(first)
        types = slice(self._columns.types)
        # A difference of squares is the sum times the difference, so variety splits as the day types do.
        variety = -((first + second)[:, types] * linear[:, types]).sum(axis=1)
        return np.column_stack([linear, variety])
