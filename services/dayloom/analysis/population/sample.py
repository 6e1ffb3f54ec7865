"""One group's days: their totals, and replicates of those totals for intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dayloom.analysis.population.columns import WEIGHT, Columns, add_chains, add_rows
from dayloom.analysis.population.jackknife import ratio
from dayloom.analysis.population.population import ONE, REPLICATES, Floats, Index, Population
from dayloom.analysis.population.schema import Counts


@dataclass(frozen=True)
class Sample:
    population: Population
    weights: Floats
    """Of all the population's days."""
    observed: Index
    imputed: Index
    draws: Index | None
    """Where only some draws belong to the group, their chains. `imputed` then names the day of each."""
    evidence: Index
    """The group's observed days, even where only its imputed days are asked for."""

    @cached_property
    def columns(self) -> Columns:
        return Columns.of(self.population.grid, self.population.day_types)

    @cached_property
    def imputed_weights(self) -> Floats:
        return self.weights[self.imputed] / (1 if self.draws is None else self.population.draws)

    @cached_property
    def person_weights(self) -> Floats:
        """What each of the population's persons weighs in this group."""
        return self._by_person(self.observed, self.weights[self.observed]) + self._by_person(
            self.imputed, self.imputed_weights
        )

    def counts(self) -> Counts:
        present = np.zeros(len(self.person_weights), np.bool_)
        for days in (self.observed, self.imputed):
            present[self.population.days.person[days]] = True
        weights = self.person_weights / self.person_weights.max()
        return Counts(
            person_count=int(np.count_nonzero(present)),
            household_count=int(np.count_nonzero(np.bincount(self.population.persons.household[present]))),
            observed_day_count=len(self.observed),
            imputed_day_count=round(len(self.imputed) / (1 if self.draws is None else max(self.population.draws, 1))),
            effective_sample_size=float(weights.sum() ** 2 / np.square(weights).sum()),
        )

    def totals(self, *, day_types: bool = True) -> tuple[Floats, Floats]:
        """Of the observed days and of the imputed ones, in `columns`."""
        observed, imputed = self._totals(None, 1, day_types)
        return observed[0], imputed[0]

    def replicates(self, parts: Index | None = None, part_count: int = 1) -> Floats:
        """Totals of shape (1 + replicates, parts, columns), where `parts` gives each person's part.

        Row 0 is the whole sample. Each other row leaves out a hundredth of the households, and is shaken by the
        error that imputation adds.
        """
        bins = self.population.persons.replicate.astype(np.intp) * part_count + (0 if parts is None else parts)
        count = REPLICATES * part_count
        observed, imputed = (part.reshape(REPLICATES, part_count, -1) for part in self._totals(bins, count, True))
        whole = (observed + imputed).sum(axis=0, keepdims=True)
        return np.concatenate([whole, whole - observed - imputed + self._imputation_error(bins, whole, imputed)])

    def replicate_weights(self) -> Floats:
        """The weight that each replicate leaves out."""
        return _sums(self.population.persons.replicate, self.person_weights, REPLICATES)

    def _totals(self, person_bins: Index | None, count: int, day_types: bool) -> tuple[Floats, Floats]:
        population, columns = self.population, self.columns
        observed, imputed = columns.zeros(count), columns.zeros(count)
        observed_bins, bins = (self._bins(person_bins, days) for days in (self.observed, self.imputed))
        observed_weights, weights = self.weights[self.observed], self.imputed_weights
        self._add_chains(observed, observed_bins, observed_weights, self.observed)
        if self.draws is not None:
            self._add_chains(imputed, bins, weights, self.draws)
        elif len(self.imputed):
            rows = self.imputed - population.observed_count
            add_rows(imputed, bins, weights / population.draws, rows, population.imputed.marks, WEIGHT)
            add_rows(imputed, bins, weights / ONE, rows, population.imputed.profiles, columns.occupancy.start)
        if day_types:
            memberships, first = population.days.memberships, columns.day_types.start
            add_rows(observed, observed_bins, observed_weights / ONE, self.observed, memberships, first)
            add_rows(imputed, bins, weights / ONE, self.imputed, memberships, first)
        return observed, imputed

    def _imputation_error(self, person_bins: Index, whole: Floats, imputed: Floats) -> Floats:
        """The imputer's drift counts as one more standard error. Its signs are fixed, so it cancels in a change."""
        signs = np.resize([1, -1], REPLICATES)[:, None, None] / np.sqrt(REPLICATES)
        noise = self._prediction_noise(person_bins, REPLICATES * imputed.shape[1]).reshape(imputed.shape)
        imputed_share = ratio(imputed.sum(axis=0)[:, WEIGHT, None], whole[..., WEIGHT, None])
        error: Floats = noise + signs * self.population.drift * imputed_share * whole
        return error

    def _prediction_noise(self, person_bins: Index, count: int) -> Floats:
        """Noise whose variance is what resampling misses, because it takes predictions for observations.

        An imputer learns the group's days from its n observed ones, so it is off by their mean residual. With weight
        F on the imputed days and O on the observed ones, that adds s2 * F * (F + 2 O) / n to the variance of a
        total, where s2 is the variance of a day about its prediction. Half the squared difference of two draws
        estimates s2. Weekdays say little about weekends, so the two are taken apart.
        """
        population, error = self.population, self.columns.zeros(count)
        if not len(self.imputed):
            return error

        def by_kind(days: Index, weights: Floats | None = None) -> Floats:
            return _sums(population.days.weekday[days] >= 6, weights, 2)

        on_imputed = by_kind(self.imputed, self.imputed_weights)
        on_observed = by_kind(self.observed, self.weights[self.observed])
        evidence = np.maximum(by_kind(self.evidence), 1)
        scale = (on_imputed + 2 * on_observed) / evidence

        first = population.observed_count
        if self.draws is None:
            chains = (first + (self.imputed[:, None] - first) * population.draws + np.arange(2)).ravel()
        else:
            chains = self.draws[(self.draws - first) % population.draws < 2]
        days = population.day_of(chains)
        sign = 1 - 2 * ((chains - first) % population.draws)
        shake = sign * np.sqrt(self.weights[days] * scale[(population.days.weekday[days] >= 6).astype(np.intp)] / 2)
        bins = self._bins(person_bins, days)
        self._add_chains(error, bins, shake, chains)
        np.add.at(error[:, self.columns.day_types], (bins, population.chains.day_type[chains]), shake)
        return error

    def _add_chains(self, totals: Floats, bins: Index, weights: Floats, rows: Index) -> None:
        chains = self.population.chains
        add_chains(totals, bins, weights, rows, chains.codes, chains.family, self.columns.activities)

    def _bins(self, person_bins: Index | None, days: Index) -> Index:
        return np.zeros(len(days), np.intp) if person_bins is None else person_bins[self.population.days.person[days]]

    def _by_person(self, days: Index, weights: Floats) -> Floats:
        return _sums(self.population.days.person[days], weights, len(self.population.persons.weight))


def _sums(bins: ArrayLike, weights: Floats | None, count: int) -> Floats:
    return np.asarray(np.bincount(bins, weights, count), np.float64)
