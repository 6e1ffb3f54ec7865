"""Reads a sweep: the elbow, and a number of day types to recommend with its reason."""

from collections.abc import Sequence

import numpy as np

from dayloom.analysis.selection_schema import Candidate, Criterion, Recommendation

_ENOUGH_VARIANCE = 0.95
_ENOUGH_BIC = 0.9
_NEARLY_AS_STABLE = 0.05


def best_of_each_number(candidates: Sequence[Candidate], criterion: Criterion) -> list[Candidate]:
    """The best covariance type for each number of day types, fewest first."""
    worst_first = sorted(candidates, key=lambda one: -one.bic if criterion == "bic" else one.explained_variance or 0)
    best = {one.day_types: one for one in worst_first}
    return [best[number] for number in sorted(best)]


def elbow(finalists: Sequence[Candidate]) -> int | None:
    """The number whose inertia lies farthest below the line from the first to the last."""
    numbers, inertias = np.array([(one.day_types, one.inertia) for one in finalists]).T
    below = np.interp(numbers, numbers[[0, -1]], inertias[[0, -1]]) - inertias
    return int(numbers[below.argmax()]) if below.max() > 0 else None


def recommend(finalists: Sequence[Candidate], criterion: Criterion, min_stability: float) -> Recommendation:
    """Takes one candidate for each number, fewest first."""
    if len(finalists) == 1:
        chosen, reason = finalists[0], "are the only number tried"
    elif criterion == "bic":
        chosen, reason = _by_bic(finalists)
    else:
        chosen, reason = _by_variance(finalists, min_stability)
    if chosen.stability is not None:
        verdict = "stable" if chosen.stability >= min_stability else "not stable, so read single types with care"
        reason += f"; refits agree with an adjusted Rand index of {chosen.stability:.2f}, which is {verdict}"
    reason = f"{chosen.day_types} day types with {chosen.covariance} covariance {reason}."
    return Recommendation(day_types=chosen.day_types, covariance=chosen.covariance, reason=reason)


def _by_bic(finalists: Sequence[Candidate]) -> tuple[Candidate, str]:
    lowest = min(finalists, key=lambda one: one.bic)
    if lowest is not finalists[-1]:
        return lowest, "have the lowest BIC"
    # With enough days BIC falls for ever, since no real cluster is quite Gaussian.
    enough = finalists[0].bic - _ENOUGH_BIC * (finalists[0].bic - lowest.bic)
    return next(one for one in finalists if one.bic <= enough), (
        f"are the fewest that give {_ENOUGH_BIC:.0%} of the fall in BIC from {finalists[0].day_types} types to "
        f"{lowest.day_types}, where it is still falling"
    )


def _by_variance(finalists: Sequence[Candidate], min_stability: float) -> tuple[Candidate, str]:
    scored = [(one, one.explained_variance or 0.0) for one in finalists]
    days, rivals = "fitted", "numbers tried"
    if refitted := [(one, one.stability) for one in finalists if one.stability is not None]:
        steadiest = max(stability for _, stability in refitted)
        floor = min_stability if steadiest >= min_stability else steadiest - _NEARLY_AS_STABLE
        scored = [(one, one.held_out_explained_variance or 0.0) for one, stability in refitted if stability >= floor]
        days, rivals = "held-out", "stable numbers" if steadiest >= min_stability else "steadiest numbers"
    most = max(score for _, score in scored)
    chosen, score = next((one, score) for one, score in scored if score >= min(most, _ENOUGH_VARIANCE * most))
    return chosen, (
        f"explain {score:.0%} of the variance of {days} days, and are the fewest that come within "
        f"{1 - _ENOUGH_VARIANCE:.0%} of the best of the {rivals} ({most:.0%})"
    )
