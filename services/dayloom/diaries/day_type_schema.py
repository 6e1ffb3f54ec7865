"""What users ask of a day-type fit, and what they read about it."""

from typing import Literal

from pydantic import Field

from dayloom.analysis.mixture import Covariance
from dayloom.schema import Document, Options


class DayTypeOptions(Options):
    """The diary paper's plain recipe is `refine` false, `epochs` 500 and `placement` "mixture"."""

    day_types: int = Field(20, ge=2, le=100)
    neighbours: int = Field(50, ge=3, le=200)
    """Nearest chains by Levenshtein distance, for UMAP. A small survey uses as many as it has."""
    min_dist: float = Field(0.1, ge=0, le=1)
    dimensions: int = Field(2, ge=2, le=10)
    """Of the embedding. A position is always its two principal axes."""
    epochs: int = Field(100, ge=20, le=1000)
    """Of UMAP's layout."""
    covariance: Covariance = "full"
    starts: int = Field(5, ge=1, le=10)
    max_iterations: int = Field(300, ge=1, le=5000)
    refine: bool = True
    """Whether the mixture's clusters are merged and refitted on the chains' own slots."""
    softness: float = Field(0.14, ge=0.01, le=0.3)
    """When refining, higher values give softer memberships and steadier, less equal types."""
    placement: Literal["neighbours", "mixture"] | None = None
    """A new chain's membership: its neighbours' mean by UMAP's weights, or the fitted mixture's posterior.

    By default the posterior when refining, and otherwise the neighbours'.
    """
    max_chains: int = Field(20_000, ge=100, le=100_000)
    """With more distinct chains than this, a sample is fitted and the rest are placed."""
    seed: int = Field(42, ge=0, lt=2**32)

    @property
    def places_by_mixture(self) -> bool:
        return self.placement == "mixture" if self.placement else self.refine


class DayType(Document):
    day_type: int
    description: str
    """Read from the profile, so it describes the type and not one person's day."""
    medoid: str | None
    """The most typical of the type's reported chains. It is somebody's day, so aggregate keys get null."""
    day_count: int
    """Days whose largest membership is this type."""
    share: float
    profile: list[list[float]]
    """Slots x activities: the mean day, weighted by membership."""


class DayTypeDiagnostics(Document):
    day_count: int
    distinct_chains: int
    fitted_chains: int
    """Fewer than `distinct_chains` where a sample was fitted."""
    neighbours: int
    explained_variance: float
    """The share of the variance of all days, one-hot by slot, that memberships and profiles account for."""
    mean_top_membership: float
    """1 if every day belongs wholly to one type."""
    converged: bool
