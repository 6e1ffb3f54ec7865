from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from benchmarks.quick_imputer import complete
from dayloom.analysis.population.build import build_population, build_routine_population
from dayloom.analysis.population.compare import compare
from dayloom.analysis.population.frames import to_frame
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import CompareOptions, Comparison
from dayloom.diaries.simulate import simulate_diaries
from dayloom.diaries.simulate_people import HIGH_INCOME
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from tests.population.surveys import GRID, HOME, RULES, WORK, ask, people, population_of, repeated, weeks


def between(first, second, **options):
    return compare(first, second, CompareOptions(**options), RULES)


def change_in(group, measure, name):
    return next(change for change in group.changes if (change.measure, change.name) == (measure, name))


def wave(work_days, **attributes):
    persons = people(**attributes)
    limit = pl.col("person_id").replace_strict(persons["person_id"], work_days)
    chain = pl.when(pl.col("day") <= limit).then(pl.lit(WORK)).otherwise(pl.lit(HOME))
    return population_of(persons, weeks(persons).with_columns(chain=chain))


def test_a_planted_shift_is_found_in_its_group_alone():
    surveys = simulate_diaries(1200, seed=1), simulate_diaries(1200, seed=2, home_shift=0.3)
    first, second = (
        build_population([complete(survey.diary.days, survey.persons, ["income"])], survey.persons, GRID)
        for survey in surveys
    )
    answer = between(first, second, by=["income"])
    assert [group.group for group in answer.groups if any(change.finding for change in group.changes)] == [HIGH_INCOME]
    group = next(group for group in answer.groups if group.group == HIGH_INCOME)
    home = change_in(group, "family", "home")
    assert home.finding
    assert home.how_they_behave.low > 0
    assert home.who_was_surveyed.low < 0 < home.who_was_surveyed.high
    before, after = (ask(side, by=["income"], resolution="hour")[HIGH_INCOME] for side in (first, second))
    assert change_in(group, "minutes", "home").change.value == pytest.approx(
        after.minutes[0] - before.minutes[0], abs=0.01
    )
    assert group.share_changes[6][0].value == pytest.approx(after.shares[6][0] - before.shares[6][0], abs=1e-5)
    assert Comparison.model_validate_json(answer.model_dump_json()) == answer
    row = to_frame(answer).filter(by_income=HIGH_INCOME, measure="family", name="home").row(0, named=True)
    assert (row["change"], row["how_they_behave_low"], row["finding"]) == (
        home.change.value,
        home.how_they_behave.low,
        True,
    )


@pytest.mark.parametrize(("workers_days", "behaviour"), [(5, 0), (3, -2 / 7 * 0.5)])
def test_split_into_who_and_how(workers_days, behaviour):
    first = wave([5] * 60 + [0] * 40, job=repeated(worker=60, retired=40))
    second = wave([workers_days] * 40 + [0] * 60, job=repeated(worker=40, retired=60))
    overall = between(first, second).overall
    work = change_in(overall, "family", "work/education")
    assert work.change.value == pytest.approx((0.4 * workers_days - 0.6 * 5) / 7)
    assert work.how_they_behave.value == pytest.approx(behaviour, abs=1e-4)
    assert work.who_was_surveyed.value + work.how_they_behave.value == pytest.approx(work.change.value)
    unadjusted = change_in(between(first, second, adjust_for=[]).overall, "family", "work/education")
    assert unadjusted.who_was_surveyed.value == 0


def test_split_equals_a_weighted_regression():
    rng = np.random.default_rng(0)
    waves, design, outcome, weights = [], [], [], []
    for side, chance in enumerate((0.3, 0.6)):
        a, age, weight = rng.random(200) < chance, rng.integers(20, 50 + 20 * side, 200), rng.uniform(1, 3, 200)
        days = rng.integers(0, 3, 200) + 2 * a + (age >= 40) + side
        waves.append(wave(days, a=a.astype(str), age=age.astype(str), weight=weight))
        design.append(np.column_stack([np.full(200, side), np.ones(200), a, age >= 40]))
        outcome.append(days / 7)
        weights.append(np.sqrt(weight / weight.sum()))
    root = np.hstack(weights)
    expected = np.linalg.lstsq(np.vstack(design) * root[:, None], np.hstack(outcome) * root)[0][0]
    work = change_in(between(*waves, bands=["age:40"]).overall, "participation", "work")
    assert work.how_they_behave.value == pytest.approx(expected, abs=1e-4)


def test_adjusting_for_a_rare_value_does_not_give_it_away():
    first = wave([7] + [2] * 39, kind=repeated(rare=1, usual=39))
    second = wave([2] * 40, kind=repeated(usual=40))
    assert {change.who_was_surveyed.value for change in between(first, second).overall.changes} == {0}


def test_shared_households_make_a_paired_comparison():
    rng = np.random.default_rng(0)
    habits = rng.integers(0, 7, 60)
    days = np.r_[habits, habits + (rng.random(60) < 0.5)]
    options = {"first_filter": ["role:a"], "second_filter": ["role:b"]}
    couples = wave(days, role=repeated(a=60, b=60), household_id=[str(at % 60) for at in range(120)])
    strangers = wave(days, role=repeated(a=60, b=60))
    paired, apart = (
        change_in(between(each, each, **options).overall, "minutes", "work") for each in (couples, strangers)
    )
    assert paired.change.value == pytest.approx(apart.change.value)
    assert (paired.finding, apart.finding) == (True, False)


def test_a_population_does_not_differ_from_itself():
    persons = people(kind=repeated(a=30, b=30))
    population = population_of(persons, weeks(persons, missing=0.3))
    answer = between(population, population, by=["kind", "weekend"])
    assert (answer.test_count, len(answer.groups)) == (0, 4)


def test_routine_types_and_their_variety():
    rng = np.random.default_rng(0)
    persons = people(kind=repeated(a=100))
    days = persons.select("person_id").join(
        pl.date_range(date(2024, 1, 1), date(2024, 1, 20), eager=True).to_frame("date"), how="cross"
    )
    first, second = (
        Population.from_state(build_routine_population(days, rng.multinomial(1, shares, 2000) / 1, persons).to_state())
        for shares in ([0.25] * 4, [0.7, 0.1, 0.1, 0.1])
    )
    answer = between(first, second, by=["weekend"])
    assert {change.measure for change in answer.overall.changes} == {"day_type", "variety"}
    variety = change_in(answer.overall, "variety", "all")
    assert variety.finding
    assert variety.change.low < 0.48 - 0.75 < variety.change.high
    assert to_frame(answer).height == 15
    with pytest.raises(InvalidInputError, match="no time use"):
        ask(first)


def test_different_grids_are_refused():
    population = population_of(people(kind=repeated(a=20)))
    with pytest.raises(InvalidInputError, match=r"different grids: .* from 05:00 .* from 04:00"):
        between(population, replace(population, grid=Grid(start_minute=240)))
