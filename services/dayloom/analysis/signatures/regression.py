"""Regressions of self-distance on persons' attributes."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.predictors import Predictors, choose_predictors
from dayloom.analysis.signatures.schema import Coefficient, Regression, SignatureKind, SignatureOptions
from dayloom.errors import InvalidInputError


def regress(
    outcomes: Mapping[SignatureKind, Floats], persons: pl.DataFrame, options: SignatureOptions
) -> tuple[list[Regression], list[str]]:
    """The regressions, and notes on what was left out. `persons` has a row for each value of an outcome.

    What the options name must be possible; what is only tried by default gets a note if it is not.
    """
    identities = persons[options.random_intercept or "person_id"]
    try:
        predictors, notes = choose_predictors(persons, options, identities.is_not_null().to_numpy())
    except InvalidInputError as error:
        if options.attributes is not None or options.rescale:
            raise
        return [], [f"No regression was fitted. {error.detail}"]
    if predictors is None:
        return [], notes
    groups = identities.filter(predictors.complete).rank("dense").to_numpy()
    recurring = 1 < groups.max() < len(groups)
    regressions = []
    if options.random_intercept and not recurring:
        notes.append(f"{options.random_intercept!r} does not group the persons, so least squares was used.")
    for kind, outcome in outcomes.items():
        distances = outcome[predictors.complete]
        if np.ptp(distances) < 1e-12:
            notes.append(f"Everyone has the same {kind} self-distance, so there is nothing to regress.")
        elif not recurring:
            regressions.append(_least_squares(kind, distances, predictors))
        elif fitted := _random_intercept(kind, distances, predictors, groups):
            regressions.append(fitted)
        else:
            notes.append(f"The random intercept of the {kind} self-distance did not settle, so it is least squares.")
            regressions.append(_least_squares(kind, distances, predictors))
    return regressions, notes


def _least_squares(kind: SignatureKind, distances: Floats, predictors: Predictors) -> Regression:
    # statsmodels takes a second to import, and most callers of this package never regress.
    from statsmodels.regression.linear_model import OLS

    fit = OLS(distances, predictors.values).fit()
    return Regression(
        outcome=kind,
        method="least-squares",
        observation_count=len(distances),
        coefficients=_coefficients(fit, predictors),
        r_squared=fit.rsquared,
        adjusted_r_squared=fit.rsquared_adj,
    )


def _random_intercept(
    kind: SignatureKind, distances: Floats, predictors: Predictors, groups: NDArray[np.integer]
) -> Regression | None:
    """Fitted by restricted maximum likelihood, with Nakagawa and Schielzeth's R squared."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    # A variance of zero between persons is a common and valid answer, which statsmodels warns of.
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = MixedLM(distances, predictors.values, groups).fit(method=["bfgs", "powell"])
        except np.linalg.LinAlgError:
            return None
        coefficients = _coefficients(fit, predictors)
    if not fit.converged:
        return None
    explained, between = np.var(predictors.values @ fit.fe_params, ddof=1), fit.cov_re[0, 0]
    total = explained + between + fit.scale
    return Regression(
        outcome=kind,
        method="random-intercept",
        observation_count=len(distances),
        group_count=int(groups.max()),
        coefficients=coefficients,
        marginal_r_squared=explained / total,
        conditional_r_squared=(explained + between) / total,
    )


def _coefficients(fit: Any, predictors: Predictors) -> list[Coefficient]:
    figures = np.column_stack([fit.params, fit.conf_int(), fit.pvalues])
    rows = np.where(np.isfinite(figures), figures, np.array(None)).tolist()
    return [
        Coefficient(term=term, estimate=estimate, low=low, high=high, p=p)
        for term, (estimate, low, high, p) in zip(predictors.terms, rows, strict=False)
    ]
