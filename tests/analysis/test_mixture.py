import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from dayloom.analysis.mixture import Mixture, MixtureOptions, fit_mixture
from dayloom.errors import InvalidInputError

COVARIANCES = ["full", "tied", "diag", "spherical"]


def blobs(count=900, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=count)
    centres = np.array([[0, 0, 0, 0], [5, 0, 3, 0], [0, 5, 0, -4]])
    shapes = np.eye(4) + random.normal(0, 0.25, (3, 4, 4))
    return 100 + centres[labels] + np.matvec(shapes[labels], random.normal(size=(count, 4))), labels


def assert_same(one, other):
    for name in ("weights", "means", "covariances"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_agrees_with_scikit_learn(covariance):
    points, _ = blobs()
    theirs = GaussianMixture(3, covariance_type=covariance, tol=1e-10, n_init=2, random_state=0).fit(points)
    ours = fit_mixture(points, MixtureOptions(components=3, covariance=covariance, tolerance=1e-10))
    ours = ours.reordered([np.linalg.norm(ours.means - mean, axis=1).argmin() for mean in theirs.means_])
    assert ours.converged
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-4)
    np.testing.assert_allclose(ours.memberships(points), theirs.predict_proba(points), atol=1e-4)
    np.testing.assert_allclose(ours.log_likelihood(points), theirs.score_samples(points), atol=1e-3)
    assert ours.bic(points) == pytest.approx(theirs.bic(points), abs=1e-3)


@pytest.mark.parametrize("count", [300, 40_000], ids=["whole", "sampled start"])
def test_a_weight_is_that_many_copies_in_any_order(count):
    points, _ = blobs(count)
    random = np.random.default_rng(1)
    weights = random.choice([0, 1, 3], count, p=[0.02, 0.49, 0.49])
    copies = random.permutation(np.repeat(points, weights, axis=0))
    options = MixtureOptions(components=5, starts=2)
    weighted = fit_mixture(points, options, weights)
    assert_same(weighted, fit_mixture(copies, options))
    assert weighted.bic(points, weights) == pytest.approx(weighted.bic(copies))


def test_many_points_reach_the_fit_of_the_whole_set_and_not_of_the_sample():
    points, labels = blobs(40_000)
    options = MixtureOptions(components=3, tolerance=1e-8, starts=2)
    reached, best = (fit_mixture(points, options, initial=start).bic(points) for start in (None, labels))
    assert reached == pytest.approx(best, abs=0.01)


def test_a_point_is_placed_alike_alone_in_a_batch_and_after_storage():
    points, _ = blobs(5000)
    mixture = fit_mixture(points, MixtureOptions(components=9, starts=1))
    together = mixture.memberships(points)
    restored = Mixture.from_state(mixture.to_state())
    for row in range(0, 5000, 97):
        np.testing.assert_array_equal(restored.memberships(points[row : row + 1])[0], together[row])


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("scale", [1, 1e7])
def test_collinear_constant_and_small_integer_features(covariance, scale):
    counts = np.random.default_rng(2).poisson(0.6, (500, 3))
    points = scale * np.column_stack([counts, counts.sum(axis=1), np.ones(500)])
    mixture = fit_mixture(points, MixtureOptions(covariance=covariance, starts=2))
    memberships, likelihoods = mixture.posterior(points)
    np.testing.assert_allclose(memberships.sum(axis=1), 1)
    assert np.isfinite(likelihoods).all()
    assert np.isfinite(mixture.bhattacharyya()).all()


def test_initial_labels_or_memberships_decide_the_numbering():
    points, labels = blobs()
    options = MixtureOptions(components=3)
    mixture = fit_mixture(points, options, initial=labels)
    assert (mixture.memberships(points).argmax(axis=1) == labels).mean() > 0.98
    assert_same(mixture, fit_mixture(points, options, initial=np.eye(3)[labels]))


def test_bhattacharyya_equals_the_integral():
    mixture = Mixture(np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.array([[[1.0]], [[9.0]]]), "full", 1, True)
    distance = -np.log(quad(lambda x: np.sqrt(norm.pdf(x, 0, 1) * norm.pdf(x, 2, 3)), -30, 30)[0])
    np.testing.assert_allclose(mixture.bhattacharyya(), [[0, distance], [distance, 0]])


def test_too_few_distinct_points_and_missing_values_are_refused():
    with pytest.raises(InvalidInputError, match="there are 2"):
        fit_mixture([[0.0], [-0.0], [1.0], [1.0]], MixtureOptions(components=3))
    with pytest.raises(InvalidInputError, match="finite"):
        fit_mixture([[0.0], [np.nan]], MixtureOptions(components=1))
