"""Day types: Levenshtein neighbours, UMAP and a mixture over the distinct chains of a survey."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dayloom.analysis.mixture import Mixture
from dayloom.analysis.mixture_terms import Floats
from dayloom.diaries.day_type_mixture import cluster
from dayloom.diaries.day_type_schema import DayType, DayTypeDiagnostics, DayTypeOptions
from dayloom.diaries.day_type_summary import summarise
from dayloom.diaries.embedding import Embedding, embed
from dayloom.diaries.placement import Placement, Placer
from dayloom.diaries.slot_mixture import SlotDays, SlotMixture
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from dayloom.progress import Progress, silent, span
from dayloom.state import State

__all__ = ["FEWEST_CHAINS", "DayTypes", "Placement", "fit_day_types"]

FEWEST_CHAINS = 4


class DayTypes:
    """Fitted day types, largest first. `chains`, `counts`, `positions` and `memberships` are of the fitted chains."""

    def __init__(
        self,
        placer: Placer,
        counts: NDArray[np.int64],
        types: list[DayType],
        diagnostics: DayTypeDiagnostics,
    ) -> None:
        self.grid, self.options = placer.embedding.grid, placer.embedding.options
        self.types, self.diagnostics, self.counts = types, diagnostics, counts
        self.chains, self.memberships, self.positions = placer.chains, placer.memberships, placer.positions
        self.medoids = self.grid.encode([str(one.medoid) for one in types])
        self.profiles: Floats = np.array([one.profile for one in types])
        self._placer = placer

    def place(self, chains: Sequence[str] | pl.Series, progress: Progress = silent) -> Placement:
        """The same answer for a chain alone, in any batch and after `from_state`. Threads may share the model."""
        return self._placer.place(self.grid.encode(chains), progress)

    def memberships_of(self, chains: Sequence[str] | pl.Series, progress: Progress = silent) -> Floats:
        """As in `place`, and far quicker, since only positions need the search for neighbours."""
        return self._placer.memberships_of(self.grid.encode(chains), progress)

    def to_state(self) -> State:
        return State(
            values={
                "grid": self.grid.model_dump(),
                "options": self.options.model_dump(),
                "types": [one.model_dump() for one in self.types],
                "diagnostics": self.diagnostics.model_dump(),
            },
            arrays={"counts": self.counts, "memberships": self.memberships},
            parts={"embedding": self._placer.embedding.to_state(), "mixture": self._placer.mixture.to_state()},
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        grid, options = Grid(**state.values["grid"]), DayTypeOptions(**state.values["options"])
        embedding = Embedding.from_state(state.parts["embedding"], grid, options)
        mixture = (SlotMixture if options.refine else Mixture).from_state(state.parts["mixture"])
        return cls(
            Placer(embedding, mixture, state.arrays["memberships"]),
            state.arrays["counts"],
            [DayType(**one) for one in state.values["types"]],
            DayTypeDiagnostics(**state.values["diagnostics"]),
        )


def fit_day_types(
    chains: Sequence[str] | pl.Series, grid: Grid, options: DayTypeOptions, progress: Progress = silent
) -> DayTypes:
    """Fits one chain for each day. The same days, in any order, and the same options give the same model."""
    grid.encode(chains)  # Before they are sorted, so that a fault names the caller's row.
    distinct, tally = pl.Series("chain", chains, dtype=pl.String).value_counts().sort("chain")
    _check_enough(len(distinct), options.day_types)
    codes, counts = grid.encode(distinct), tally.to_numpy().astype(np.int64)
    sample, weights = sample_chains(counts, options)
    fitted = 1.0 if len(sample) == len(codes) else 0.7

    # BLAS rounds differently on different numbers of threads, and these products are too small to gain from them.
    with threadpool_limits(1, "blas"):
        embedding = embed(codes[sample], grid, options, span(progress, 0, fitted / 2))
        days = SlotDays(embedding.codes, len(grid.activities), weights)
        mixture, memberships = cluster(
            embedding.points.astype(float), days, options, span(progress, fitted / 2, fitted)
        )
        placed = Placer(embedding, mixture, memberships).memberships_of(codes, span(progress, fitted, 1))

        order = np.argsort(-np.bincount(placed.argmax(axis=1), counts), kind="stable")
        placer = Placer(embedding, mixture.reordered(order), memberships.take(order, axis=1))
        all_days = SlotDays(codes, len(grid.activities), counts.astype(float))
        return DayTypes(placer, counts[sample], *summarise(placer, placed.take(order, axis=1), all_days))


def sample_chains(counts: NDArray[np.int64], options: DayTypeOptions) -> tuple[NDArray[np.intp], Floats]:
    """The chains met first when days are drawn at random, in their order, and the days that each stands for."""
    if len(counts) <= options.max_chains:
        return np.arange(len(counts)), counts.astype(float)
    first_met = np.random.default_rng(options.seed).exponential(1 / counts)
    stop = np.partition(first_met, options.max_chains)[options.max_chains]
    sample = np.flatnonzero(first_met < stop)
    return sample, counts[sample] / -np.expm1(-counts[sample] * stop)


def _check_enough(distinct: int, day_types: int) -> None:
    if distinct < FEWEST_CHAINS:
        raise InvalidInputError(
            f"Day types need at least {FEWEST_CHAINS} distinct days, and there are {distinct}. Add more days."
        )
    if distinct < day_types:
        raise InvalidInputError(
            f"{day_types} day types need at least as many distinct days, and there are {distinct}. "
            f"Set day_types to {distinct} or fewer, or add more days."
        )
