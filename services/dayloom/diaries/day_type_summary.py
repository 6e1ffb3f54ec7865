"""What a fit found, as the documents that users read."""

import numpy as np
import polars as pl

from dayloom.analysis.mixture import Mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.selection_scores import explained_variance
from dayloom.diaries.day_type_schema import DayType, DayTypeDiagnostics
from dayloom.diaries.describe import describe
from dayloom.diaries.placement import Placer
from dayloom.diaries.slot_mixture import SlotDays, SlotMixture


def summarise(placer: Placer, memberships: Floats, days: SlotDays) -> tuple[list[DayType], DayTypeDiagnostics]:
    """`memberships` and `days` hold every distinct chain of the survey, fitted or not."""
    grid, counts = placer.embedding.grid, days.weights
    labels, profiles = memberships.argmax(axis=1), SlotMixture.of(days, memberships).profiles
    medoids = _medoids(placer, profiles)
    types = [
        DayType(
            day_type=day_type,
            description=describe(profiles[day_type], grid),
            medoid=medoids[day_type],
            day_count=int(day_count),
            share=day_count / counts.sum(),
            profile=profiles[day_type].tolist(),
        )
        for day_type, day_count in enumerate(np.bincount(labels, counts))
    ]
    return types, DayTypeDiagnostics(
        day_count=int(counts.sum()),
        distinct_chains=len(counts),
        fitted_chains=len(placer.memberships),
        neighbours=placer.embedding.neighbours.shape[1],
        explained_variance=explained_variance(days, memberships) or 0.0,
        mean_top_membership=np.average(memberships.max(axis=1), weights=counts),
        converged=placer.mixture.converged,
    )


def _medoids(placer: Placer, profiles: Floats) -> pl.Series:
    """Each type's member that differs from its days in the fewest slots or, as in the paper, lies nearest its mean."""
    embedding, labels = placer.embedding, placer.memberships.argmax(axis=1)
    if isinstance(placer.mixture, Mixture):
        typical = -np.linalg.norm(embedding.points - placer.mixture.means[labels], axis=1)
    else:
        typical = profiles[labels[:, None], np.arange(embedding.grid.slots), embedding.codes].sum(axis=1)
    rows = [np.where(labels == day_type, typical, -np.inf).argmax() for day_type in range(len(profiles))]
    return embedding.grid.decode(embedding.codes[rows])
