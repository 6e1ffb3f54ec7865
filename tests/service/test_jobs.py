import polars as pl
import pytest

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.service.processes import wait_until
from tests.service.server import problem


def test_a_running_job_shows_its_stage_and_can_be_cancelled(api):
    api.new_dataset("d", **simulate_diaries(200).tables)
    url = api.submit("fit", dataset="d", effort=10).headers["Location"]
    running = wait_until(lambda: (job := api.read(url))["progress"] > 0 and job, "the fit to make progress")
    assert running["status"] == "running"
    assert running["stage"] not in ("queued", "starting")
    waiting = api.submit("erase", person_ids=["nobody"])

    assert api.post(f"{url}/cancel").json()["status"] == "dismissed"
    api.result_of(waiting)
    assert (api.read(url)["status"], api.read(url)["result"]) == ("dismissed", None)
    assert api.read("/v1/models")["items"] == []
    assert "cannot be cancelled" in problem(api.post(f"{waiting.headers['Location']}/cancel"), 409)


def test_a_fit_waits_for_the_batch_before_it_and_prefer_wait_for_the_fit(api):
    api.upload(api.new_dataset("d", "sensor"), **simulate_sensors(12, days=30).tables)
    answer = api.post("/v1/jobs", json={"kind": "fit", "dataset": "d", "seed": None}, headers={"Prefer": "wait=9999"})
    assert (answer.status_code, answer.headers["Preference-Applied"]) == (202, "wait=60")
    assert (answer.json()["status"], answer.json()["progress"]) == ("successful", 1)
    assert answer.json()["dataset_versions"] == {"d": 1}


def test_an_idempotency_key_replays_a_job_and_refuses_another(api):
    def submit(**options):
        return api.post("/v1/jobs", json={"kind": "fit", "dataset": "d", **options}, headers={"Idempotency-Key": "k"})

    api.new_dataset("d")
    assert submit().json()["id"] == submit().json()["id"]
    assert "different request" in problem(submit(seed=1), 422)
    assert "has no days" in api.ended(submit())["error"]["detail"]


def test_too_few_distinct_days_lower_the_default_and_fail_a_stated_number(api):
    chains = ["H" * slots + "W" * (38 - slots) for slots in range(6)]
    api.new_dataset("d", chains=pl.DataFrame({"person_id": "a", "day": range(1, 7), "chain": chains}))
    error = api.ended(api.submit("fit", dataset="d", day_types=20))["error"]
    assert error["type"] == "urn:dayloom:invalid-input"
    assert "Set day_types to 6 or fewer" in error["detail"]
    assert api.read("/v1/models")["items"] == []
    model = api.read(api.run("fit", dataset="d")["url"])
    assert (len(model["day_types"]), "only 6 distinct days" in model["warnings"][0]) == (6, True)


@pytest.mark.parametrize(
    ("spec", "status", "cause"),
    [
        ({"kind": "guess"}, 422, "guess"),
        ({"kind": "fit"}, 422, "dataset"),
        ({"kind": "fit", "dataset": "absent"}, 404, "absent"),
        ({"kind": "fit", "dataset": "survey", "day_typos": 3}, 422, "day_typos"),
        ({"kind": "fit", "dataset": "survey", "day_types": 10**6}, 422, "day_types"),
        ({"kind": "fit", "dataset": "survey", "features": ["steps"]}, 422, "features"),
        ({"kind": "impute", "dataset": "survey", "model": "absent"}, 404, "absent"),
    ],
)
def test_a_job_that_cannot_work_is_refused(survey, spec, status, cause):
    assert cause in problem(survey.api.submit(**spec), status)


def test_a_model_refuses_data_of_another_kind_or_grid(survey):
    api, model = survey.api, survey.model["id"]
    api.new_dataset("hourly", settings={"grid": {"slots": 19, "slot_minutes": 60}})
    api.new_dataset("phones", "sensor")
    assert "19 slots of 60 minutes" in problem(api.submit("impute", dataset="hourly", model=model), 422)
    assert "sensor days" in problem(api.submit("signature", dataset="phones", model=model), 422)
    assert "needs a diary dataset" in problem(api.submit("impute", dataset="phones", model=model), 422)


def test_lists_page_newest_first_without_gaps(api):
    names = [api.new_dataset(f"d{number}") for number in range(5)]
    first = api.read("/v1/datasets", limit=3)
    api.new_dataset("later")
    second = api.read("/v1/datasets", limit=3, cursor=first["next_cursor"])
    assert [item["name"] for item in first["items"] + second["items"]] == names[::-1]
    assert second["next_cursor"] is None
