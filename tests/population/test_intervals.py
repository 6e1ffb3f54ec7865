from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.quick_imputer import complete
from dayloom.analysis.population.build import build_population
from tests.population.surveys import GRID, HOME, WORK, ask, people, population_of, weeks


def working(chances, rng):
    return pl.Series(np.where(rng.random(len(chances)) < chances, WORK, HOME))


def width(group):
    return group.high.participation[1] - group.low.participation[1]


def test_width_matches_a_bootstrap_of_households():
    rng = np.random.default_rng(0)
    household = np.arange(1200) // 3
    weights = rng.lognormal(0, 0.4, 400)
    persons = people(household_id=household.astype(str), weight=weights[household])
    days = weeks(persons).with_columns(chain=working(rng.beta(1, 1, 400).repeat(21), rng))
    means = (days["chain"] == WORK).to_numpy().reshape(400, 21).mean(axis=1)
    picks = rng.integers(400, size=(2000, 400))
    low, high = np.quantile(np.average(means[picks], axis=1, weights=weights[picks]), [0.025, 0.975])
    assert width(ask(population_of(persons, days), intervals=True)["all"]) == pytest.approx(high - low, rel=0.15)


def test_imputed_days_do_not_pass_for_observations():
    # Half of the people report nothing, so their days are imputed from the other half and add no information.
    rng = np.random.default_rng(0)
    persons = people(kind=["a"] * 300)
    ratios = []
    for _ in range(12):
        chains = pl.when(pl.col("person_id") < "p00150").then(working(np.full(2100, 0.4), rng))
        population = population_of(persons, weeks(persons).with_columns(chain=chains))
        ratios.append(width(ask(population, intervals=True)["all"]) / (2 * 1.96 * np.sqrt(0.4 * 0.6 / 1050)))
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_a_biased_imputer_widens_the_interval_to_reach_the_truth():
    persons = people(kind=["a"] * 1000)
    completed = complete(weeks(persons, missing=0.4), persons)
    never_out = replace(completed, draws=np.zeros_like(completed.draws))
    group = ask(build_population([never_out], persons, GRID), intervals=True)["all"]
    assert group.participation[1] < 0.25
    assert group.high.participation[1] > 1 / 3


def test_an_activity_never_seen_is_not_known_to_be_absent():
    group = ask(population_of(people(kind=["a"] * 40)), intervals=True)["all"]
    assert group.low.participation[2] == pytest.approx(0, abs=1e-12)
    assert 0.05 < group.high.participation[2] < 0.15
