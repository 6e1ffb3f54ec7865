import numpy as np
import polars as pl
import pytest

from benchmarks.quick_imputer import complete
from dayloom.analysis.population.build import build_population
from dayloom.analysis.population.families import families
from dayloom.analysis.population.family_rule import family_of
from dayloom.analysis.population.frames import to_frame
from dayloom.analysis.population.schema import FAMILIES, FamiliesQuery, SummaryQuery
from dayloom.analysis.population.summary import survey_summary
from tests.population.surveys import GRID, HOME, RULES, WORK, people, population_of, repeated, weeks


@pytest.mark.parametrize(
    ("away", "family"),
    [
        ("", "home"),
        ("WWW", "home"),
        ("MMEA", "maintenance/shopping"),
        ("SSWWLL", "work/education"),
        ("CCCCWWWWCCCC", "work/education"),
        ("WWWWLLL", "mixed"),
        ("NNNRRL", "leisure"),
        ("OOOOOO", "mixed"),
        ("CCCC", "mixed"),
    ],
)
def test_family_rule(away, family):
    assert FAMILIES[family_of(GRID.encode([away.center(38, "H")]), GRID)[0]] == family


def test_shares_both_ways():
    persons = people(kind=repeated(a=20, b=20), weight=[1.0] * 20 + [3.0] * 20)
    home_days = pl.when(pl.col("person_id") < "p00020").then(2).otherwise(4)
    days = weeks(persons).with_columns(
        chain=pl.when(pl.col("day") <= home_days).then(pl.lit(HOME)).otherwise(pl.lit(WORK))
    )
    answer = families(population_of(persons, days), FamiliesQuery(by=["kind"], intervals=True), RULES)
    a, b = answer.groups
    assert [share.value for share in a.family_shares] == pytest.approx([2 / 7, 5 / 7, 0, 0, 0])
    assert [share.value for share in b.shares_of_family[:2]] == pytest.approx([12 / 14, 9 / 14])
    assert b.shares_of_family[0].low < 12 / 14 < b.shares_of_family[0].high
    row = to_frame(answer).filter(by_kind="b", measure="share_of_family", name="home")
    assert row["low"].item() == b.shares_of_family[0].low


def test_day_type_shares_are_mean_memberships():
    persons = people(kind=repeated(a=30))
    completed = complete(weeks(persons, missing=0.4), persons)
    group = families(build_population([completed], persons, GRID), FamiliesQuery(), RULES).groups[0]
    np.testing.assert_allclose(
        [share.value for share in group.day_type_shares], completed.memberships.mean(0), atol=1e-5
    )


def test_summary_counts_people_and_days_completed():
    persons = people(kind=repeated(a=20, b=40), weight=[4.0] * 20 + [1.0] * 40, age=[str(at) for at in range(60)])
    reported = pl.col("person_id").replace_strict(persons["person_id"], [1] * 10 + [2, 3] * 10 + [7] * 30)
    population = population_of(
        persons, weeks(persons).with_columns(chain=pl.when(pl.col("day") <= reported).then("chain"))
    )
    summary = survey_summary(population, SummaryQuery(), RULES)
    assert (summary.person_count, summary.observed_day_count, summary.left_out) == (60, 270, ["age"])
    rows = to_frame(survey_summary(population, SummaryQuery(bands=["age:20"]), RULES))
    assert rows.select("category", "person_count").rows() == [
        *[("a", 20), ("b", 40), ("under 20", 20), ("20 and over", 40)],
        *[("1 day", 10), ("2-3 days", 20), ("7 days or more", 30)],
    ]
    assert rows.select("share", "weighted_share").row(0) == pytest.approx((1 / 3, 2 / 3))
