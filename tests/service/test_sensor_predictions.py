"""How a request to place sensor days is read."""

import pytest

from dayloom.sensors.simulate import simulate_sensors
from tests.service.server import problem

pytestmark = pytest.mark.only_on("embedded")


@pytest.fixture(scope="module")
def predict(server):
    days = simulate_sensors(3, days=20, missing_share=0).data.days
    day = {"person_id": days["person_id"][0], "date": "2025-02-01", "bedtime": 24.5, "steps_total": 9000}
    with server.new_tenant() as api:
        api.new_dataset("study", "sensor", features=days)
        model = api.run("fit", dataset="study", features=["bedtime", "steps_total"], day_types=2, starts=1)
        short = {"name": "short", "kind": "sensor", "settings": {"min_days": 5}}
        api.post("/v1/datasets", json=short).raise_for_status()
        api.result_of(api.upload("short", features=days.head(7)))

        def ask(dataset="short", **fields):
            return api.post(f"{model['url']}/predict", json={"days": [day | fields], "dataset": dataset})

        yield ask


def test_the_named_datasets_min_days_applies(predict):
    assert predict().json()["predictions"][0]["day_type"] in (0, 1)
    assert "needs 14" in problem(predict(dataset=None), 422)


def test_only_the_models_features_must_be_numbers(predict):
    as_typed = predict(note="ill", tags=["a"], bedtime="00:30", steps_total="9000")
    assert as_typed.raise_for_status().json() == predict().json()
    for value in ("many", [1], 1e300):
        response = predict(steps_total=value)
        assert "not a number" in problem(response, 422)
        fault = response.json()["errors"][0]
        assert (fault["row"], fault["column"]) == (1, "steps_total")
