from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

from dayloom.analysis.population.compare import compare
from dayloom.analysis.population.families import families
from dayloom.analysis.population.schema import CompareOptions, Disclosure, FamiliesQuery, SummaryQuery
from dayloom.analysis.population.summary import survey_summary
from dayloom.errors import ForbiddenError, InvalidInputError
from tests.population.surveys import RULES, SHOP, WORK, ask, people, population_of, repeated, weeks, withheld


def table_of(counts):
    cells = [(f"r{row}", f"c{column}") for (row, column), count in np.ndenumerate(counts) for _ in range(count)]
    persons = people(row=[row for row, _ in cells], column=[column for _, column in cells])
    return population_of(persons, weeks(persons).filter(day=1))


@pytest.mark.parametrize(
    ("counts", "hidden"),
    [
        ({"a": 10, "b": 30}, ""),
        ({"a": 9, "b": 30, "c": 20}, "ac"),
        ({"a": 6, "b": 6, "c": 20}, "ab"),
        ({"a": 2, "b": 2, "c": 20, "d": 30}, "abc"),
        ({"a": 9}, "a"),
    ],
)
def test_small_groups_and_their_complements(counts, hidden):
    population = population_of(people(kind=repeated(**counts)))
    assert withheld(population, by=["kind"]) == set(hidden)
    for name in hidden:
        shown = ask(population, by=["kind"], intervals=True)[name].model_dump(exclude_none=True)
        assert shown == {"group": name, "values": {"kind": name}, "withheld": True}


def test_households_and_weights_count():
    kinds = repeated(a=12, b=20, c=30)
    four_households = people(kind=kinds, household_id=[str(at // 3) for at in range(62)])
    assert withheld(population_of(four_households), by=["kind"]) == {"a", "b"}
    assert withheld(population_of(four_households), Disclosure(min_households=4), by=["kind"]) == set()
    padded = people(kind=kinds, weight=[0.0] * 11 + [1.0] * 51)
    assert withheld(population_of(padded), by=["kind"]) == {"a", "b"}


def test_many_days_of_no_weight_hide_no_other_group_but_a_few_do():
    persons = people(kind=repeated(a=30, b=30))
    days = weeks(persons).with_columns(weight=(pl.col("weekday") < 5).cast(float))
    population = population_of(persons, days)
    assert withheld(population, source="observed", by=["weekday"]) == {"5", "6", "7"}
    assert not withheld(population, source="observed", filter=["weekend:no"])
    with pytest.raises(InvalidInputError, match="zero weight"):
        ask(population, source="observed", filter=["weekend:yes"])
    few = people(kind=repeated(a=3, b=20, c=30), weight=[0.0] * 3 + [1.0] * 50)
    assert withheld(population_of(few), by=["kind"]) == {"a", "b"}


def test_a_filter_cannot_part_a_small_group_from_its_complement():
    population = population_of(people(kind=repeated(a=2, b=20, c=30, d=40)))
    for size in range(1, 5):
        for kinds in combinations("abcd", size):
            assert bool(withheld(population, filter=["kind:" + "|".join(kinds)])) == (("a" in kinds) != ("b" in kinds))


def test_empty_groups_look_like_small_ones():
    population = table_of(np.array([[1, 0], [30, 30], [20, 20]]))
    assert withheld(population, by=["column"], filter=["row:r0"]) == {"c0", "c1"}


BRIDGE = [[5, 5, 30, 30], [5, 5, 1, 30], [30, 30, 5, 5], [30, 30, 5, 5]]
"""Every line has a safe pool, yet the lone person follows from the first two rows less the first two columns."""


@pytest.mark.parametrize("seed", [None, *range(12)])
def test_no_small_cell_can_be_solved_for(seed):
    counts = np.array(BRIDGE)
    if seed is not None:
        counts = np.random.default_rng(seed).choice([0, 1, 4, 12, 25], (4, 4), p=[0.1, 0.1, 0.1, 0.3, 0.4])
    population = table_of(counts)
    subsets = [list(each) for size in (1, 2, 3, 4) for each in combinations(range(4), size)]
    known = []
    for rows in subsets:
        for columns in [[0, 1, 2, 3], [0, 1], [1, 2, 3]]:
            filters = ["row:" + "|".join(f"r{at}" for at in rows), "column:" + "|".join(f"c{at}" for at in columns)]
            if not counts[np.ix_(rows, columns)].any():
                continue
            for by in ([], ["column"]):
                for name, group in ask(population, by=by, filter=filters).items():
                    cells = np.zeros((4, 4))
                    cells[np.ix_(rows, [int(name[1])] if by else columns)] = 1
                    known += [] if group.withheld else [cells[counts > 0]]
    assert len(known) > 10
    rank = np.linalg.matrix_rank(known)
    for cell in np.eye((counts > 0).sum())[counts[counts > 0] < 10]:
        assert np.linalg.matrix_rank([*known, cell]) > rank


def test_order_of_by_does_not_change_what_is_hidden():
    population = table_of(np.array([[3, 20, 20], [20, 20, 20], [20, 20, 20]]))
    one, other = (
        {frozenset(name.split(" / ")) for name in withheld(population, by=by)}
        for by in (["row", "column"], ["column", "row"])
    )
    assert one == other
    assert len(one) == 4


def test_source_and_the_bound_do_not_expose_a_few_imputed_days():
    persons = people(kind=repeated(a=30))
    days = weeks(persons).with_columns(chain=pl.when(pl.int_range(pl.len()) > 0).then("chain"))
    population = population_of(persons, days, saw_day_without_trips=False)
    assert withheld(population, source="imputed") == withheld(population, source="observed") == {"all"}
    assert not withheld(population)
    assert ask(population)["all"].if_absent_at_home is None


def test_day_filters_do_not_expose_one_persons_days():
    persons = people(kind=repeated(a=30))
    alone = pl.col("person_id") == "p00000"
    days = weeks(persons).filter(alone | (pl.col("day") < 7))
    days = days.with_columns(chain=pl.when(alone).then(pl.lit(SHOP)).otherwise(pl.lit(WORK)))
    population = population_of(persons, days)
    assert "7" in withheld(population, by=["weekday"])
    assert withheld(population, filter=["weekday:1|2|3|4|5|6"]) == {"all"}
    assert withheld(population, filter=["weekend:yes"]) or withheld(population, filter=["weekday:6"])
    assert withheld(population, filter=["family:work/education"]) == {"all"}
    assert families(population, FamiliesQuery(), RULES).groups[0].shares_of_family[2] is None


def test_any_two_edges_that_pass_have_enough_people_between_them():
    ages = np.random.default_rng(0).integers(1, 90, 300)
    population = population_of(people(age=[str(age) for age in ages]))
    younger = set()
    for edge in [*range(2, 90), 40.5, 60.01]:
        try:
            group = ask(population, filter=[f"age<{edge}"])["all"]
        except InvalidInputError:
            continue
        younger.add(group.person_count)
    assert len(younger) > 10
    assert np.diff(sorted({0, 300, *younger})).min() >= 10


def test_only_published_attributes_are_used_or_named():
    population = population_of(people(kind=repeated(a=20, b=20), secret=["1", "2"] * 20))
    rules = Disclosure(published=["kind"])
    for name, (key, pattern) in product(["secret", "absent"], {"by": "{}", "filter": "{}:1", "bands": "{}:2"}.items()):
        with pytest.raises(ForbiddenError, match=r"Published: kind\.$"):
            ask(population, rules, **{key: [pattern.format(name)]})
    with pytest.raises(ForbiddenError):
        compare(population, population, CompareOptions(adjust_for=["secret"]), rules)
    assert compare(population, population, CompareOptions(), rules).adjusted_for == ["kind"]
    assert "secret" not in survey_summary(population, SummaryQuery(), rules).model_dump_json()
    assert not withheld(population, rules, by=["kind", "weekend"])


def test_every_aggregate_withholds_the_same_groups():
    population = population_of(people(kind=repeated(a=2, b=20, c=30)))
    for groups in (
        families(population, FamiliesQuery(by=["kind"]), RULES).groups,
        survey_summary(population, SummaryQuery(), RULES).attributes[0].categories,
        compare(
            population_of(people(kind=repeated(a=20, b=20, c=20))), population, CompareOptions(by=["kind"]), RULES
        ).groups,
    ):
        assert [group.withheld for group in groups] == [True, True, False]
