"""What each group does through the day."""

from typing import Any

import numpy as np

from dayloom.analysis.population.columns import WEIGHT, Columns, add_chains
from dayloom.analysis.population.dimensions import SOURCE
from dayloom.analysis.population.jackknife import Jackknife
from dayloom.analysis.population.measures import Times, means, occupancy, summing_to_one
from dayloom.analysis.population.population import Floats, Population
from dayloom.analysis.population.schema import Disclosure, TimeUse, TimeUseFigures, TimeUseGroup, TimeUseQuery
from dayloom.analysis.population.selection import Group, Selection
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid


def time_use(population: Population, query: TimeUseQuery, rules: Disclosure) -> TimeUse:
    if population.grid is None:
        raise InvalidInputError("Sensor days have no activities, so they have no time use. Compare routine types.")
    selection = Selection(population, query, query.filter, rules)
    figures = _Figures(population.grid, Columns.of(population.grid, population.day_types), query)
    return TimeUse(
        activities=population.grid.activities,
        times=figures.times.labels,
        source=query.source,
        weight=population.weight_kind(query.source),
        confidence=query.confidence if query.intervals else None,
        groups=[_group(selection, group, figures, query) for group in selection.groups()],
    )


class _Figures:
    """Every figure is worked out as a share of its greatest possible value, so that one kind of interval suits all."""

    def __init__(self, grid: Grid, columns: Columns, query: TimeUseQuery) -> None:
        self.grid, self.columns, self.times = grid, columns, Times.of(grid, query.resolution)
        self.greatest = {
            "minutes": grid.slots * grid.slot_minutes,
            "changes": self.times.begins[:, 1:].sum(axis=1),
            "changes_per_day": grid.slots - 1,
        }

    def as_shares(self, totals: Floats) -> dict[str, Floats]:
        day = means(totals)
        by_slot, changes = summing_to_one(occupancy(day, self.columns)), day[..., self.columns.changes]
        return {
            "shares": self.times.covers @ by_slot,
            "minutes": by_slot.mean(axis=-2),
            "participation": day[..., self.columns.participation],
            "changes": changes @ self.times.begins.T / np.maximum(self.greatest["changes"], 1),
            "changes_per_day": changes.sum(axis=-1) / self.greatest["changes_per_day"],
        }

    def fields(self, shares: dict[str, Floats]) -> dict[str, Any]:
        return {name: (share * self.greatest.get(name, 1)).tolist() for name, share in shares.items()}

    def at_home(self, weight: float) -> Floats:
        """The totals of that much weight of days spent at home."""
        totals, first = self.columns.zeros(1), np.zeros(1, np.intp)
        chain = self.grid.encode([self.grid.home * self.grid.slots])
        add_chains(totals, first, np.array([weight]), first, chain, np.zeros(1, np.uint8), self.columns.activities)
        return totals.ravel()


def _group(selection: Selection, group: Group, figures: _Figures, query: TimeUseQuery) -> TimeUseGroup:
    if (sample := selection.sample(group)) is None:
        return TimeUseGroup(**group.name, withheld=True)
    counts = sample.counts()
    observed, imputed = sample.totals(day_types=False)
    estimate = figures.fields(figures.as_shares(observed + imputed))
    answer = TimeUseGroup(**group.name, withheld=False, **counts.model_dump(), **estimate)
    if query.intervals:
        jackknife = Jackknife.of(sample.replicate_weights(), effective_size=counts.effective_sample_size or 1)
        replicates = figures.as_shares(sample.replicates()[:, 0])
        bounds = {name: jackknife.share_bounds(share, query.confidence) for name, share in replicates.items()}
        answer.low, answer.high = (
            TimeUseFigures(**figures.fields({name: pair[end] for name, pair in bounds.items()})) for end in (0, 1)
        )
    if _has_bound(selection, group, query):
        bound = figures.as_shares(observed + figures.at_home(imputed[WEIGHT]))
        answer.if_absent_at_home = TimeUseFigures(**figures.fields(bound))
    return answer


def _has_bound(selection: Selection, group: Group, query: TimeUseQuery) -> bool:
    # A day at home would leave its family and day type, so those groups have no bound.
    if (
        not selection.population.absent_days_may_be_home
        or query.source != "all"
        or selection.uses("family", "day_type")
    ):
        return False
    # Beside the estimate, the bound tells the observed days from the imputed ones.
    return selection.is_open(selection.within(group, SOURCE, "observed"))
