from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy.spatial.distance import cosine, jensenshannon
from scipy.stats import ttest_ind

from dayloom.analysis.signatures.measure import measure_signatures
from dayloom.analysis.signatures.schema import KINDS, SignatureOptions
from dayloom.errors import InvalidInputError

TYPES = 4


def personal_labels(persons, days, seed=0):
    random = np.random.default_rng(seed)
    return np.array([random.choice(TYPES, days, p=shares) for shares in random.dirichlet([1] * TYPES, persons)])


def measure(labels, attributes=None, /, numbers=None, memberships=None, **options):
    """Labels of shape (persons, days), given to the analysis in a shuffled order."""
    persons = pl.DataFrame({"person_id": [f"{number:04}" for number in range(len(labels))], **(attributes or {})})
    numbers = np.arange(labels.shape[1]) if numbers is None else numbers
    days = persons.select("person_id").join(pl.DataFrame({"day": numbers}), how="cross", maintain_order="left_right")
    memberships = (np.eye(TYPES)[labels] if memberships is None else memberships).reshape(-1, TYPES)
    order = np.random.default_rng(0).permutation(days.height)
    return measure_signatures(days[order], memberships[order], persons.cast(pl.String), SignatureOptions(**options))


def naive_signature(kind, memberships, numbers, bridge_gaps):
    if kind != "transition":
        shares = memberships.mean(axis=0)
        return [sorted(shares, reverse=True) if kind == "ranked" else shares]
    counts = np.zeros((TYPES, TYPES))
    for before, after in pairwise(range(len(numbers))):
        if bridge_gaps or numbers[after] - numbers[before] == 1:
            counts += np.outer(memberships[before], memberships[after])
    return [row / row.sum() if row.sum() else np.full(TYPES, 1 / TYPES) for row in counts]


@pytest.mark.parametrize(
    ("distance", "counting", "bridge_gaps"),
    [("jensen-shannon", "labels", False), ("cosine", "labels", True), ("jensen-shannon", "memberships", False)],
)
def test_distances_and_tests_equal_scipys(distance, counting, bridge_gaps):
    persons = 36 if counting == "memberships" else 12
    labels, numbers = personal_labels(persons, 23), np.delete(np.arange(26), [4, 15, 16])
    soft = 0.6 * np.eye(TYPES)[labels] + 0.4 * np.random.default_rng(1).dirichlet([1] * TYPES, labels.shape)
    options = {"distance": distance, "counting": counting, "bridge_gaps": bridge_gaps}
    result = measure(labels, numbers=numbers, memberships=soft, window_days=10, **options)
    counted = soft if counting == "memberships" else np.eye(TYPES)[labels]

    def between(ones, others):
        if distance == "cosine":
            return np.array([[np.mean(list(map(cosine, one, other))) for other in others] for one in ones])
        return jensenshannon(ones[:, None], others[None], base=2, axis=-1).mean(axis=-1)

    for kind in KINDS:
        first, second = (
            np.array([naive_signature(kind, own[window], numbers[window], bridge_gaps) for own in counted])
            for window in (slice(10), slice(10, 20))
        )
        across = between(first, second)
        reference = (between(first, first) + between(second, second)).sum(axis=1) / 2 / (persons - 1)
        np.testing.assert_allclose(result.persons[f"{kind}_self"], across.diagonal(), atol=1e-7)
        np.testing.assert_allclose(result.persons[f"{kind}_reference"], reference, atol=1e-7)
        figures, welch = result.summary.persistence[kind], ttest_ind(across.diagonal(), reference, equal_var=False)
        assert (figures.welch_t, figures.welch_df, figures.welch_p) == pytest.approx((*welch[:1], welch.df, welch[1]))
        nearest = np.isclose(across, across.min(axis=0))
        assert figures.reidentification_rate == pytest.approx((nearest.diagonal() / nearest.sum(axis=0)).mean())
        whole = naive_signature(kind, counted[0], numbers, bridge_gaps)
        np.testing.assert_allclose(np.atleast_2d(result.persons[kind][0].to_list()), whole)
    rolling = result.days["baseline_distance"]
    assert rolling[:9].null_count() == 9
    windows = counted[0, :10].mean(axis=0), counted[0, 8:18].mean(axis=0)
    assert rolling[17] == pytest.approx(between(*(window[None, None] for window in windows)).item())


def test_top_two_share_and_population_transitions():
    summary = measure(np.array([[0, 0, 0, 1, 2, 0], [0, 1, 0, 1, 0, 1], [1, 1, 1, 1, 1, 1]])).summary
    assert (summary.window_days, summary.top_two_share) == (3, pytest.approx((5 / 6 + 2) / 3))
    np.testing.assert_allclose(
        summary.transitions, [[1 / 3, 2 / 3, 0, 0], [1 / 3, 1 / 3, 1 / 3, 0], [1, 0, 0, 0], [0.25] * 4]
    )


@pytest.mark.parametrize("pool_size", [1200, 10])
def test_with_persons_shuffled_the_permutation_test_rejects_at_its_nominal_rate(pool_size):
    rejected = []
    for seed in range(60):
        labels = personal_labels(20, 40, seed)
        labels[:, 20:] = np.random.default_rng(seed + 1000).permutation(labels[:, 20:])
        persistence = measure(labels, permutations=99, seed=seed, pool_size=pool_size).summary.persistence
        rejected += [figures.permutation_p <= 0.2 for figures in persistence.values()]
    assert 0.11 < np.mean(rejected) < 0.29


def test_pools_leave_self_distances_alone_and_estimate_the_reference():
    labels = personal_labels(200, 40)
    whole, pooled = measure(labels), measure(labels, pool_size=50)
    np.testing.assert_allclose(pooled.persons["transition_self"], whole.persons["transition_self"])
    assert pooled.persons["unranked_reference"].mean() == pytest.approx(
        whole.persons["unranked_reference"].mean(), 0.02
    )
    assert pooled.summary.reidentification_chance == 1 / 50


def test_identical_persons_show_no_persistence_and_no_undefined_figure():
    summary = measure(np.zeros((12, 8), int), {"age": range(12)}).summary
    figures = summary.persistence["ranked"]
    assert (figures.welch_p, figures.permutation_p) == (None, 1)
    assert figures.reidentification_rate == pytest.approx(1 / 12)
    assert "nothing to regress" in summary.notes[-1]


def test_two_changes_are_dated_and_sticky_routines_are_not_flagged():
    random = np.random.default_rng(3)
    labels = random.integers(TYPES, size=(300, 150))
    for day in range(1, 150):
        labels[:, day] = np.where(random.random(300) < 0.5, labels[:, day - 1], labels[:, day])
    labels[0] = np.concatenate([np.tile([0, 1], 25), np.tile([2, 3], 25), np.tile([0, 1], 25)])
    result = measure(labels, permutations=99)
    assert result.days.filter("change", person_id="0000")["day"].to_list() == [50, 100]
    assert result.summary.changes.changed_count <= 1 + 0.02 * 300


@pytest.fixture(scope="module")
def attributes():
    random = np.random.default_rng(2)
    return {
        "trait": random.integers(2, 11, 60),
        "a group": random.choice(["x", "y", "z"], 60),
        "who": np.arange(60) // 3,
    }


def assert_coefficients(regression, fit):
    names = {"intercept": "Intercept", "trait": "trait", "a group[y]": "group[T.y]", "a group[z]": "group[T.z]"}
    assert [each.term for each in regression.coefficients] == list(names)
    for each, name in zip(regression.coefficients, names.values(), strict=True):
        expected = fit.params[name], *fit.conf_int().loc[name], fit.pvalues[name]
        assert (each.estimate, each.low, each.high, each.p) == pytest.approx(expected, rel=1e-3)


def test_least_squares_equals_statsmodels(attributes):
    trait = [None, *attributes["trait"][1:].tolist()]
    known = {**attributes, "trait": trait}
    del known["who"]
    result = measure(personal_labels(60, 30), known, rescale={"trait": (2, 10)})
    frame = {
        "y": result.persons["ranked_self"].to_numpy(),
        "trait": attributes["trait"] / 2,
        "group": attributes["a group"],
    }
    fit = smf.ols("y ~ trait + group", pd.DataFrame(frame)[1:]).fit()
    regression = result.summary.regressions[0]
    assert_coefficients(regression, fit)
    assert (regression.r_squared, regression.adjusted_r_squared) == pytest.approx((fit.rsquared, fit.rsquared_adj))


@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
def test_a_random_intercept_equals_statsmodels(attributes):
    labels = personal_labels(20, 30).repeat(3, axis=0)
    labels[:, ::4] = personal_labels(60, 8, seed=5)
    result = measure(labels, attributes, random_intercept="who")
    frame = {
        "y": result.persons["unranked_self"].to_numpy(),
        "trait": attributes["trait"],
        "group": attributes["a group"],
    }
    fit = smf.mixedlm("y ~ trait + group", pd.DataFrame(frame), groups=attributes["who"]).fit()
    regression = result.summary.regressions[1]
    assert_coefficients(regression, fit)
    parts = np.array([fit.predict(pd.DataFrame(frame)).var(), fit.cov_re.iloc[0, 0], fit.scale])
    assert (regression.marginal_r_squared, regression.conditional_r_squared) == pytest.approx(
        parts.cumsum()[:2] / parts.sum(), rel=1e-3
    )


def test_a_long_gap_starts_a_wave_of_the_same_person():
    labels, numbers = personal_labels(15, 40), np.r_[0:20, 365:385]
    result = measure(labels, {"age": range(15)}, numbers, wave_gap_days=100)
    assert result.persons["wave"].to_list() == [1, 2] * 15
    np.testing.assert_allclose(result.persons["ranked_self"][1::2], measure(labels[:, 20:]).persons["ranked_self"])
    regression = result.summary.regressions[0]
    assert (result.summary.person_count, regression.observation_count, regression.group_count) == (15, 30, 15)


def test_by_default_rare_values_and_identifiers_are_not_regressed_on():
    attributes = {"age": range(30), "job": ["clerk"] * 29 + ["mayor"], "site_id": range(30, 0, -1)}
    summary = measure(personal_labels(30, 20), attributes).summary
    assert [each.term for each in summary.regressions[0].coefficients] == ["intercept", "age"]
    assert summary.regressions[0].observation_count == 30
    assert "leave out 'job', 'site_id'" in summary.notes[-1]


@pytest.mark.parametrize(
    ("values", "word", "options"),
    [
        ([str(age) for age in range(20, 49)], "prefer not to say", {}),
        ([str(2 + number % 9) for number in range(29)], ".", {"attributes": ["x"], "rescale": {"x": (2, 10)}}),
        (["man", "woman"] * 14 + ["man"], "prefer not to say", {}),
    ],
)
def test_a_stray_word_counts_as_a_blank_and_is_noted(values, word, options):
    stray, clean = (
        measure(personal_labels(30, 20), {"x": [first, *values]}, **options).summary for first in (word, None)
    )
    assert stray.regressions == clean.regressions
    assert (stray.regressions[0].observation_count, len(stray.regressions[0].coefficients)) == (29, 2)
    assert "1 of 30 persons, whose 'x'" in stray.notes[-1]


def test_numbers_with_an_open_band_are_categories():
    regression = measure(personal_labels(30, 20), {"cars": ["0", "1", "2+"] * 10}).summary.regressions[0]
    assert [each.term for each in regression.coefficients] == ["intercept", "cars[1]", "cars[2+]"]


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((2, 40), {}, "at least 3 with usable days, and there are 2"),
        ((9, 41), {"window_days": 30}, "with 60 usable days, and there are 0. Set `window_days` to 20 or less"),
        ((9, 3), {}, "with 6 usable days.*Add days"),
        ((9, 20), {"random_intercept": "height"}, "no attribute 'height'"),
        ((9, 20), {"rescale": {"age": (1, 5)}}, "not scores from 1 to 5"),
        ((9, 20), {"attributes": ["age", "months"]}, "'months' is the same for everyone, or follows"),
    ],
)
def test_refusals_say_what_is_needed(shape, options, message):
    ages = np.arange(shape[0])
    with pytest.raises(InvalidInputError, match=message):
        measure(personal_labels(*shape), {"age": ages, "months": 12 * ages}, **options)


@pytest.mark.parametrize(("step", "bridge_gaps", "warned"), [(2, False, True), (2, True, False), (1, False, False)])
def test_days_that_never_follow_each_other_are_not_passed_off_as_persistence(step, bridge_gaps, warned):
    summary = measure(personal_labels(5, 12), numbers=np.arange(12) * step, bridge_gaps=bridge_gaps).summary
    assert any(note.startswith("5 of 5 transition distances") for note in summary.notes) == warned


def test_by_default_a_term_that_follows_from_the_others_is_left_out():
    ages = np.arange(12)
    summary = measure(personal_labels(12, 20), {"age": ages, "months": 12 * ages}).summary
    assert [each.term for each in summary.regressions[0].coefficients] == ["intercept", "age"]
