"""The route's reading of sensor days, without a server."""

from datetime import date
from unittest.mock import Mock

import pytest

from dayloom.errors import InvalidInputError
from dayloom.jobs.datasets import DAYS
from dayloom.sensors.model import fit_sensor_model
from dayloom.sensors.schema import SensorFitOptions
from dayloom.sensors.simulate import simulate_sensors
from dayloom_api.prediction_schema import PredictRequest
from dayloom_api.routes.models import _predict_sensor_days


@pytest.fixture(scope="module")
def predict():
    data = simulate_sensors(3, days=20, missing_share=0).data
    model = fit_sensor_model(data, SensorFitOptions(features=["bedtime", "steps_total"], day_types=2, starts=1))
    caller = Mock()
    caller.dataset.return_value = Mock(kind="sensor", settings={"min_days": 5}, objects={DAYS: []})
    caller.store.contents.return_value.persons.return_value = data.days.head(7)
    day = {"person_id": data.days["person_id"][0], "date": date(2025, 2, 1), "bedtime": 24.5, "steps_total": 9000}

    def ask(dataset="short", **fields):
        return _predict_sensor_days(caller, model, PredictRequest(days=[day | fields], dataset=dataset))

    return ask


def test_the_named_datasets_min_days_applies(predict):
    assert predict()[0]["day_type"] in (0, 1)
    with pytest.raises(InvalidInputError, match="needs 14"):
        predict(dataset=None)


def test_only_the_models_features_must_be_numbers(predict):
    assert predict(note="ill", tags=["a"], bedtime="00:30", steps_total="9000") == predict()
    for value in ("many", [1], 1e300):
        with pytest.raises(InvalidInputError, match="not a number") as caught:
            predict(steps_total=value)
        assert (caught.value.faults[0].row, caught.value.faults[0].column) == (1, "steps_total")
