"""A synthetic population: households, their members and their weights. The shares are plausible, not estimated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

AGES = ("5-17", "18-24", "25-34", "35-44", "45-54", "55-64", "65+")
GENDERS = ("woman", "man")
EDUCATIONS = ("school", "some college", "bachelor", "graduate")
INCOMES = ("under 50k", "50-100k", "100-150k", "150k+")
HIGH_INCOME = INCOMES[-1]
EMPLOYMENTS = ("full-time", "part-time", "student", "retired", "not employed")
BOROUGHS = ("Centre", "Harbour", "Northside", "Eastfield", "Westwood")

FULL_TIME, PART_TIME, STUDENT, RETIRED, NOT_EMPLOYED = range(len(EMPLOYMENTS))

Index = NDArray[np.int64]


@dataclass(frozen=True)
class People:
    """Arrays of shape (persons,). Categories are positions in the tuples above."""

    table: pl.DataFrame
    household: Index
    age: Index
    education: Index
    income: Index
    employment: Index
    borough: Index
    parent: NDArray[np.bool_]


def draw_people(count: int, seed: int, rng: np.random.Generator) -> People:
    sizes = rng.choice([1, 2, 3, 4], count, p=[0.42, 0.36, 0.13, 0.09])
    household = np.repeat(np.arange(count), sizes)[:count]
    member = np.arange(count) - np.searchsorted(household, household)
    size = np.bincount(household)[household]

    def shared(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return values[household].astype(np.float64)

    child = member >= 2
    head_age = np.where(size > 2, shared(rng.integers(2, 5, count)), shared(rng.integers(1, 8, count)))
    adult_age = np.clip(head_age + rng.choice([-1, 0, 1], count, p=[0.15, 0.7, 0.15]), 1, len(AGES) - 1)
    age = np.where(child, 0, adult_age).astype(np.int64)

    means = shared(rng.normal(size=count))
    income = np.digitize(means + 0.25 * (size > 1), [-0.45, 0.3, 0.85])
    education = np.where(child, 0, np.digitize(0.6 * means + rng.normal(0, 0.8, count), [-0.7, -0.1, 0.8]))
    borough = np.digitize(shared(rng.normal(size=count)) - 0.35 * means, [-0.85, -0.25, 0.25, 0.85])

    luck = rng.random(count)
    employment = np.select(
        [child | ((age == 1) & (luck < 0.45)), (age == 6) & (luck < 0.85), (age == 5) & (luck < 0.15)],
        [STUDENT, RETIRED, RETIRED],
        np.array([FULL_TIME, PART_TIME, NOT_EMPLOYED])[
            np.digitize(rng.normal(size=count) - 0.45 * means, [0.65, 1.25])
        ],
    )

    # High earners answer surveys more readily and so weigh less: an unweighted estimate is visibly off.
    weight = shared(rng.lognormal(5, 0.5, count)) * np.array([1.6, 1.1, 0.85, 0.65])[income]
    table = pl.DataFrame(
        {
            "person_id": _ids(f"synthetic-{seed}-p", np.arange(count)),
            "household_id": _ids(f"synthetic-{seed}-h", household),
            "weight": weight.round(2),
            "age": _labels(AGES, age),
            "gender": _labels(GENDERS, rng.integers(0, 2, count)),
            "education": _labels(EDUCATIONS, education),
            "income": _labels(INCOMES, income),
            "employment": _labels(EMPLOYMENTS, employment),
            "household_size": pl.Series(size).cast(pl.String),
            "borough": _labels(BOROUGHS, borough),
        }
    )
    return People(table, household, age, education, income, employment, borough, parent=(size > 2) & ~child)


def _ids(prefix: str, numbers: Index) -> pl.Series:
    """Padded, so that text order is number order."""
    return prefix + pl.Series(numbers + 1).cast(pl.String).str.zfill(max(6, len(str(len(numbers)))))


def _labels(names: Sequence[str], positions: Index) -> pl.Series:
    return pl.Series(names).gather(positions)
