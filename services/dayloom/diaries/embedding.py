"""UMAP on the Levenshtein neighbours of distinct chains. umap and numba are slow to import, so they load on use."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dayloom.analysis.mixture_terms import Floats
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.grid import Codes, Grid
from dayloom.progress import Progress, silent, span
from dayloom.state import State

if TYPE_CHECKING:
    from dayloom.diaries.neighbours import Neighbours, NeighbourSearch

# Where numba finds no OpenMP, two threads in its parallel kernels at once abort the process.
_UMAP_LOCK = threading.RLock()
_START_PERIODS = 10


@dataclass(frozen=True, eq=False)
class Embedding:
    grid: Grid
    options: DayTypeOptions
    codes: Codes
    """The distinct chains, shape (chains, slots)."""
    neighbours: NDArray[np.int32]
    """Shape (chains, neighbours); each chain is its own first."""
    distances: NDArray[np.uint16]
    points: NDArray[np.float32]
    """Shape (chains, dimensions), turned so that the first two are the principal axes."""

    def weights(self, codes: Codes) -> sparse.csr_array:
        """Shape (new chains, fitted chains): UMAP's graph weights, each row scaled to sum to 1."""
        distances = self._distances_to(codes)
        with _UMAP_LOCK, _one_thread():
            graph = sparse.csr_array(self._transformer("graph").transform(distances), dtype=np.float64)
        graph.data /= np.repeat(graph.sum(axis=1), np.diff(graph.indptr))
        return graph

    def lay_out(self, codes: Codes) -> Floats:
        """Points for new chains by UMAP's optimiser, one at a time because a batch would move each other's."""
        distances = self._distances_to(codes)
        points = np.empty((len(codes), self.points.shape[1]))
        for row in range(len(codes)):
            with _UMAP_LOCK:
                points[row] = self._transformer("embedding").transform(distances[[row]])[0]
        return points

    def to_state(self) -> State:
        return State(arrays={name: getattr(self, name) for name in ("codes", "neighbours", "distances", "points")})

    @classmethod
    def from_state(cls, state: State, grid: Grid, options: DayTypeOptions) -> Self:
        return cls(grid, options, **state.arrays)

    def _distances_to(self, codes: Codes) -> sparse.csr_array:
        return _sparse(*self._search.nearest(codes, self.neighbours.shape[1]), len(self.codes))

    def _transformer(self, mode: str) -> Any:
        _ignore_umap_notices()
        self._umap.transform_mode = mode
        return self._umap

    @cached_property
    def _search(self) -> "NeighbourSearch":
        return _neighbour_search(self.codes, self.grid)

    @cached_property
    def _umap(self) -> Any:
        # A fit in graph mode skips the layout, which is stored.
        model = _fit_umap(self.neighbours, self.distances, self.options, transform_mode="graph", n_jobs=1)
        model.embedding_ = self.points
        return model


def embed(codes: Codes, grid: Grid, options: DayTypeOptions, progress: Progress = silent) -> Embedding:
    """Lays out distinct chains of shape (chains, slots)."""
    count = min(options.neighbours, len(codes) - 1)
    found: Neighbours = _neighbour_search(codes, grid).nearest(codes, count, span(progress, 0, 0.4))
    progress("embedding", 0.4)
    model = _fit_umap(*found, options, init=_start(codes, grid, options), init_rescale="isotropic")
    return Embedding(grid, options, codes, *found, _principal_axes(model.embedding_).astype(np.float32))


def warm_up(*, large: bool = True) -> None:
    """Compiles, or loads from numba's cache, what a fit and a placement run."""
    grid = Grid(slots=12)
    codes = np.unique(np.random.default_rng(0).integers(4, size=(4200, grid.slots), dtype=np.uint8), axis=0)
    # UMAP has one set of kernels up to 1,024 points, and another that is complete from 4,096.
    for size in (40, len(codes) - 1) if large else (40,):
        embed(codes[:size], grid, DayTypeOptions(neighbours=5, epochs=20)).weights(codes[-1:])


@contextmanager
def _one_thread() -> Iterator[None]:
    """The graph's kernels take microseconds, and on a busy machine waiting for a second thread takes far longer."""
    import numba

    before = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(before)


def _neighbour_search(codes: Codes, grid: Grid) -> "NeighbourSearch":
    from dayloom.diaries.neighbours import NeighbourSearch

    return NeighbourSearch(codes, grid)


def _fit_umap(indices: NDArray[np.int32], distances: NDArray[np.uint16], options: DayTypeOptions, **more: Any) -> Any:
    from umap import UMAP

    model = UMAP(
        n_neighbors=indices.shape[1],
        n_components=options.dimensions,
        metric="precomputed",
        precomputed_knn=(indices.copy(), distances.astype(np.float32)),
        min_dist=options.min_dist,
        n_epochs=options.epochs,
        random_state=options.seed,
        compatibility_layout=False,
        **more,
    )
    directed = _sparse(indices, distances, len(indices))
    with _UMAP_LOCK:
        _ignore_umap_notices()
        return model.fit(directed.maximum(directed.T))


def _ignore_umap_notices() -> None:
    # These come with every precomputed metric, or in every worker. `catch_warnings` is not safe among threads.
    notices = r"Loky-backed|using precomputed metric|precomputed_knn\[2\]|Transforming new data with precomputed"
    warnings.filterwarnings("ignore", notices, UserWarning)


def _sparse(indices: NDArray[np.int32], distances: NDArray[np.uint16], columns: int) -> sparse.csr_array:
    starts = np.arange(0, indices.size + 1, indices.shape[1], dtype=np.int32)
    return sparse.csr_array((distances.astype(np.float32).ravel(), indices.flatten(), starts), (len(indices), columns))


def _start(codes: Codes, grid: Grid, options: DayTypeOptions) -> Floats:
    """Principal components of time use by period: a start that similar surveys share, with nothing to compile."""
    periods = np.array_split(codes, min(_START_PERIODS, grid.slots), axis=1)
    time_use = np.hstack([grid.one_hot(period).sum(axis=1) for period in periods])
    components = _principal_axes(time_use)[:, : options.dimensions]
    start = np.random.default_rng(options.seed).normal(scale=0.01, size=(len(codes), options.dimensions))
    start[:, : components.shape[1]] += components
    return start


def _principal_axes(points: NDArray[np.float32]) -> Floats:
    centred = points - points.mean(axis=0, dtype=np.float64)
    turned: Floats = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    return turned
