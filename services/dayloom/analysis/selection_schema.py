"""What users ask of a sweep over the number of day types, and what they read about it."""

from typing import Annotated, Literal

from pydantic import Field

from dayloom.analysis.mixture import Covariance
from dayloom.schema import Document, Options

Criterion = Literal["explained_variance", "bic"]


class SelectOptions(Options):
    day_types: list[Annotated[int, Field(ge=2, le=100)]] | None = Field(None, min_length=1, max_length=30)
    """The numbers to try. By default nine from 4 to 30 for diaries, and 2 to 12 for sensor days."""
    covariances: list[Covariance] | None = Field(None, min_length=1, max_length=4)
    """By default full for diaries, and all four for sensor days."""
    resamples: Literal[0, 2, 3, 4, 5, 6, 7, 8, 9, 10] = 3
    """Refits on 80% of the households or persons, for stability and held-out variance. 0 skips both."""
    min_stability: float = Field(0.7, ge=0, le=1)
    """The adjusted Rand index from which types count as stable."""
    seed: int = Field(42, ge=0, lt=2**32)


class Candidate(Document):
    day_types: int
    covariance: Covariance
    inertia: float
    """The summed squared distance from days (one-hot slots, or z-scores) to the mean of their type."""
    davies_bouldin: float | None
    """In the same space. Lower is better."""
    bic: float
    """Of Gaussians on the z-scores or the embedding. Lower is better."""
    mean_bhattacharyya: float
    """Between those Gaussians. Higher is better separated."""
    min_bhattacharyya: float
    explained_variance: float | None
    smallest_share: float
    """Of the days, in the smallest type."""
    held_out_explained_variance: float | None = None
    """Of the days left out of each refit, by the refit's own means."""
    stability: float | None = None
    """The mean adjusted Rand index between refits. Only the best covariance type for each number is refitted."""


class Recommendation(Document):
    day_types: int
    covariance: Covariance
    reason: str


class Selection(Document):
    recommended: Recommendation
    criterion: Criterion
    elbow: int | None
    """Where inertia bends most, given three numbers or more."""
    candidates: list[Candidate]
    day_count: int
    """The days that were fitted."""
    resampled_day_count: int
    """The days from which refits were drawn, and on which they were compared."""
    notes: list[str]
