import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import softmax

from dayloom.diaries.slot_mixture import SlotDays, SlotMixture

RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(3, size=(40, 6), dtype=np.uint8).repeat(2, axis=1)
SHARES = RANDOM.dirichlet(np.ones(4), 40)
WEIGHTS = RANDOM.integers(1, 4, 40)


def test_a_step_equals_the_dense_formula_on_repeated_days():
    days = SlotDays(CODES, 3, WEIGHTS.astype(float))
    memberships, _ = SlotMixture.of(days, SHARES, temperature=0.7).posterior(days)

    one_hot, shares = np.eye(3)[CODES].reshape(40, -1), SHARES.repeat(WEIGHTS, axis=0)
    means = shares.T @ one_hot.repeat(WEIGHTS, axis=0) / shares.sum(axis=0)[:, None]
    scores = np.log(shares.mean(axis=0)) - np.square(one_hot[:, None] - means).sum(axis=2) / 0.7
    np.testing.assert_allclose(memberships, softmax(scores, axis=1), atol=1e-9)


def test_merging_equals_wards_method_on_repeated_points():
    profiles = np.random.default_rng(1).dirichlet(np.ones(3), (40, 2))
    merged = SlotMixture(WEIGHTS.astype(float), profiles).merged(5)

    points = profiles.reshape(40, -1).repeat(WEIGHTS, axis=0)
    labels = fcluster(linkage(points, "ward"), 5, "maxclust")
    expected = sorted(points[labels == label].mean(axis=0).tolist() for label in range(1, 6))
    np.testing.assert_allclose(sorted(merged.profiles.reshape(5, -1).tolist()), expected)
