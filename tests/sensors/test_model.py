import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.errors import InvalidInputError
from dayloom.sensors.describe import describe
from dayloom.sensors.model import SensorModel, fit_sensor_model
from dayloom.sensors.points import standard_points
from dayloom.sensors.schema import KEY, SensorFitOptions
from dayloom.sensors.signatures import sensor_signatures
from dayloom.sensors.simulate import PLANTED_TRAIT, simulate_sensors


@pytest.fixture(scope="module")
def study():
    return simulate_sensors(150, days=140, changed_share=0)


@pytest.fixture(scope="module")
def data(study):
    return study.data


@pytest.fixture(scope="module")
def model(data):
    return fit_sensor_model(data, SensorFitOptions())


@pytest.fixture(scope="module")
def one_person(data):
    return data.days.filter(person_id=data.persons["person_id"][0])


def test_features_are_scaled_within_the_person_and_a_constant_becomes_zero(data, one_person):
    days, points = standard_points(replace(data, days=data.days.with_columns(constant=0.1)))
    own = points[(days["person_id"] == one_person["person_id"][0]).to_numpy()]
    np.testing.assert_allclose(own[:, :-1], zscore(one_person.drop(KEY).to_numpy()[1:-1]), atol=1e-12)
    assert not points[:, -1].any()


def test_the_planted_types_and_trait_effect_are_found(study, data, model):
    signatures = sensor_signatures(data, model, SignatureOptions())
    both = signatures.days.join(study.truth, on=KEY, suffix="_planted")
    assert adjusted_rand_score(both["day_type"], both["day_type_planted"]) > 0.85
    assert all(each.permutation_p < 0.01 for each in signatures.summary.persistence.values())
    ranked = signatures.summary.regressions[0]
    strongest = min(ranked.coefficients[1:], key=lambda coefficient: coefficient.p)
    assert (strongest.term, strongest.low > 0) == (PLANTED_TRAIT, True)


def test_planted_changes_are_found_near_their_day(model):
    study = simulate_sensors(100, seed=1, changed_share=0.5, trait_effect=0)
    found = sensor_signatures(study.data, model, SignatureOptions()).days.filter("change")
    both = found.join(study.truth.filter("change"), on="person_id", how="left", suffix="_planted")
    near = ((both["date"] - both["date_planted"]).dt.total_days().abs() <= 7).sum()
    assert near >= 0.8 * study.truth["change"].sum()
    assert both["date_planted"].null_count() <= 3


def test_the_summary_describes_the_labelled_days(data, model):
    days, memberships = model.label(data)
    labels, summary = memberships.argmax(axis=1), model.summary
    assert [each.day_count for each in summary.day_types] == sorted(np.bincount(labels), reverse=True)
    weekend = np.array([day.weekday() >= 5 for day in days["date"]])
    assert summary.day_types[3].weekend_share == pytest.approx(weekend[labels == 3].mean())
    assert summary.diagnostics.bic == pytest.approx(model.mixture.bic(standard_points(data)[1]))
    assert days["unusual"].mean() == pytest.approx(0.01, abs=0.001)


def test_descriptions_name_the_largest_departures():
    assert describe({"bedtime": 1.4, "steps_total": 0.1, "mood": -0.5}) == "Much later to bed, lower mood"
    assert describe({"sleep_hours": -0.2}) == "Close to the person's usual day, slightly less sleep"


def test_the_same_days_give_the_same_state(data, model):
    again = fit_sensor_model(data, SensorFitOptions()).to_state()
    assert json.dumps(again.values) == json.dumps(model.to_state().values)


def test_a_stored_persons_day_is_placed_as_in_the_dataset(data, model, one_person):
    restored = SensorModel.from_state(model.to_state())
    _, memberships = model.label(data)
    assert restored.predict(one_person[5], one_person)["membership"].to_list() == [memberships[4].tolist()]
    as_new = restored.predict(one_person.reverse()).reverse()
    assert_frame_equal(as_new, model.predict(one_person, one_person))


def test_a_strange_day_stands_out_and_an_incomplete_one_says_why(model, one_person):
    days = one_person[10:13].with_columns(pl.col("bedtime", "wake_time") + pl.Series([0, 10, None]))
    placed = model.predict(days, one_person)
    assert placed["log_likelihood"][1] < placed["log_likelihood"][0] - 20
    assert placed["unusual"][1:].to_list() == [True, None]
    assert "lacks bedtime" in placed["reason"][2]


def test_a_day_to_place_is_read_as_the_dataset_would_read_it(model, one_person):
    late = one_person[10].with_columns(bedtime=24.5, wake_time=32.0, sleep_hours=7.0)
    by_clock = late.with_columns(bedtime=0.5, wake_time=8.0)
    assert_frame_equal(model.predict(by_clock, one_person), model.predict(late, one_person))
    with pytest.raises(InvalidInputError, match="lacks steps_total"):
        model.predict(late.with_columns(steps_total=-999.0), one_person)


def test_a_new_person_needs_fourteen_days_with_every_feature(model, one_person):
    assert model.predict(one_person.head(14))["day_type"].count() == 14
    assert model.predict(one_person[10:14], one_person.head(10))["day_type"].count() == 4
    with pytest.raises(InvalidInputError, match="has 13 days with every feature, and needs 14"):
        model.predict(one_person.head(13))
    with pytest.raises(InvalidInputError, match="lack wake_time"):
        model.predict(one_person.drop("wake_time"), one_person)
    with pytest.raises(InvalidInputError, match="more than once"):
        model.predict(one_person[[3, 3]], one_person)


def test_a_subset_of_features_keeps_days_that_lack_the_others(data):
    sparse = replace(data, days=data.days.head(1000).with_columns(mood=pl.when(pl.col("date").dt.day() == 1).then(3.0)))
    with pytest.raises(InvalidInputError, match=r"needs 14 days.*most often missing: mood"):
        fit_sensor_model(sparse, SensorFitOptions())
    subset = fit_sensor_model(sparse, SensorFitOptions(features=["bedtime", "steps_total"], day_types=2, starts=1))
    assert subset.summary.diagnostics.day_count == 1000 - 2 * sparse.days["person_id"].n_unique()


def test_sensitivity_repeats_the_analysis_for_six_to_eleven_types():
    data = simulate_sensors(12, days=40).data
    model = fit_sensor_model(data, SensorFitOptions(starts=1))
    summary = sensor_signatures(data, model, SignatureOptions(sensitivity=True)).summary
    assert [len(each.rank_shares) for each in summary.sensitivity] == [6, 7, 8, 9, 10, 11]
    for kind, figures in summary.sensitivity[2].persistence.items():
        assert figures.model_dump() == pytest.approx(summary.persistence[kind].model_dump())
