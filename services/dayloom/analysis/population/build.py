"""Reduces completed diaries, or sensor days, to a `Population`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.completed import Completed
from dayloom.analysis.population.attributes import Attribute
from dayloom.analysis.population.columns import Columns, add_chains
from dayloom.analysis.population.dimensions import DAY_DIMENSIONS
from dayloom.analysis.population.drift import measure_drift
from dayloom.analysis.population.family_rule import family_of
from dayloom.analysis.population.population import ONE, REPLICATES, Chains, Days, Imputed, Persons, Population
from dayloom.errors import InvalidInputError
from dayloom.grid import Codes, Grid

DRAWS = 5
"""How many draws of each imputed day to ask for. More are not used, and two are the least."""
_BLOCK = 4096
# A walk round the block leaves no mark on a chain, so a survey of trips alone still has a few all-home chains.
_HOME_DAYS_WHEN_RECORDED = 0.05

Arrays = dict[str, NDArray[Any]]


def build_population(shards: Iterable[Completed], persons: pl.DataFrame, grid: Grid, **survey: Any) -> Population:
    """Takes the shards one at a time. `survey` is what `population_of` is told."""
    return population_of((reduce_days(shard, persons["person_id"], grid) for shard in shards), persons, grid, **survey)


def population_of(
    reduced: Iterable[Arrays],
    persons: pl.DataFrame,
    grid: Grid,
    *,
    absent_days: Literal["unknown", "home"] = "unknown",
    saw_day_without_trips: bool | None = None,
) -> Population:
    """Joins what `reduce_days` made of each shard. The result does not depend on where they were split.

    saw_day_without_trips: whether the survey recorded any such day. By default it is judged from the chains.
    """
    arrays = _joined(reduced)
    if not arrays or not len(arrays["person"]):
        raise InvalidInputError("There are no days to estimate from. Send some diaries first.")

    # Within a person, an imputer's draws may move together. A random order keeps that out of the replicates.
    rng = np.random.default_rng(0)
    draws, family = arrays["draws"], arrays["draw_family"]
    swapped = rng.random(len(draws)) < 0.5
    for array in (draws, family):
        array[swapped, :2] = array[swapped, 1::-1]
    days = _days(arrays, np.argsort(arrays["is_imputed"], kind="stable"))
    observed = len(days.person) - len(draws)
    chains = Chains(
        np.concatenate([arrays["codes"], draws.reshape(-1, grid.slots)]),
        np.concatenate([arrays["family"], family.ravel()]),
        np.concatenate([days.day_type[:observed], _sampled(days.memberships[observed:], family.shape[1], rng).ravel()]),
    )
    if saw_day_without_trips is None:
        at_home = (arrays["codes"] == grid.activities.index(grid.home)).all(axis=1)
        saw_day_without_trips = bool(at_home.sum() >= _HOME_DAYS_WHEN_RECORDED * observed)
    imputed = Imputed(arrays["profiles"], arrays["marks"])
    may_be_home = absent_days == "unknown" and not saw_day_without_trips and len(draws) > 0
    return _population(grid, persons, days, chains, imputed, arrays["weight"], may_be_home)


def build_routine_population(
    days: pl.DataFrame, memberships: NDArray[np.floating], persons: pl.DataFrame | None = None
) -> Population:
    """For sensor days: person_id and date (or weekday), with memberships of shape (days, routine types)."""
    if days.is_empty():
        raise InvalidInputError("There are no days to estimate from. Send some sensor days first.")
    everyone = days.select("person_id").unique().sort("person_id")
    if persons is not None:
        everyone = everyone.join(persons, on="person_id", how="left", maintain_order="left")
    if "weekday" not in days.columns:
        days = days.with_columns(weekday=pl.col("date").dt.weekday())
    typed = days.with_columns(day_type=memberships.argmax(axis=1))
    table = _days(_day_arrays(typed, memberships, everyone["person_id"]), np.arange(days.height))
    chains = Chains(np.zeros((days.height, 0), np.uint8), np.zeros(days.height, np.uint8), table.day_type.copy())
    imputed = Imputed(np.zeros((0, 0), np.uint16), np.zeros((0, 0), np.uint8))
    return _population(None, everyone, table, chains, imputed, np.zeros(0), may_be_home=False)


def reduce_days(shard: Completed, ids: pl.Series, grid: Grid) -> Arrays:
    """What a population keeps of a shard. `person` is each day's place in `ids`."""
    is_imputed = shard.days["source"] == "imputed"
    observed = shard.days.filter(~is_imputed)
    codes = grid.encode(observed["chain"])
    arrays = _day_arrays(shard.days, shard.memberships, ids) | {
        "is_imputed": is_imputed.to_numpy(),
        "weight": _column(observed, "weight", pl.Float64()).to_numpy(),
        "codes": codes,
        "family": family_of(codes, grid),
    }
    draws = shard.draws[:, :DRAWS] if len(shard.draws) else np.zeros((0, DRAWS, grid.slots), np.uint8)
    if draws.shape[1] < 2 or len(draws) != is_imputed.sum():
        raise InvalidInputError(f"Estimates need two or more draws of each imputed day. Impute with {DRAWS} draws.")
    draws = draws.copy()
    family = family_of(draws.reshape(-1, grid.slots), grid).reshape(draws.shape[:2])
    return arrays | {
        "draws": draws,
        "draw_family": family,
        "marks": _marks(draws, family, grid),
        "profiles": _in_parts(shard.profiles.reshape(len(draws), grid.slots * len(grid.activities))),
    }


def _day_arrays(days: pl.DataFrame, memberships: NDArray[np.floating], ids: pl.Series) -> Arrays:
    return {
        "person": days["person_id"].replace_strict(ids, np.arange(len(ids), dtype=np.int32)).to_numpy(),
        "weekday": days["weekday"].cast(pl.UInt8).fill_null(0).to_numpy(),
        "day_type": days["day_type"].cast(pl.UInt16).to_numpy(),
        "memberships": _in_parts(memberships),
    }


def _days(arrays: Arrays, order: NDArray[np.intp]) -> Days:
    return Days(*(arrays[name][order] for name in ("person", "weekday", "day_type", "memberships")))


def _population(
    grid: Grid | None,
    persons: pl.DataFrame,
    days: Days,
    chains: Chains,
    imputed: Imputed,
    day_weights: NDArray[np.float64],
    may_be_home: bool,
) -> Population:
    # Persons with no day are dropped, so that their values are never listed.
    present, days.person[:] = np.unique(days.person, return_inverse=True)
    persons = persons[present]
    keys = ("h" + _column(persons, "household_id", pl.String())).zip_with(
        _column(persons, "household_id", pl.String()).is_not_null(), "p" + persons["person_id"]
    )
    household = (keys.rank("dense") - 1).to_numpy().astype(np.int32)
    hashes = [int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) for key in keys.unique().sort()]
    replicate = np.array([value % REPLICATES for value in hashes], np.uint8)[household]
    weight = _column(persons, "weight", pl.Float64())
    weighted = weight.null_count() < len(weight)
    attributes = {
        f"person_{column.name}" if column.name in DAY_DIMENSIONS else column.name: Attribute.of(column)
        for column in persons.drop("person_id", "household_id", "weight", strict=False).iter_columns()
    }
    population = Population(
        grid=grid,
        attributes=attributes,
        persons=Persons(household, replicate, weight.fill_null(0.0 if weighted else 1.0).to_numpy()),
        days=days,
        chains=chains,
        imputed=imputed,
        day_weights=np.zeros(0) if np.isnan(day_weights).all() else np.nan_to_num(day_weights),
        drift=np.zeros(0),
        has_person_weights=weighted,
        absent_days_may_be_home=may_be_home,
    )
    return replace(population, drift=measure_drift(population))


def _column(frame: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Series:
    return frame.get_column(name, default=pl.repeat(None, frame.height, eager=True)).cast(dtype)


def _in_parts(probabilities: NDArray[np.floating]) -> NDArray[np.uint16]:
    parts = np.empty(probabilities.shape, np.uint16)
    for start in range(0, len(parts), _BLOCK):
        parts[start : start + _BLOCK] = np.rint(probabilities[start : start + _BLOCK].clip(0, 1) * ONE)
    return parts


def _marks(draws: Codes, family: NDArray[np.uint8], grid: Grid) -> NDArray[np.uint8]:
    columns = Columns.of(grid, 0)
    days, each, slots = draws.shape
    marks = np.empty((days, columns.marks.stop), np.uint8)
    for start in range(0, days, _BLOCK):
        totals = columns.zeros(min(_BLOCK, days - start))
        rows = np.arange(start * each, (start + len(totals)) * each)
        codes = draws.reshape(-1, slots)
        add_chains(totals, rows // each - start, np.ones(len(rows)), rows, codes, family.ravel(), columns.activities)
        marks[start : start + _BLOCK] = totals[:, columns.marks]
    return marks


def _sampled(memberships: NDArray[np.uint16], draws: int, rng: np.random.Generator) -> NDArray[np.uint16]:
    """Day types of shape (days, draws)."""
    edges = memberships.cumsum(axis=1, dtype=np.int32)
    points = rng.random((draws, len(edges), 1), np.float32) * edges[:, -1:]
    return np.stack([(edges[:, :-1] <= point).sum(axis=1, dtype=np.uint16) for point in points], axis=1)


def _joined(shards: Iterable[Arrays]) -> Arrays:
    """Concatenates into buffers that grow in place, so that the shards and their sum are never both held."""
    buffers, examples = defaultdict[str, bytearray](bytearray), Arrays()
    for shard in shards:
        for name, array in shard.items():
            buffers[name] += array.tobytes()
            # An empty array may not know how many draws the others have.
            if len(array) or name not in examples:
                examples[name] = array
    return {
        name: np.frombuffer(buffers[name], like.dtype).reshape(-1, *like.shape[1:]) for name, like in examples.items()
    }
