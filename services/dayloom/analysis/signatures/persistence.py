"""Whether a person's second window is more like their first than other persons are like them."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import ttest_ind_from_stats

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.distances import window_distances
from dayloom.analysis.signatures.schema import KINDS, Persistence, SignatureFigures, SignatureKind, SignatureOptions
from dayloom.analysis.signatures.sequences import Indices, Sequences
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, span

MIN_PERSONS = 3
_WINDOWS = (3, 135)
_KEPT_SHARE = 0.75
# Distances that differ by less are equal but for rounding.
_TIE = 1e-9


@dataclass(frozen=True)
class Distances:
    """One kind of signature. The first three have a value for each person."""

    own: Floats
    reference: Floats
    recognised: Floats
    shuffled: Floats
    """The sum of self-distances under each permutation."""

    def summary(self) -> Persistence:
        own, reference = ((each.mean(), each.std(ddof=1), len(each)) for each in (self.own, self.reference))
        variances = np.array([own[1], reference[1]]) ** 2
        varied = variances.sum() > _TIE**2
        welch = ttest_ind_from_stats(*own, *reference, equal_var=False) if varied else None
        as_small = int((self.shuffled <= self.own.sum() + _TIE * len(self.own)).sum())
        return Persistence(
            self_mean=own[0],
            self_sd=own[1],
            reference_mean=reference[0],
            reference_sd=reference[1],
            welch_t=welch and welch.statistic,
            welch_df=(len(self.own) - 1) * variances.sum() ** 2 / (variances**2).sum() if varied else None,
            welch_p=welch and welch.pvalue,
            permutation_p=(1 + as_small) / (1 + len(self.shuffled)),
            reidentification_rate=self.recognised.mean(),
        )


def choose_window(lengths: Indices, asked: int | None) -> int:
    """The window asked for, or else the longest that most persons can fill twice. Refuses too few persons or days."""
    if len(lengths) < MIN_PERSONS:
        raise InvalidInputError(
            f"Signatures compare persons, so they need at least {MIN_PERSONS} with usable days, and there are "
            f"{len(lengths)}. Add persons."
        )
    halves = np.sort(lengths)[::-1] // 2
    needed, longest = asked or _WINDOWS[0], int(halves[MIN_PERSONS - 1])
    able = int((halves >= needed).sum())
    if able < MIN_PERSONS:
        remedy = f"Set `window_days` to {longest} or less, or add days." if longest >= 2 else "Add days."
        raise InvalidInputError(
            f"Two windows of {needed} days need at least {MIN_PERSONS} persons with {2 * needed} usable days, and "
            f"there are {able}. {remedy}"
        )
    kept = max(MIN_PERSONS, int(np.ceil(_KEPT_SHARE * able)))
    return asked or min(int(halves[kept - 1]), _WINDOWS[1])


def pool_count(persons: int, options: SignatureOptions) -> int:
    return -(-persons // options.pool_size)


def measure_persistence(
    persons: Sequences, window: int, options: SignatureOptions, progress: Progress
) -> tuple[SignatureFigures, dict[SignatureKind, Distances]]:
    """Every person has two full windows. Pools keep the work in proportion to the number of persons."""
    random = np.random.default_rng(options.seed)
    pools = np.array_split(random.permutation(len(persons)), pool_count(len(persons), options))
    measured = {kind: _blank(len(persons), options.permutations) for kind in KINDS}
    for number, pool in enumerate(pools):
        places = np.arange(len(pool))
        dealt = random.permuted(np.broadcast_to(places, (options.permutations, len(pool))), axis=1)
        dealt += places * len(pool)
        of_pool = span(progress, number / len(pools), (number + 1) / len(pools))
        for step, (kind, distances) in enumerate(measured.items()):
            of_kind = span(of_pool, step / len(KINDS), (step + 1) / len(KINDS))
            first, second = (_signatures(persons.runs(persons.starts[pool] + at, window), kind) for at in (0, window))
            across, distances.reference[pool] = window_distances(first, second, options.distance, of_kind)
            nearest = across <= across.min(axis=0) + _TIE
            distances.own[pool] = across.diagonal()
            distances.recognised[pool] = nearest.diagonal() / nearest.sum(axis=0)
            distances.shuffled[:] += across.take(dealt).sum(axis=1)
    ranked = persons.ranked()
    top_two = ranked[:, :2].sum(axis=1)
    findings = SignatureFigures(
        day_type_count=persons.day_types,
        top_two_share=top_two.mean(),
        top_two_sd=top_two.std(ddof=1),
        rank_shares=ranked.mean(axis=0).tolist(),
        rank_shares_sd=ranked.std(axis=0, ddof=1).tolist(),
        persistence={kind: distances.summary() for kind, distances in measured.items()},
    )
    return findings, measured


def _blank(persons: int, permutations: int) -> Distances:
    return Distances(np.zeros(persons), np.zeros(persons), np.zeros(persons), np.zeros(permutations))


def _signatures(windows: Sequences, kind: SignatureKind) -> Floats:
    """Shape (persons, rows, day types)."""
    if kind == "transition":
        return windows.transitions()
    return (windows.ranked() if kind == "ranked" else windows.shares())[:, None]
