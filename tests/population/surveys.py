"""Small surveys made by hand, and answers worked out the slow way."""

import numpy as np
import polars as pl

from benchmarks.quick_imputer import complete
from dayloom.analysis.population.build import build_population
from dayloom.analysis.population.schema import Disclosure, TimeUseQuery
from dayloom.analysis.population.time_use import time_use
from dayloom.grid import Grid

GRID = Grid()
RULES = Disclosure()
HOME = "H" * 38
WORK = "H" * 6 + "W" * 18 + "H" * 14
SHOP = "H" * 10 + "M" * 5 + "H" * 23


def people(**attributes):
    """One person for each value of the attributes, living alone unless a household_id is given."""
    count = len(next(iter(attributes.values())))
    return pl.DataFrame({"person_id": [f"p{at:05}" for at in range(count)], **attributes})


def repeated(**counts):
    return [value for value, count in counts.items() for _ in range(count)]


def weeks(persons, missing=0.0, seed=0):
    """Seven random days each, from Monday."""
    rng = np.random.default_rng(seed)
    days = persons.select("person_id").join(pl.DataFrame({"day": range(1, 8)}), how="cross").sort("person_id", "day")
    chains = pl.Series(rng.choice([HOME, WORK, SHOP], days.height))
    kept = pl.Series(rng.random(days.height) >= missing)
    return days.with_columns(weekday="day", chain=pl.when(kept).then(chains))


def population_of(persons, days=None, **options):
    days = weeks(persons) if days is None else days
    return build_population([complete(days, persons)], persons, GRID, **options)


def ask(population, rules=RULES, **query):
    return {group.group: group for group in time_use(population, TimeUseQuery(**query), rules).groups}


def withheld(population, rules=RULES, **query):
    return {name for name, group in ask(population, rules, **query).items() if group.withheld}


def profiles_of(completed):
    """Shape (days, slots, activities)."""
    letters = np.array([list(chain) for chain in completed.days["chain"]])
    profiles = (letters[:, :, None] == np.array(list(GRID.activities))).astype(float)
    profiles[(completed.days["source"] == "imputed").to_numpy()] = completed.profiles
    return profiles
