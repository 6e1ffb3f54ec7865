"""From an embedding to memberships: the paper's Gaussian mixture, or many small Gaussians merged and refined."""

import numpy as np

from dayloom.analysis.mixture import Mixture, MixtureOptions, fit_mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.slot_mixture import SlotDays, SlotMixture
from dayloom.progress import Progress, silent

_PIECES_PER_TYPE = 4
_MOST_PIECES = 200
_PIECE_ITERATIONS = 5
_PIECE_SOFTNESS = 0.05
_PIECE_STEPS = 3
_START_STEPS = 12
_COOLING = (1.0, 0.5, 0.25, 0.1)


def cluster(
    points: Floats, days: SlotDays, options: DayTypeOptions, progress: Progress = silent
) -> tuple[Mixture | SlotMixture, Floats]:
    """The mixture, and memberships (chains, types) in which every type is some chain's largest."""
    if options.refine:
        refined = _refined(points, days, options, progress)
        return refined, _fill_empty(refined.posterior(days)[0], days)
    plain = fit_mixture(points, gaussian_options(options), days.weights, progress=progress)
    return plain, _fill_empty(plain.memberships(points), days)


def gaussian_options(options: DayTypeOptions) -> MixtureOptions:
    shared = options.model_dump(include={"covariance", "starts", "max_iterations", "seed"})
    return MixtureOptions(components=options.day_types, **shared)


def _refined(points: Floats, days: SlotDays, options: DayTypeOptions, progress: Progress) -> SlotMixture:
    """The layout is faithful nearby and arbitrary far apart. So it only cuts small pieces, and the slots join them."""
    count = min(_PIECES_PER_TYPE * options.day_types, _MOST_PIECES, len(points))
    starts: list[SlotMixture] = []
    for seed in np.random.SeedSequence(options.seed).generate_state(options.starts).tolist():
        progress("mixture", len(starts) / (options.starts + 1))
        cutting = MixtureOptions(
            components=count, covariance=options.covariance, starts=1, max_iterations=_PIECE_ITERATIONS, seed=seed
        )
        pieces = SlotMixture.of(days, fit_mixture(points, cutting, days.weights).memberships(points))
        types = pieces.refitted(days, _PIECE_SOFTNESS, _PIECE_STEPS).merged(options.day_types)
        starts.append(types.refitted(days, options.softness, _START_STEPS))

    # What the starts agree on changes less from sample to sample than the best of them does.
    agreed = SlotMixture.pooled(starts).merged(options.day_types)
    for cooling in _COOLING:
        progress("mixture", options.starts / (options.starts + 1))
        mixture = agreed.refitted(days, options.softness * cooling, options.max_iterations)
        # Types that lie close together melt into one, and a lower temperature keeps them apart.
        if len(np.unique(mixture.posterior(days)[0].argmax(axis=1))) == options.day_types:
            break
    return mixture


def _fill_empty(memberships: Floats, days: SlotDays) -> Floats:
    """Gives a type that no chain prefers the worst fitted chain that another type can spare."""
    types = memberships.shape[1]
    labels = memberships.argmax(axis=1)
    for empty in np.setdiff1d(np.arange(types), labels):
        fit = days.overlaps(SlotMixture.of(days, memberships).profiles)[np.arange(len(labels)), labels]
        chain = np.where(np.bincount(labels)[labels] > 1, fit, np.inf).argmin()
        labels[chain], memberships[chain] = empty, np.arange(types) == empty
    return memberships
