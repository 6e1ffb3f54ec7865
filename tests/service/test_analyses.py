"""The jobs beyond fit and impute. Their numbers are tested with the library; here they go through the service."""

import polars as pl
import pytest

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.service.server import problem


@pytest.fixture(scope="module")
def study(server):
    tables = simulate_sensors(30, days=50, seed=2).tables
    with server.new_tenant() as api:
        yield api, tables, api.run("fit", dataset=api.new_dataset("study", "sensor", **tables), day_types=4)


def test_signatures_come_with_their_days_and_persons(study):
    api, _, model = study
    signature = api.run("signature", dataset="study", model=model["id"], window_days=15)
    summary = api.read(signature["url"])
    days = pl.read_csv(api.get(f"{signature['url']}/days", params={"format": "csv"}).content)
    assert set(days["day_type"]) == {0, 1, 2, 3}
    assert len(api.read(f"{signature['url']}/persons")["items"]) == summary["person_count"] == 30
    assert set(summary["persistence"]) == {"ranked", "unranked", "transition"}
    assert summary["persistence"]["unranked"]["self_mean"] < summary["persistence"]["unranked"]["reference_mean"]


def test_a_sensor_day_needs_its_persons_other_days(study):
    api, tables, model = study
    features = tables["features"].with_columns(pl.col("date").cast(pl.String))
    days = features.filter(person_id=features["person_id"][0]).drop_nulls().to_dicts()

    def predict(**body):
        return api.post(f"{model['url']}/predict", json=body)

    as_new = predict(days=days).raise_for_status().json()["predictions"]
    (alone,) = predict(days=[days[10]], dataset="study").raise_for_status().json()["predictions"]
    assert alone["membership"] == pytest.approx(as_new[10]["membership"])
    assert predict(days=[days[10] | {"Date": 1, "Person ID": 2}], dataset="study").json()["predictions"] == [alone]
    assert "14" in problem(predict(days=[days[10]]), 422)
    assert "bedtime" in problem(predict(days=[{k: v for k, v in day.items() if k != "bedtime"} for day in days]), 422)
    assert "sensor model" in problem(predict(chains=["H" * 38]), 422)


def test_an_unknown_time_zone_is_refused(api):
    body = {"name": "d", "kind": "sensor", "settings": {"time_zone": "Mars/Olympus"}}
    assert "Mars/Olympus" in problem(api.post("/v1/datasets", json=body), 422)


def test_selection_serves_sensor_days_and_diaries(study, survey):
    for api, dataset in ((study[0], "study"), (survey.api, "survey")):
        selection = api.read(api.run("select", dataset=dataset, day_types=[3, 5], covariances=["full"])["url"])
        assert [each["day_types"] for each in selection["candidates"]] == [3, 5]
        assert selection["recommended"]["day_types"] in (3, 5)


def test_two_waves_under_one_model_show_the_planted_shift(api):
    # One seed gives both waves the same ids, which a joint fit must keep apart.
    for name, shift in (("before", 0.0), ("after", 0.6)):
        api.new_dataset(name, **simulate_diaries(250, seed=5, home_shift=shift).tables)
    model = api.run("fit", datasets=["before", "after"], effort=0.1)
    assert api.read(model["url"])["person_count"] > 400
    comparison = api.run("compare", datasets=["before", "after"], model=model["id"], by=["Income"])
    found = {
        group["group"]
        for group in api.read(comparison["url"])["groups"]
        for change in group["changes"] or ()
        if (change["measure"], change["name"]) == ("family", "home") and change["finding"]
    }
    assert found == {"150k+"}
    assert "by_income" in api.get(comparison["url"], params={"format": "csv"}).text.splitlines()[0]
