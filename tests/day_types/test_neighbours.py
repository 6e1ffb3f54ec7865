import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from dayloom.diaries.neighbour_bounds import Bounds
from dayloom.diaries.neighbours import NeighbourSearch
from dayloom.diaries.simulate import simulate_diaries
from dayloom.grid import Grid


def assert_exact(codes, queries, grid, count):
    found = NeighbourSearch(codes, grid).nearest(queries, count)
    distances = cdist(grid.decode(queries).to_list(), grid.decode(codes).to_list(), scorer=Levenshtein.distance)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :count]
    np.testing.assert_array_equal(found.indices, expected)
    np.testing.assert_array_equal(found.distances, np.take_along_axis(distances, expected, axis=1))


def episodic(random, chains, slots, activities, change):
    episodes = (random.random((chains, slots)) < change).cumsum(axis=1)
    letters = random.integers(activities, size=(chains, slots + 1), dtype=np.uint8)
    return np.take_along_axis(letters, episodes, axis=1)


def test_neighbours_of_diaries_equal_brute_force():
    grid = Grid()
    codes = grid.encode(simulate_diaries(400, seed=1).truth["chain"].unique().sort())
    assert_exact(codes[::2], codes[:900], grid, 20)


@given(st.integers(0, 999), st.integers(2, 70), st.integers(2, 5), st.sampled_from([0.05, 0.2, 1.0]), st.integers(1, 9))
def test_neighbours_equal_brute_force_among_ties_and_noise(seed, slots, activities, change, count):
    codes = episodic(np.random.default_rng(seed), 440, slots, activities, change)
    assert_exact(codes[:400], codes[380:], Grid(slots=slots, slot_minutes=5), count)


def test_distances_past_255_do_not_wrap():
    codes = episodic(np.random.default_rng(0), 200, 288, 11, 0.005)
    grid = Grid(slots=288, slot_minutes=5)
    assert_exact(codes, codes[:20], grid, 3)
    assert_exact(codes, codes[:20], grid, 200)


def test_bounds_rule_out_most_pairs_of_diaries():
    codes = Grid().encode(simulate_diaries(400, seed=1).truth["chain"].unique().sort())
    candidates = Bounds(codes, 11).candidates(codes[::10], 20, len(codes))
    assert 20 <= len(candidates.rows) / len(codes[::10]) < 0.1 * len(codes)


def test_progress_may_stop_the_search():
    def stop(stage, done):
        raise InterruptedError

    codes = episodic(np.random.default_rng(0), 600, 38, 3, 0.1)
    with pytest.raises(InterruptedError):
        NeighbourSearch(codes, Grid()).nearest(codes, 5, stop)
