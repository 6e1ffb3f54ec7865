"""Exact nearest chains by Levenshtein distance, without a matrix of all pairs."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import Matcher, cpdist

from dayloom.diaries.neighbour_bounds import Bounds
from dayloom.grid import Codes, Grid
from dayloom.progress import Progress, silent

_BLOCK = 256
# A chosen pair costs about five times as much as a pair in a full scan.
_WORTH_PRUNING = 5


class Neighbours(NamedTuple):
    """Both of shape (queries, neighbours), in order of distance and then index."""

    indices: NDArray[np.int32]
    distances: NDArray[np.uint16]


class NeighbourSearch:
    def __init__(self, codes: Codes, grid: Grid) -> None:
        self._bounds = Bounds(codes, len(grid.activities))
        self._chains = _as_bytes(codes)
        self._matcher = Matcher(self._chains.tolist(), scorer=Levenshtein.distance)

    def nearest(self, queries: Codes, count: int, progress: Progress = silent) -> Neighbours:
        """The `count` nearest to each query (queries, slots). There must be that many chains."""
        found = Neighbours(np.empty((len(queries), count), np.int32), np.empty((len(queries), count), np.uint16))

        def search(start: int) -> int:
            block = slice(start, start + _BLOCK)
            self._search(queries[block], Neighbours(found.indices[block], found.distances[block]))
            return start

        if len(queries) > _BLOCK:
            with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
                try:
                    for start in pool.map(search, range(0, len(queries), _BLOCK)):
                        progress("neighbours", start / len(queries))
                finally:
                    pool.shutdown(cancel_futures=True)
        elif len(queries):
            search(0)
        return found

    def _search(self, queries: Codes, out: Neighbours) -> None:
        count, chains, texts = out.indices.shape[1], len(self._chains), _as_bytes(queries)
        rows, columns, distances, settled = self._bounds.candidates(queries, count, chains // _WORTH_PRUNING)
        pairs = texts[rows[~settled]].tolist(), self._chains[columns[~settled]].tolist()
        distances[~settled] = cpdist(*pairs, scorer=Levenshtein.distance, dtype=np.int32)

        ranked = np.sort(rows.astype(np.int64) << 48 | distances.astype(np.int64) << 32 | columns)
        sizes = np.bincount(rows, minlength=len(queries))
        pruned = sizes > 0
        best = ranked[(sizes.cumsum() - sizes)[pruned, None] + np.arange(count)]
        out.indices[pruned], out.distances[pruned] = best & 0xFFFFFFFF, best >> 32 & 0xFFFF
        if not pruned.all():
            scanned = self._matcher.topk(texts[~pruned].tolist(), k=count)
            out.indices[~pruned], out.distances[~pruned] = scanned.indices, scanned.scores


def _as_bytes(codes: Codes) -> NDArray[np.object_]:
    return np.ascontiguousarray(codes).view(f"V{codes.shape[1]}")[:, 0].astype(object)
