"""Processes are killed and back ends go away. Accepted jobs still end, once."""

import polars as pl
import pytest

from dayloom.diaries.simulate import simulate_diaries
from tests.service.processes import wait_until
from tests.service.server import problem


def one_day(person_id):
    return pl.DataFrame({"person_id": person_id, "day": 1, "chain": "H" * 38})


def persons(api):
    return [day["person_id"] for day in api.read("/v1/datasets/d/days")["items"]]


def test_killing_everything_in_the_middle_of_a_fit_loses_nothing(server, survey, api):
    question = {"chains": ["HHHOOOCCCNNNSSSAAA" * 2 + "HH"]}
    answer = survey.api.post(f"{survey.model['url']}/predict", json=question).raise_for_status().json()
    api.new_dataset("d", **survey.simulated.tables)
    fit = api.submit("fit", dataset="d", effort=0.1)
    api.watch(fit, lambda job: job["status"] == "running")
    killed = [server.process]
    if server.backends:
        killed += [server.backends.redis, server.backends.storage]
    for process in killed:
        process.kill()
    for process in reversed(killed):
        process.start()

    job = api.ended(fit)
    assert (job["status"], job["attempt"]) == ("successful", 2)
    assert [model["id"] for model in api.read("/v1/models")["items"]] == [job["result"]["id"]]
    for caller, model in ((api, job["result"]), (survey.api, survey.model)):
        assert caller.post(f"{model['url']}/predict", json=question).json() == answer


@pytest.mark.only_on("production")
def test_jobs_are_accepted_while_the_broker_is_down_and_run_later(server, api):
    api.new_dataset("d")
    with server.backends.redis.down():
        accepted = api.upload("d", chains=one_day("a"))
        assert api.read(accepted.headers["Location"])["status"] == "accepted"
        assert api.read("/readyz") == {"status": "ready"}
    api.result_of(accepted)
    assert persons(api) == ["a"]


@pytest.mark.only_on("production")
@pytest.mark.parametrize("backend", ["postgres", "storage"])
def test_callers_get_503_while_a_back_end_is_down_and_the_service_recovers(server, api, backend):
    api.new_dataset("d", chains=one_day("a"))
    api.new_dataset("busy", **simulate_diaries(30).tables)
    fit = api.submit("fit", dataset="busy", effort=0.1, day_types=5)
    api.watch(fit, lambda job: job["progress"] > 0)
    with getattr(server.backends, backend).down():
        for response in (api.get("/readyz"), api.get("/v1/datasets/d/days"), api.upload("d", chains=one_day("lost"))):
            assert "cannot be reached" in problem(response, 503)
            assert response.headers["Retry-After"]
        assert api.read("/healthz") == {"status": "alive"}
    wait_until(lambda: api.get("/readyz").is_success, "the gateway to be ready")
    api.result_of(api.upload("d", chains=one_day("b")))
    assert persons(api) == ["a", "b"]
    assert [api.result_of(fit)["id"]] == [model["id"] for model in api.read("/v1/models")["items"]]


def test_a_gateway_is_not_ready_on_another_releases_schema(api, backstage):
    ((revision,),) = backstage.sql("SELECT version_num FROM alembic_version")
    backstage.sql("UPDATE alembic_version SET version_num = 'other'")
    try:
        assert "migrate" in problem(api.get("/readyz"), 503)
    finally:
        backstage.sql("UPDATE alembic_version SET version_num = :revision", revision=revision)
    assert api.read("/readyz") == {"status": "ready"}
