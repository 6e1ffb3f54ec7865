"""How much of a change comes from who was surveyed: an Oaxaca-Blinder split with pooled coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dayloom.analysis.population.attributes import Attribute
from dayloom.analysis.population.columns import WEIGHT
from dayloom.analysis.population.disclosure import People
from dayloom.analysis.population.jackknife import ratio
from dayloom.analysis.population.population import REPLICATES, Floats, Index
from dayloom.analysis.population.sample import Sample
from dayloom.analysis.population.schema import Disclosure

# Attributes that repeat each other, or that differ only between the sides, must not get wild coefficients.
_RIDGE = 1e-4

Measures = Callable[[Floats], Floats]
"""Takes totals and gives the totals of the measures to split, on the last axis."""


@dataclass(frozen=True)
class _Term:
    """One attribute, as an indicator for each of its values but a base."""

    levels: tuple[Index, ...]
    """For each side, each person's level. The base is 0."""
    count: int


def composition(
    samples: Sequence[Sample], attributes: Sequence[Sequence[Attribute]], measures: Measures, rules: Disclosure
) -> Floats | None:
    """Shape (1 + replicates, measures), or None if no attribute varies. `attributes` has a pair for each name."""
    terms = [term for pair in attributes if (term := _term(samples, pair, rules))]
    if not terms:
        return None
    (first_mix, first_xx, first_xy), (second_mix, second_xx, second_xy) = (
        _moments(sample, side, terms, measures) for side, sample in enumerate(samples)
    )
    effects = np.linalg.solve(first_xx + second_xx + _RIDGE * np.eye(first_mix.shape[1]), first_xy + second_xy)
    explained: Floats = np.einsum("rl,rlm->rm", second_mix - first_mix, effects)
    return explained


def _term(samples: Sequence[Sample], pair: Sequence[Attribute], rules: Disclosure) -> _Term | None:
    """A value that few people have joins the base. With an indicator of its own it would give their days away."""
    enough: list[dict[str, bool]] = []
    for sample, attribute in zip(samples, pair, strict=True):
        persons = np.flatnonzero(sample.person_weights)
        codes, household = attribute.codes[persons], sample.population.persons.household.astype(np.intp)
        holders = {attribute.labels[code]: persons[codes == code] for code in np.unique(codes)}
        enough.append({label: People.of(who, household[who], rules).enough for label, who in holders.items()})
    first, second = enough
    bases = [label for label in first if first[label] and second.get(label)]
    if not bases:
        return None
    own = [
        label for label in first | second if label != bases[0] and first.get(label, True) and second.get(label, True)
    ]
    level = {label: at + 1 for at, label in enumerate(own)}
    levels = tuple(np.array([level.get(label, 0) for label in each.labels], np.intp)[each.codes] for each in pair)
    return _Term(levels, len(own) + 1) if own else None


def _moments(sample: Sample, side: int, terms: list[_Term], measures: Measures) -> tuple[Floats, Floats, Floats]:
    """For each replicate: the indicators' means, their covariance, and their covariance with the measures."""
    mixes, covariances = [], []
    for term in terms:
        totals = sample.replicates(term.levels[side], term.count)
        weight = totals[..., WEIGHT, None].sum(axis=1, keepdims=True)
        mix, parts = ratio(totals[..., WEIGHT, None], weight), ratio(measures(totals), weight)
        mixes.append(mix[:, 1:, 0])
        covariances.append((parts - mix * parts.sum(axis=1, keepdims=True))[:, 1:])
    return np.hstack(mixes), _indicator_covariance(sample, side, terms), np.hstack(covariances)


def _indicator_covariance(sample: Sample, side: int, terms: list[_Term]) -> Floats:
    persons = np.flatnonzero(sample.person_weights)
    indicators = sparse.hstack(
        [sparse.eye_array(term.count, format="csr")[term.levels[side][persons]][:, 1:] for term in terms], format="coo"
    )
    size, (rows, columns) = indicators.shape[1], indicators.coords
    # Each replicate's persons get columns of their own, so one product gives every replicate's cross-table.
    apart = columns + size * sample.population.persons.replicate[persons].astype(np.intp)[rows]
    weighted = sparse.csr_array(
        (sample.person_weights[persons][rows], (apart, rows)), (REPLICATES * size, len(persons))
    )
    left_out = (weighted @ indicators).toarray().reshape(REPLICATES, size, size)
    weights = sample.replicate_weights()
    products = ratio(
        left_out.sum(axis=0) - np.insert(left_out, 0, 0, axis=0),
        (weights.sum() - np.insert(weights, 0, 0))[:, None, None],
    )
    mix = np.diagonal(products, axis1=1, axis2=2)
    covariance: Floats = products - mix[:, :, None] * mix[:, None, :]
    return covariance
