"""Who took part, and how many days they completed."""

from dataclasses import replace

import numpy as np
import polars as pl

from dayloom.analysis.population.attributes import Attribute
from dayloom.analysis.population.dimensions import find_attribute, parse_bands, usable_attributes
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import Category, Disclosure, Grouping, SummaryQuery, SurveySummary, Variable
from dayloom.analysis.population.selection import Selection

_COMPLETED = {0: "0 days", 1: "1 day", 2: "2-3 days", 4: "4-6 days", 7: "7 days or more"}
"""The diary paper's categories, by the least number of days in each."""


def survey_summary(population: Population, query: SummaryQuery, rules: Disclosure) -> SurveySummary:
    banded = parse_bands(query.bands)
    for name in banded:
        find_attribute(population, name, rules)
    usable = usable_attributes(population, rules)
    listed = [
        name
        for name, attribute in usable.items()
        if name in banded or attribute.has_few_values or (attribute.labels and attribute.numbers is None)
    ]
    selection = Selection(population, Grouping(), [], rules)
    everyone = selection.sample(selection.whole)
    return SurveySummary(
        **(everyone.counts().model_dump() if everyone else {}),
        withheld=everyone is None,
        weight=population.weight_kind("all"),
        attributes=[Variable(name=name, categories=_categories(population, name, query, rules)) for name in listed],
        days_completed=_days_completed(population, rules),
        left_out=[name for name in usable if name not in listed],
    )


def _categories(population: Population, name: str, query: SummaryQuery, rules: Disclosure) -> list[Category]:
    selection = Selection(population, Grouping(by=[name], bands=query.bands), [], rules)
    weights = population.persons.weight
    categories = []
    for group in selection.groups():
        category = Category(category=group.values[name], withheld=True)
        if sample := selection.sample(group):
            category.withheld, category.person_count = False, sample.counts().person_count
            category.share = (category.person_count or 0) / len(weights)
            category.weighted_share = float(sample.person_weights.sum() / weights.sum())
        categories.append(category)
    return categories


def _days_completed(population: Population, rules: Disclosure) -> list[Category]:
    days = np.bincount(population.days.person[: population.observed_count], minlength=len(population.persons.weight))
    labels = np.array(list(_COMPLETED.values()))[np.searchsorted(list(_COMPLETED), days, side="right") - 1]
    with_count = replace(population, attributes={"days": Attribute.of(pl.Series(labels))})
    return _categories(with_count, "days", SummaryQuery(), rules.model_copy(update={"published": None}))
