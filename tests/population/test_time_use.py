from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from benchmarks.quick_imputer import complete
from dayloom.analysis.completed import Completed
from dayloom.analysis.population.build import build_population
from dayloom.analysis.population.frames import to_frame
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import TimeUseQuery
from dayloom.analysis.population.time_use import time_use
from dayloom.errors import InvalidInputError, TooLargeError
from dayloom.grid import Grid
from tests.population.surveys import GRID, HOME, RULES, WORK, ask, people, population_of, profiles_of, repeated, weeks
from tests.real_data import real_data


@pytest.fixture(scope="module")
def psrc():
    folder = real_data("psrc-2017")
    persons = pl.read_csv(folder / "persons.csv", infer_schema=False).cast({"weight": pl.Float64})
    days = weeks(persons).select("person_id", "day", weekday=pl.col("day") % 7 + 1)
    chains = pl.read_csv(folder / "chains.csv").drop("weekday")
    completed = complete(days.join(chains, on=["person_id", "day"], how="left", maintain_order="left"), persons)
    table = completed.days.join(persons, on="person_id", maintain_order="left")
    return build_population([completed], persons, GRID), table, profiles_of(completed)


@pytest.mark.parametrize("source", ["all", "observed", "imputed"])
def test_real_survey_equals_a_direct_computation(psrc, source):
    population, table, profiles = psrc
    groups = ask(population, by=["income"], source=source)
    assert list(groups) == ["100-200k", "200k+", "50-100k", "under 50k", "unknown"]
    for name, group in groups.items():
        rows = table["income"].fill_null("unknown") == name
        rows &= source == "all" or table["source"] == source
        days = table.filter(rows)
        expected = np.average(profiles[rows.to_numpy()], axis=0, weights=days["weight"])
        np.testing.assert_allclose(group.shares, expected, atol=2e-5 if source != "observed" else 1e-12)
        np.testing.assert_allclose(group.minutes, expected.sum(axis=0) * 30, atol=0.01)
        weights = days.group_by("person_id").agg(pl.col("weight").sum())["weight"]
        assert group.person_count == len(weights)
        assert group.household_count == days["household_id"].n_unique()
        assert group.observed_day_count + group.imputed_day_count == days.height
        assert group.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_real_participation_and_changes_under_filters(psrc):
    population, table, _ = psrc
    group = ask(population, source="observed", filter=["income:100-200k|200k+", "weekend:no"])["all"]
    days = table.filter(pl.col("income").is_in(["100-200k", "200k+"]), pl.col("weekday") < 6, source="observed")
    does = [[letter in chain for letter in GRID.activities] for chain in days["chain"]]
    changes = [[False, *(a != b for a, b in pairwise(chain))] for chain in days["chain"]]
    np.testing.assert_allclose(group.participation, np.average(does, axis=0, weights=days["weight"]))
    np.testing.assert_allclose(group.changes, np.average(changes, axis=0, weights=days["weight"]))
    assert group.changes_per_day == pytest.approx(sum(group.changes))


def test_bound_puts_imputed_days_at_home(psrc):
    population, table, profiles = psrc
    at_home = profiles.copy()
    at_home[(table["source"] == "imputed").to_numpy()] = np.eye(11)[0]
    bound = ask(population)["all"].if_absent_at_home
    np.testing.assert_allclose(bound.shares, np.average(at_home, axis=0, weights=table["weight"]), atol=1e-12)
    assert ask(population, source="observed")["all"].if_absent_at_home is None


@pytest.mark.parametrize(
    ("options", "given"),
    [
        ({}, False),
        ({"saw_day_without_trips": False}, True),
        ({"saw_day_without_trips": False, "absent_days": "home"}, False),
    ],
)
def test_bound_is_for_surveys_that_miss_days_at_home(options, given):
    persons = people(kind=repeated(a=40))
    population = population_of(persons, weeks(persons, missing=0.3), **options)
    assert (ask(population)["all"].if_absent_at_home is not None) == given


def test_weights_are_never_mixed():
    persons = people(weight=[3.0] * 10 + [1.0] * 10)
    is_early = pl.col("person_id") < "p00010"
    # The first ten work, on a diary of seven days. The others stay at home, on a diary of two.
    days = weeks(persons).filter(is_early | (pl.col("day") <= 2))
    days = days.with_columns(chain=pl.when(is_early).then(pl.lit(WORK)).otherwise(pl.lit(HOME)))
    with_day_weights = days.with_columns(weight=pl.when(is_early).then(1.0).otherwise(7.0))

    def working(days, source):
        answer = time_use(population_of(persons, days), TimeUseQuery(source=source), RULES)
        return answer.weight, pytest.approx(answer.groups[0].participation[1])

    assert working(days, "all") == working(with_day_weights, "all") == ("person", 3 / 4)
    assert working(days, "observed") == ("person", 21 / 23)
    assert working(with_day_weights, "observed") == ("day", 7 / 21)


def test_imputed_participation_and_families_come_from_draws():
    persons = people(kind=repeated(a=12))
    days = persons.select("person_id", day=1, weekday=1, source=pl.lit("imputed"), day_type=0, chain=pl.lit(HOME))
    draws = np.tile(GRID.encode([HOME, WORK, HOME, WORK, WORK]), (12, 1, 1))
    completed = Completed(days, np.ones((12, 1), np.float32), GRID.one_hot(draws).mean(axis=1), draws)
    population = build_population([completed], persons, GRID)
    assert ask(population)["all"].participation[1] == pytest.approx(0.6)
    assert ask(population)["all"].changes_per_day == pytest.approx(1.2)
    by_family = ask(population, by=["family"])
    assert by_family["home"].minutes[1] == 0
    assert by_family["work/education"].minutes[1] == pytest.approx(540)
    with pytest.raises(InvalidInputError, match="two or more draws"):
        build_population([replace(completed, draws=draws[:, :1])], persons, GRID)


def test_hours_weigh_slots_by_their_overlap():
    grid = Grid(activities="HW", start_minute=360, slot_minutes=45, slots=4)
    persons = people(kind=repeated(a=10))
    days = persons.select("person_id", day=1, weekday=None, source=pl.lit("observed"), day_type=0, chain=pl.lit("HWWH"))
    nothing = np.zeros((0, 4, 2), np.float32), np.zeros((0, 0, 4), np.uint8)
    population = build_population([Completed(days, np.ones((10, 1), np.float32), *nothing)], persons, grid)
    answer = time_use(population, TimeUseQuery(resolution="hour", intervals=True), RULES)
    assert answer.times == ["06:00", "07:00", "08:00"]
    np.testing.assert_allclose(np.array(answer.groups[0].shares)[:, 1], [0.25, 1, 0.25])
    assert answer.groups[0].changes == pytest.approx([1, 0, 1])
    assert answer.weight == "none"


def test_bands_and_ranges_agree():
    population = population_of(people(age=[str(age) for age in range(10, 70) for _ in range(5)] + [None] * 12))
    groups = ask(population, by=["age"], bands=["age:35,18"])
    counts = {name: group.person_count for name, group in groups.items()}
    assert counts == {"under 18": 40, "18 to under 35": 85, "35 and over": 175, "unknown": 12}
    assert ask(population, filter=["age>=18", "age<35"])["all"].shares == groups["18 to under 35"].shares
    assert list(ask(population, by=["age"], filter=["age>=67"])) == ["67", "68", "69"]


def test_names_may_be_written_as_in_the_file():
    population = population_of(people(home_zone=["1", "2", "3"] * 10))
    groups = ask(population, by=["Home Zone"], bands=["HOME ZONE:3"], filter=["Home Zone >= 2"])
    assert {name: group.person_count for name, group in groups.items()} == {"under 3": 10, "3 and over": 10}


def test_shards_and_storage_change_nothing():
    persons = people(kind=repeated(a=30, b=30), household_id=[str(at // 4) for at in range(60)])
    whole = complete(weeks(persons, missing=0.3), persons)
    imputed = np.r_[0, (whole.days["source"] == "imputed").cum_sum()]
    shards = (
        Completed(
            whole.days[a:b],
            whole.memberships[a:b],
            *(x[imputed[a] : imputed[b]] for x in (whole.profiles, whole.draws)),
        )
        for a, b in pairwise([0, 7, 7 * 22, 7 * 60])
    )
    split = Population.from_state(build_population(shards, persons, GRID).to_state())
    query = {"by": ["kind", "weekend"], "intervals": True}
    assert ask(split, **query) == ask(build_population([whole], persons, GRID), **query)
    assert ask(split, **query)["a / yes"].values == {"kind": "a", "weekend": "yes"}


def test_frame_has_every_figure_and_marks_the_withheld():
    population = population_of(people(kind=repeated(a=30, b=20, c=2)))
    answer = time_use(population, TimeUseQuery(by=["kind"], intervals=True), RULES)
    frame = to_frame(answer)
    row = frame.filter(by_kind="a", measure="share", time="09:00", activity="W").row(0, named=True)
    group = answer.groups[0]
    assert (row["low"], row["value"], row["high"]) == (
        group.low.shares[8][1],
        group.shares[8][1],
        group.high.shares[8][1],
    )
    assert frame.filter(by_kind="a", measure="changes_per_day")["value"].item() == group.changes_per_day
    assert frame.filter("withheld").select("group", "value", "person_count").rows() == [
        ("b", None, None),
        ("c", None, None),
    ]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"by": ["wealth"]}, "no attribute 'wealth'. They have: kind, size, name"),
        ({"by": ["person_id"]}, "no attribute"),
        ({"by": ["name"]}, "single people out"),
        ({"by": ["kind", "kind"]}, "repeats"),
        ({"by": ["source"]}, "different weights"),
        ({"filter": ["Source:observed"]}, "different weights"),
        ({"filter": ["kind:z"]}, "matches no one"),
        ({"filter": ["kind:a", "size:2"]}, "matches no one"),
        ({"source": "imputed"}, "matches no one"),
        ({"filter": ["kind"]}, "cannot be read"),
        ({"filter": ["size<=2"]}, "not a number"),
        ({"filter": ["kind>=2"]}, "not numeric"),
        ({"by": ["size"], "bands": ["size:nan"]}, "not a number"),
        ({"bands": ["sise:2"]}, "no attribute 'sise'"),
    ],
)
def test_bad_queries_name_the_cause(query, message):
    persons = people(kind=repeated(a=20, b=20), size=["1"] * 20 + ["2"] * 20, name=[f"n{at}" for at in range(40)])
    with pytest.raises(InvalidInputError, match=message):
        ask(population_of(persons), **query)


def test_all_zero_weights_are_named():
    with pytest.raises(InvalidInputError, match="Every person weight is zero"):
        ask(population_of(people(weight=[0.0] * 20)))


def test_huge_tables_are_refused():
    population = population_of(people(**{name: [f"v{at % 60}" for at in range(120)] for name in "abc"}))
    for by in (["a", "b"], ["a", "b", "c"]):
        with pytest.raises(TooLargeError):
            ask(population, by=by)


def test_an_attribute_may_be_called_source():
    persons = people(source=repeated(phone=12, web=15))
    groups = ask(population_of(persons), by=["source"], source="observed")
    assert {name: group.person_count for name, group in groups.items()} == {"phone": 12, "web": 15}
