"""Persons' attributes as the columns of a regression."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.errors import InvalidInputError

_NOT_ATTRIBUTES = ("person_id", "household_id", "weight", "time_zone")
_MAX_VALUES = 20
# Where attributes are chosen by default.
_FILLED_SHARE = 0.5
_PERSONS_PER_VALUE = 5
_RARE_SHARE = 0.1
_PERSONS_PER_TERM = 3
_MAX_TERMS = 100


@dataclass(frozen=True)
class Predictors:
    terms: list[str]
    values: Floats
    """Shape (complete persons, terms), the intercept first."""
    complete: NDArray[np.bool_]
    """The persons who have every attribute."""


def check_attributes(persons: pl.DataFrame, options: SignatureOptions) -> None:
    grouping = [] if options.random_intercept is None else [options.random_intercept]
    for name in (*(options.attributes or ()), *options.rescale, *grouping):
        if name not in persons.columns:
            known = ", ".join(column for column in persons.columns if column not in _NOT_ATTRIBUTES) or "none"
            raise InvalidInputError(
                f"The persons have no attribute {name!r}. Send it in `persons`. They have: {known}."
            )


def choose_predictors(
    persons: pl.DataFrame, options: SignatureOptions, usable: NDArray[np.bool_]
) -> tuple[Predictors | None, list[str]]:
    """None if there is nothing to regress on, and notes on what was left out. `usable` marks who may take part."""
    named = options.attributes is not None
    candidates = [name for name in persons.columns if name not in (*_NOT_ATTRIBUTES, options.random_intercept)]
    names = dict.fromkeys(candidates if options.attributes is None else options.attributes)
    attributes = [_typed(persons[name], options) for name in names]
    if not named:
        attributes = [attribute for attribute in map(_without_rare_labels, attributes) if _suits(attribute)]
    notes = _notes(persons.select(list(names)), attributes)
    if not attributes:
        return None, notes
    complete = np.logical_and.reduce([usable, *(each.is_not_null().to_numpy() for each in attributes)])
    columns = [("intercept", np.ones(complete.sum()))]
    for attribute in attributes:
        columns += _columns(attribute.filter(complete))
        if len(columns) > _MAX_TERMS:
            raise InvalidInputError(f"A regression takes at most {_MAX_TERMS} terms. Name fewer in `attributes`.")
    needed = len(columns) + 2 if named else len(columns) * _PERSONS_PER_TERM
    if complete.sum() < needed:
        raise InvalidInputError(
            f"{len(columns)} terms need {needed} persons with two windows and every attribute, and there are "
            f"{complete.sum()}. Name fewer in `attributes`."
        )
    terms, values = [term for term, _ in columns], np.column_stack([column for _, column in columns])
    left_over = np.abs(np.linalg.qr(values).R.diagonal())
    redundant = left_over <= 1e-9 * np.linalg.norm(values, axis=0)
    if named and redundant.any():
        raise InvalidInputError(
            f"{terms[redundant.argmax()]!r} is the same for everyone, or follows from the attributes before it. "
            "Leave it out of `attributes`."
        )
    if redundant.any():
        notes.append(f"The regressions leave out {_listed(compress(terms, redundant))}, which the other terms imply.")
    return Predictors(list(compress(terms, ~redundant)), values[:, ~redundant], complete), notes


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _notes(given: pl.DataFrame, used: Sequence[pl.Series]) -> list[str]:
    """No value is quoted, since a rare one may give a person away."""
    notes = []
    for attribute in used:
        if count := attribute.null_count() - given[attribute.name].null_count():
            cause = f"held by fewer than {_PERSONS_PER_VALUE}" if attribute.dtype == pl.String else "not a number"
            notes.append(
                f"The regressions leave out {count} of {given.height} persons, whose {attribute.name!r} is {cause}."
            )
    if unused := given.drop(attribute.name for attribute in used).columns:
        notes.append(
            f"The regressions leave out {_listed(unused)}, as identifiers, mostly blank, nearly constant or split into "
            "rare values. Name an attribute in `attributes` to use it."
        )
    return notes


def _typed(attribute: pl.Series, options: SignatureOptions) -> pl.Series:
    """Numbers, with any words among them blank, or else text."""
    text = attribute.cast(pl.String)
    numbers = text.cast(pl.Float64, strict=False)
    numeric = _is_numeric(numbers.drop_nulls(), text.filter(numbers.is_null()).drop_nulls())
    numbers = numbers.set(~(numbers.abs() < 1e100).fill_null(False), None)
    if attribute.name not in options.rescale:
        return numbers if numeric else text
    lowest, highest = options.rescale[attribute.name]
    if not (numeric and numbers.is_between(lowest, highest).all()):
        raise InvalidInputError(
            f"{attribute.name!r} has values that are not scores from {lowest:g} to {highest:g}. Correct `rescale`."
        )
    return 1 + 4 * (numbers - lowest) / (highest - lowest)


def _is_numeric(numbers: pl.Series, words: pl.Series) -> bool:
    """Words among numbers stand for no answer, unless they are a band that many share, as in 0, 1, 2 and 3+."""
    if words.is_empty():
        return True
    bands = words.filter(words.str.contains("[0-9]")).unique_counts()
    if (bands >= _PERSONS_PER_VALUE).any() and numbers.n_unique() + words.n_unique() <= _MAX_VALUES:
        return False
    return len(numbers) > len(words) or numbers.n_unique() > words.n_unique()


def _without_rare_labels(attribute: pl.Series) -> pl.Series:
    """A few persons with a rare label are left out, rather than the attribute."""
    if attribute.dtype != pl.String:
        return attribute
    label = pl.first()
    rare = attribute.to_frame().select(label.is_not_null() & (pl.len().over(label) < _PERSONS_PER_VALUE)).to_series()
    return attribute.set(rare, None) if rare.sum() <= _RARE_SHARE * attribute.count() else attribute


def _suits(attribute: pl.Series) -> bool:
    """Rare values are left out because their coefficients would give away single persons' distances."""
    counts = attribute.drop_nulls().unique_counts().to_numpy()
    if len(counts) < 2 or counts.sum() < _FILLED_SHARE * len(attribute):
        return False
    if attribute.dtype == pl.String:
        return bool(len(counts) <= _MAX_VALUES and counts.min() >= _PERSONS_PER_VALUE)
    identifier = attribute.name.lower() == "id" or attribute.name.lower().endswith("_id")
    return bool(not identifier and counts.sum() - counts.max() >= _PERSONS_PER_VALUE)


def _columns(attribute: pl.Series) -> list[tuple[str, Floats]]:
    if attribute.dtype != pl.String:
        return [(attribute.name, attribute.to_numpy())]
    values = attribute.unique().sort()
    if len(values) > _MAX_VALUES:
        raise InvalidInputError(
            f"{attribute.name!r} has {len(values)} different values that are not all numbers, and a regression takes "
            f"{_MAX_VALUES}. Group them, or leave it out of `attributes`."
        )
    if len(values) < 2:
        return [(attribute.name, np.ones(len(attribute)))]
    return [(f"{attribute.name}[{value}]", (attribute == value).cast(pl.Float64).to_numpy()) for value in values[1:]]
