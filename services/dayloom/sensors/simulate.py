"""A synthetic sensor study with known day types, signatures, changes of routine and a trait effect."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats
from dayloom.native import conform
from dayloom.sensors.assemble import SensorDays, build_sensor_days
from dayloom.sensors.schema import FEATURES, KEY, SensorSettings
from dayloom.sensors.simulate_records import raw_records

TRAITS = ("extraversion", "agreeableness", "conscientiousness", "neuroticism", "openness")
PLANTED_TRAIT = "conscientiousness"
"""The higher it is, the further a person's routine drifts, as in the paper."""

_FIRST_DATE = date(2025, 1, 6)
# Steps and screen minutes at night and in the morning, afternoon and evening; then bedtime and hours in bed.
_TYPES = {
    "office": (60, 2600, 2400, 1500, 5, 30, 40, 50, 23.0, 7.5),
    "desk at home": (60, 700, 900, 800, 5, 85, 100, 50, 23.3, 7.8),
    "active evening": (60, 2200, 2000, 5500, 5, 30, 40, 18, 23.6, 7.2),
    "early shift": (900, 4800, 2000, 700, 5, 14, 40, 45, 21.7, 6.6),
    "late screen": (60, 1500, 1800, 800, 40, 30, 45, 125, 25.0, 6.0),
    "lazy": (60, 350, 900, 700, 16, 20, 95, 100, 23.8, 9.4),
    "outing": (60, 3200, 7000, 1600, 5, 18, 16, 40, 22.6, 8.8),
    "night out": (1100, 600, 2200, 3800, 20, 18, 55, 35, 26.0, 7.0),
}
_FREE_DAY = np.array([0, 0, 0, 0, 0, 1, 1, 1], bool)
_POPULARITY = np.array([2.2, 1.3, 1.0, 0.8, 0.9, 0.8, 0.7, 0.6])
_REPEAT_CHANCE = 0.15


@dataclass(frozen=True)
class SyntheticStudy:
    tables: dict[str, pl.DataFrame]
    """As a user would upload them: `persons`, with `features` or else `movement`, `sleep` and `screen`."""
    truth: pl.DataFrame
    """For each reported day: person_id, date, day_type, and change, the first day of a planted new routine."""
    signatures: Floats
    """Shape (persons, day types): each person's leaning to each type, before weekends, drift and changes."""

    @property
    def data(self) -> SensorDays:
        """The tables as a dataset."""
        tables = {
            name: conform(name, table.with_columns(utc=False) if name in ("movement", "sleep", "screen") else table)
            for name, table in self.tables.items()
            if name != "persons"
        }
        tables["persons"] = self.tables["persons"].cast(pl.String)
        return build_sensor_days(tables, SensorSettings())


def simulate_sensors(
    persons: int = 120,
    *,
    days: int = 140,
    seed: int = 0,
    changed_share: float = 0.1,
    trait_effect: float = 1.0,
    missing_share: float = 0.03,
    noise: float = 1.0,
    raw: bool = False,
) -> SyntheticStudy:
    """With `changed_share` and `trait_effect` at 0, nobody's routine moves. `noise` scales the spread within a type."""
    random = np.random.default_rng(seed)
    people = pl.DataFrame(
        {
            "person_id": [f"synthetic-{seed}-{number:06}" for number in range(persons)],
            "age": random.integers(18, 66, persons),
            "gender": random.choice(["female", "male"], persons),
            **{trait: random.uniform(1, 5, persons).round(1) for trait in TRAITS},
        }
    )
    # Persons differ in which types they favour, and in how strongly.
    signatures = random.dirichlet(_POPULARITY * 1.5, persons) ** random.uniform(0.6, 2, (persons, 1))
    signatures /= signatures.sum(axis=1, keepdims=True)
    drift = trait_effect * (people[PLANTED_TRAIT].to_numpy() - 1) / 4
    change_days = np.where(
        random.random(persons) < changed_share, random.integers(days // 3, 2 * days // 3 + 1, persons), days
    )
    labels = _labels(signatures, drift, change_days, days, random)
    reported = (random.random((persons, days)) >= missing_share) | (np.arange(days) == change_days[:, None])
    person, day = np.nonzero(reported)
    truth = pl.DataFrame(
        {
            "person_id": people["person_id"].gather(person),
            "date": np.datetime64(_FIRST_DATE) + day,
            "day_type": labels[reported],
            "change": day == change_days[person],
        }
    )
    features = truth.select(KEY).hstack(_features(labels[reported], person, noise, random))
    tables = raw_records(features, random) if raw else {"features": features}
    return SyntheticStudy({"persons": people, **tables}, truth, signatures)


def _labels(
    signatures: Floats, drift: Floats, change_days: NDArray[np.integer], days: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Shape (persons, days). A drift slowly sharpens or flattens a signature; a change turns its order round."""
    persons, types = signatures.shape
    reversed_order = np.empty_like(signatures)
    np.put_along_axis(reversed_order, signatures.argsort(axis=1), -np.sort(-signatures), axis=1)
    direction = random.choice([-1, 1], persons)
    labels = np.zeros((persons, days), np.intp)
    for day in range(days):
        leanings = np.where((day >= change_days)[:, None], reversed_order, signatures)
        leanings **= np.exp(2 * direction * drift * (day / days - 0.5))[:, None]
        weekend = (_FIRST_DATE.weekday() + day) % 7 >= 5
        running = (leanings * np.where(weekend == _FREE_DAY, 1, 0.3)).cumsum(axis=1)
        drawn = (running < random.random((persons, 1)) * running[:, -1:]).sum(axis=1).clip(max=types - 1)
        repeats = (random.random(persons) < _REPEAT_CHANCE) & (day > 0) & (day != change_days)
        labels[:, day] = np.where(repeats, labels[:, day - 1], drawn)
    return labels


def _features(
    labels: NDArray[np.intp], person: NDArray[np.intp], noise: float, random: np.random.Generator
) -> pl.DataFrame:
    typical = np.array(list(_TYPES.values()))[labels]
    persons = person.max() + 1
    levels = random.lognormal(0, 0.25, (persons, 2)).repeat(4, axis=1)[person]
    usual = np.repeat([[400, 12]], 4, axis=1) * [0.25, 1, 1, 1, 0.25, 1, 1, 1]
    amounts = levels * np.abs(typical[:, :8] + noise * random.normal(0, 0.08 * typical[:, :8] + 0.6 * usual))
    steps, screen = amounts[:, :4].round(), amounts[:, 4:].clip(max=300).round(1)
    bedtime = typical[:, 8] + random.normal(0, 0.6, persons)[person] + noise * random.normal(0, 0.4, len(labels))
    in_bed = (typical[:, 9] + noise * random.normal(0, 0.45, len(labels))).clip(3.5, 12.5)
    sleep = np.column_stack([bedtime, bedtime + in_bed, in_bed * random.uniform(0.86, 0.97, len(labels))])
    columns = [steps, steps.sum(axis=1), screen, screen.sum(axis=1).round(1), (sleep * 60).round() / 60]
    return pl.DataFrame(np.column_stack(columns), schema=list(FEATURES), orient="row")
