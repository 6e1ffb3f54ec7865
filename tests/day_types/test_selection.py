from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import davies_bouldin_score

from dayloom.analysis.selection_advice import elbow, recommend
from dayloom.analysis.selection_points import select_for_points
from dayloom.analysis.selection_schema import Candidate, SelectOptions
from dayloom.analysis.selection_scores import DenseDays, compactness, explained_variance, mean_days
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.day_types import fit_day_types
from dayloom.diaries.selection import select_day_types
from dayloom.diaries.simulate import simulate_diaries
from dayloom.diaries.slot_mixture import SlotDays
from dayloom.errors import InvalidInputError

DIARY = simulate_diaries(60, seed=4).diary
QUICK = DayTypeOptions(starts=1, epochs=30)


def blobs(clusters, days=600):
    random = np.random.default_rng(0)
    points = 8 * np.eye(5)[random.integers(clusters, size=days)] + random.normal(size=(days, 5))
    return points, pl.Series(np.arange(days) // 20).cast(pl.String)


def candidates(*rows):
    rest = {"davies_bouldin": 1, "mean_bhattacharyya": 1, "min_bhattacharyya": 1, "smallest_share": 0.1}
    return [
        Candidate(
            day_types=number,
            covariance="full",
            inertia=1 - score,
            bic=-score,
            explained_variance=score,
            held_out_explained_variance=score,
            stability=stability,
            **rest,
        )
        for number, score, stability in rows
    ]


def test_compactness_agrees_with_scikit_learn():
    codes = DIARY.grid.encode(DIARY.observed["chain"])
    one_hot = DIARY.grid.one_hot(codes).reshape(len(codes), -1).astype(float)
    clusters = KMeans(6, tol=0, random_state=0).fit(one_hot)
    expected = clusters.inertia_, davies_bouldin_score(one_hot, clusters.labels_)
    assert compactness(SlotDays(codes, 11), clusters.labels_) == pytest.approx(expected)
    assert compactness(DenseDays(one_hot), clusters.labels_) == pytest.approx(expected)


def test_held_out_days_are_rebuilt_from_the_fitted_means():
    means = mean_days(DenseDays(np.array([[0.0], [10.0]])), np.eye(2))
    assert explained_variance(DenseDays(np.array([[1.0], [5.0]])), np.eye(2), means) == pytest.approx(1 - 26 / 8)
    assert explained_variance(DenseDays(np.ones((2, 1))), np.eye(2), means) is None


def test_planted_clusters_and_their_shape_are_recommended():
    selection = select_for_points(*blobs(4), SelectOptions(day_types=[2, 3, 4, 5, 7]))
    assert (selection.recommended.day_types, selection.recommended.covariance) == (4, "spherical")
    assert selection.elbow == 4
    assert len(selection.candidates) == 20
    stability = {one.day_types: one.stability for one in selection.candidates if one.stability is not None}
    assert stability[4] == pytest.approx(1)
    assert stability[7] < 0.9


def test_refits_hold_out_whole_persons():
    # Each person is a cluster, so a person who was held out whole cannot be explained.
    persons = np.arange(10).repeat(30)
    points = 20 * np.eye(10)[persons] + np.random.default_rng(0).normal(size=(300, 10))
    options = SelectOptions(day_types=[10], covariances=["spherical"])
    (candidate,) = select_for_points(points, pl.Series(persons), options).candidates
    assert candidate.explained_variance > 0.9
    assert candidate.held_out_explained_variance < 0


def test_the_diary_sweep_scores_the_types_that_a_fit_gives():
    shares = []
    selection = select_day_types(DIARY, SelectOptions(day_types=[8, 3]), lambda _, done: shares.append(done), QUICK)
    few, many = selection.candidates
    model = fit_day_types(DIARY.observed["chain"], DIARY.grid, QUICK.model_copy(update={"day_types": 8}))
    assert many.explained_variance == pytest.approx(model.diagnostics.explained_variance)
    assert many.smallest_share == pytest.approx(model.types[-1].share)
    assert few.inertia > many.inertia
    assert 0 < many.held_out_explained_variance < many.explained_variance
    assert shares == sorted(shares)


def test_a_large_diary_is_sampled_and_persons_stand_in_for_households():
    diary = replace(DIARY, persons=DIARY.persons.with_columns(household_id=pl.lit(None, pl.String)))
    fit = QUICK.model_copy(update={"max_chains": 150, "refine": False})
    selection = select_day_types(diary, SelectOptions(day_types=[3], resamples=2), fit=fit)
    assert selection.day_count == selection.resampled_day_count == 150
    assert selection.candidates[0].stability > 0
    assert "sample of 150" in selection.notes[0]


def test_too_little_data_is_noted_or_refused():
    selection = select_for_points(*blobs(2, days=20), SelectOptions(day_types=[2, 50], covariances=["diag"]))
    assert [(one.day_types, one.stability) for one in selection.candidates] == [(2, None)]
    assert len(selection.notes) == 2
    with pytest.raises(InvalidInputError, match="Set day_types to 10 or fewer"):
        select_for_points(*blobs(2, days=20), SelectOptions(day_types=[11]))
    with pytest.raises(InvalidInputError, match="Add more days"):
        select_day_types(replace(DIARY, days=DIARY.days.clear()), SelectOptions())


@pytest.mark.parametrize(
    ("criterion", "rows", "expected", "words"),
    [
        ("explained_variance", [(4, 0.3, 0.9), (8, 0.49, 0.8), (12, 0.5, 0.8), (20, 0.6, 0.5)], 8, "is stable"),
        ("explained_variance", [(4, 0.3, 0.6), (8, 0.4, 0.58), (12, 0.5, 0.4)], 8, "not stable"),
        ("explained_variance", [(4, 0.3, None), (8, 0.4, None)], 8, "fitted days"),
        ("explained_variance", [(4, -0.3, 0.9), (8, -0.1, 0.9)], 8, "held-out"),
        ("bic", [(2, 0.1, 0.9), (4, 0.89, 0.9), (6, 0.9, 0.9), (8, 0.8, 0.9)], 6, "lowest BIC"),
        ("bic", [(2, 0.1, 0.9), (4, 0.85, 0.9), (6, 0.89, 0.9), (8, 0.9, 0.9)], 4, "still falling"),
    ],
)
def test_recommendation(criterion, rows, expected, words):
    recommended = recommend(candidates(*rows), criterion, 0.7)
    assert recommended.day_types == expected
    assert words in recommended.reason


def test_two_numbers_have_no_elbow():
    assert elbow(candidates((4, 0.3, None), (8, 0.4, None))) is None
