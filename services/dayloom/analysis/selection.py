"""A sweep over the number of day types and the covariance type, for diaries and sensor days alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from dayloom.analysis.mixture import Covariance, Mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.selection_advice import best_of_each_number, elbow, recommend
from dayloom.analysis.selection_schema import Candidate, Criterion, Selection, SelectOptions
from dayloom.analysis.selection_scores import Days, compactness, explained_variance, mean_days
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, span

Rows = NDArray[np.intp]

_KEPT_SHARE = 0.8
_FEWEST_GROUPS = 5
_MOST_RESAMPLED_DAYS = 20_000


class Fit(NamedTuple):
    memberships: Floats
    mixture: Mixture
    points: Floats
    """The fitted days, in the mixture's space."""


class Source(Protocol):
    """Days of one kind, and how their types are fitted."""

    def days(self, rows: Rows) -> Days: ...

    def most_types(self, rows: Rows) -> int: ...

    def prepare(self, fitted: Rows, scored: Rows) -> Callable[[int, Covariance], Fit]:
        """Does what all fits on `fitted` share. Each gives the memberships of `scored`, which include those rows."""


@dataclass(frozen=True)
class Plan:
    """What suits a kind of days. The user's options override the first two."""

    day_types: Sequence[int]
    covariances: Sequence[Covariance]
    criterion: Criterion
    most_days: int | None = None


def sweep(source: Source, groups: pl.Series, plan: Plan, options: SelectOptions, progress: Progress) -> Selection:
    """`groups` names each day's household or person. Samples take whole groups."""
    random = np.random.default_rng(options.seed)
    group = groups.rank("dense").to_numpy().astype(np.intp)
    rows = _at_most(plan.most_days, np.arange(len(group)), group, random)
    notes = [f"A sample of {len(rows):,} of the {len(group):,} days was fitted."] if len(rows) < len(group) else []

    asked, most = sorted(set(options.day_types or plan.day_types)), source.most_types(rows)
    if asked[0] > most:
        remedy = f"Set day_types to {most} or fewer, or add more days." if most > 1 else "Add more days."
        raise InvalidInputError(f"There are too few distinct days for {asked[0]} day types. {remedy}")
    if asked[-1] > most:
        notes.append(f"There are too few distinct days for more than {most} day types, so those were not tried.")
    settings = list(product([n for n in asked if n <= most], dict.fromkeys(options.covariances or plan.covariances)))

    swept = len(settings) / (len(settings) + options.resamples * len(dict(settings)))
    progress("sweep", 0.0)
    fit, days, candidates = source.prepare(rows, rows), source.days(rows), []
    for done, setting in enumerate(settings):
        progress("sweep", swept * done / len(settings))
        candidates.append(_score(fit(*setting), days))
    finalists = best_of_each_number(candidates, plan.criterion)

    pool = _at_most(_MOST_RESAMPLED_DAYS, rows, group, random)
    if options.resamples and len(np.unique(group[pool])) >= _FEWEST_GROUPS:
        samples = [_resample(group[pool], random) for _ in range(options.resamples)]
        _add_stability(finalists, source, pool, samples, span(progress, swept, 1))
    else:
        pool = pool[:0]
        if options.resamples:
            notes.append(f"Stability needs at least {_FEWEST_GROUPS} households or persons.")
    return Selection(
        recommended=recommend(finalists, plan.criterion, options.min_stability),
        criterion=plan.criterion,
        elbow=elbow(finalists),
        candidates=candidates,
        day_count=len(rows),
        resampled_day_count=len(pool),
        notes=notes,
    )


def _score(fit: Fit, days: Days) -> Candidate:
    labels, types = fit.memberships.argmax(axis=1), fit.memberships.shape[1]
    inertia, davies_bouldin = compactness(days, labels)
    apart = fit.mixture.bhattacharyya()[np.triu_indices(types, 1)]
    return Candidate(
        day_types=types,
        covariance=fit.mixture.covariance,
        inertia=inertia,
        davies_bouldin=davies_bouldin,
        bic=fit.mixture.bic(fit.points),
        mean_bhattacharyya=apart.mean(),
        min_bhattacharyya=apart.min(),
        explained_variance=explained_variance(days, fit.memberships),
        smallest_share=np.bincount(labels, minlength=types).min() / len(labels),
    )


def _add_stability(
    finalists: list[Candidate], source: Source, pool: Rows, samples: list[NDArray[np.bool_]], progress: Progress
) -> None:
    most = min(source.most_types(pool[kept]) for kept in samples)
    finalists = [one for one in finalists if one.day_types <= most]
    if not finalists:
        return
    labels, explained = defaultdict(list), defaultdict(list)
    for sample, kept in enumerate(samples):
        fit, fitted, held_out = source.prepare(pool[kept], pool), source.days(pool[kept]), source.days(pool[~kept])
        for done, one in enumerate(finalists):
            progress("stability", (sample + done / len(finalists)) / len(samples))
            memberships = fit(one.day_types, one.covariance).memberships
            labels[one.day_types].append(memberships.argmax(axis=1))
            share = explained_variance(held_out, memberships[~kept], mean_days(fitted, memberships[kept]))
            if share is not None:
                explained[one.day_types].append(share)
    for one in finalists:
        one.stability = float(np.mean([adjusted_rand_score(*pair) for pair in combinations(labels[one.day_types], 2)]))
        if shares := explained[one.day_types]:
            one.held_out_explained_variance = float(np.mean(shares))


def _resample(group: Rows, random: np.random.Generator) -> NDArray[np.bool_]:
    groups = np.unique(group)
    return np.isin(group, random.choice(groups, round(_KEPT_SHARE * len(groups)), replace=False))


def _at_most(days: int | None, rows: Rows, group: Rows, random: np.random.Generator) -> Rows:
    """The rows of groups drawn at random. Only the last group drawn may be cut short."""
    if days is None or len(rows) <= days:
        return rows
    turns = random.permutation(group.max() + 1)[group[rows]]
    return np.sort(rows[np.argsort(turns, kind="stable")[:days]])
