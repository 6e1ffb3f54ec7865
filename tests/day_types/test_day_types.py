import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.optimize import brentq
from sklearn.metrics import adjusted_rand_score

from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.day_types import DayTypes, fit_day_types, sample_chains
from dayloom.diaries.simulate import simulate_diaries
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from dayloom.state import State
from tests.real_data import real_data

GRID = Grid()
SURVEY = simulate_diaries(50, seed=1).truth["chain"]
OTHERS = simulate_diaries(6, seed=2).truth["chain"].to_list()
RECIPES = {
    "default": DayTypeOptions(),
    "neighbours": DayTypeOptions(day_types=8, placement="neighbours", dimensions=4),
    "paper": DayTypeOptions(day_types=8, refine=False, placement="mixture"),
    "sampled": DayTypeOptions(day_types=8, max_chains=100),
}


@pytest.fixture(scope="module", params=RECIPES)
def model(request):
    return fit_day_types(SURVEY, GRID, RECIPES[request.param])


def stored(state):
    arrays = {name: array.copy() for name, array in state.arrays.items()}
    for array in arrays.values():
        assert array.dtype.kind in "iuf"
        array.setflags(write=False)
    parts = {name: stored(part) for name, part in state.parts.items()}
    return State(json.loads(json.dumps(state.values)), arrays, parts)


def assert_identical(one, other):
    for left, right in zip(one, other, strict=True):
        np.testing.assert_array_equal(left, right)


def test_memberships_are_probabilities(model):
    placed = model.place([*SURVEY, *OTHERS])
    assert np.array_equal(model.memberships_of([*SURVEY, *OTHERS]), placed.memberships)
    assert placed.memberships.min() >= 0
    np.testing.assert_allclose(placed.memberships.sum(axis=1), 1, atol=1e-12)
    np.testing.assert_array_equal(placed.day_types, placed.memberships.argmax(axis=1))
    assert placed.positions.shape == (len(SURVEY) + len(OTHERS), 2)
    assert np.isfinite(placed.positions).all()


def test_types_summarise_all_days(model):
    labels, memberships, _ = model.place(SURVEY)
    counts = [one.day_count for one in model.types]
    assert counts == np.bincount(labels).tolist() == sorted(counts, reverse=True)
    assert min(counts) > 0
    assert model.place([one.medoid for one in model.types]).day_types.tolist() == list(range(len(counts)))

    days = GRID.one_hot(GRID.encode(SURVEY)).astype(float)
    profiles = np.einsum("nk,nsa->ksa", memberships / memberships.sum(axis=0), days)
    np.testing.assert_allclose(model.profiles, profiles, atol=1e-9)
    error = np.square(days - np.einsum("nk,ksa->nsa", memberships, profiles)).sum()
    assert model.diagnostics.explained_variance == pytest.approx(1 - error / np.square(days - days.mean(axis=0)).sum())


def test_a_chain_gets_one_answer_alone_in_a_batch_and_after_loading(model):
    chains = [*OTHERS[:12], *SURVEY[:12]]
    together = model.place([*chains, *OTHERS])
    loaded = DayTypes.from_state(stored(model.to_state()))
    assert loaded.types == model.types
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda chain: loaded.place([chain]), chains))
    assert_identical(map(np.concatenate, zip(*alone, strict=True)), [part[: len(chains)] for part in together])


def test_row_order_does_not_matter(model):
    again = fit_day_types(SURVEY.shuffle(seed=3).to_list(), GRID, model.options)
    assert again.types == model.types
    assert_identical(again.place(OTHERS[:5]), model.place(OTHERS[:5]))


def test_a_new_chain_takes_its_neighbours_mean_by_umap_weights():
    model = fit_day_types(SURVEY, GRID, DayTypeOptions(day_types=5, neighbours=16, placement="neighbours"))
    chain = next(chain for chain in OTHERS if chain not in model.chains)
    distances = np.array([Levenshtein.distance(chain, fitted) for fitted in model.chains])
    nearest = np.argsort(distances, kind="stable")[:16]
    scale = brentq(lambda scale: np.exp(-distances[nearest[1:]] / scale).sum() - np.log2(16), 0.01, 1000)
    weights = np.exp(-distances[nearest] / scale)
    placed = model.place([chain])
    np.testing.assert_allclose(placed.memberships[0], np.average(model.memberships[nearest], 0, weights), atol=1e-4)
    np.testing.assert_allclose(placed.positions[0], np.average(model.positions[nearest], 0, weights), atol=1e-3)


def test_planted_routines_are_found_on_another_grid():
    grid, random = Grid(activities="XYZ", slots=96, slot_minutes=15), np.random.default_rng(0)
    routines = [("Y", 10, 50), ("Y", 50, 90), ("Z", 10, 50), ("Z", 30, 90)]
    truth = random.integers(4, size=300)
    chains = []
    for letter, start, end in (routines[routine] for routine in truth):
        start, end = random.integers(-4, 5, 2) + np.array([start, end])
        chains.append("X" * start + letter * (end - start) + "X" * (96 - end))
    model = fit_day_types(chains, grid, DayTypeOptions(day_types=4))
    assert adjusted_rand_score(truth, model.place(chains).day_types) == 1


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize(("distinct", "day_types"), [(4, 2), (4, 4), (20, 20), (30, 25)])
def test_no_type_is_empty_even_among_a_few_alike_days(distinct, day_types, refine):
    chains = ["H" * 38] * 500 + ["H" * slot + "M" + "H" * (37 - slot) for slot in range(distinct - 1)]
    model = fit_day_types(chains, GRID, DayTypeOptions(day_types=day_types, refine=refine, starts=2, dimensions=3))
    assert len(set(model.place(chains).day_types)) == len({one.medoid for one in model.types}) == day_types
    assert model.place(["W" * 38]).memberships.sum() == pytest.approx(1)


def test_a_sample_keeps_common_chains_and_stands_for_all_days():
    counts = np.array([5000] * 3 + [1] * 20_000)
    sample, weights = sample_chains(counts, DayTypeOptions(max_chains=2000))
    assert len(sample) == 2000
    assert weights[:3].tolist() == [5000] * 3
    assert weights[3:].sum() == pytest.approx(20_000, rel=0.1)


def test_bad_input_names_the_remedy(model):
    with pytest.raises(InvalidInputError, match="Set day_types to 7 or fewer"):
        fit_day_types(SURVEY.unique()[:7].to_list() * 10, GRID, model.options)
    with pytest.raises(InvalidInputError, match="at least 4 distinct days, and there are 0"):
        fit_day_types([], GRID, model.options)
    with pytest.raises(InvalidInputError, match=r"row 2.*needs 38"):
        model.place([OTHERS[0], "HW"])
    assert model.place([]).memberships.shape == (0, len(model.types))


def test_progress_rises_through_every_stage():
    seen = []
    fit_day_types(SURVEY, GRID, RECIPES["sampled"], lambda stage, done: seen.append((stage, done)))
    stages, shares = zip(*seen, strict=True)
    assert {"embedding", "mixture", "placing"} <= set(stages)
    assert list(shares) == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


def test_the_module_imports_without_umap():
    script = "import sys, dayloom.diaries.day_types; sys.exit(bool({'umap', 'numba', 'sklearn'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_real_diaries_are_well_explained_by_soft_types():
    chains = pl.read_csv(real_data("psrc-2017") / "chains.csv")["chain"]
    model = fit_day_types(chains, GRID, DayTypeOptions())
    assert model.diagnostics.explained_variance >= 0.46
    assert 0.6 < model.diagnostics.mean_top_membership < 0.95
    assert len({one.description for one in model.types}) == 20
