import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from dayloom.diaries.imputers.linear import RIDGE, fit_linear_layer, onto_simplex
from tests.imputers.surveys import GRID, fitted, strangers


@given(st.lists(st.floats(-3, 3, width=32), min_size=2, max_size=8))
def test_projection_agrees_with_a_constrained_solver(point):
    nearest = minimize(
        lambda x: np.square(x - point).sum(),
        np.full(len(point), 1 / len(point)),
        bounds=[(0, None)] * len(point),
        constraints={"type": "eq", "fun": lambda x: x.sum() - 1},
        tol=1e-12,
    )
    np.testing.assert_allclose(onto_simplex(np.array([point], np.float32))[0], nearest.x, atol=1e-4)


def test_where_no_penalty_binds_the_layer_is_ridge_regression():
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, (400, 6)).astype(np.float32)
    scores = np.exp(0.04 * (features - 3) @ rng.normal(size=(6, 4)) + 0.1 * rng.normal(size=(400, 4)))
    truth = (scores / scores.sum(axis=1, keepdims=True)).astype(np.float32)
    expected = Ridge(alpha=RIDGE * truth.size).fit(scale(features.astype(float)), truth)
    predicted = fit_linear_layer(features, truth).predict(features)
    np.testing.assert_allclose(predicted, expected.predict(scale(features.astype(float))), atol=2e-3)


def test_lagrangian_profiles_are_medoids_weighted_by_membership():
    model, diary = fitted()[1], strangers().diary
    completed = model.complete(diary.days.head(70), diary.persons, imputer="lagrangian")
    memberships = completed.memberships[completed.days["source"] == "imputed"]
    medoids = GRID.one_hot(GRID.encode([day_type.medoid for day_type in model.summary.day_types]))
    np.testing.assert_allclose(completed.profiles, np.tensordot(memberships, medoids, 1), atol=1e-6)
