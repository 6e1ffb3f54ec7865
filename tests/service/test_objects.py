"""Deleting frees objects, and damaged ones are never served."""

import pytest

from dayloom.sensors.simulate import simulate_sensors
from tests.service.server import problem

TABLES = simulate_sensors(6, days=30).tables


@pytest.fixture
def model(api):
    return api.run("fit", dataset=api.new_dataset("d", "sensor", **TABLES), day_types=2)


def test_deleting_frees_objects_and_takes_dependants_only_when_told(api, backstage, model):
    first_version = backstage.keys(api)
    api.result_of(api.upload("d", persons=TABLES["persons"]))
    before = backstage.keys(api)
    signature = api.run("signature", dataset="d", model=model["id"], window_days=10)
    assert "cascade" in problem(api.delete(model["url"]), 409)
    assert "cascade" in problem(api.delete("/v1/datasets/d"), 409)

    assert api.delete(signature["url"]).status_code == 204
    # A job may still be reading the dataset's first version, so deleting something else must leave it.
    assert first_version <= backstage.keys(api) <= before
    api.put("/v1/aliases/current", json={"target": model["id"]}).raise_for_status()
    assert api.delete("/v1/datasets/d", params={"cascade": True}).status_code == 204
    assert backstage.keys(api) == set()
    for url in (model["url"], signature["url"], "/v1/aliases/current", "/v1/datasets/d"):
        problem(api.get(url), 404)


def test_a_tenant_goes_once_its_datasets_have(server, backstage):
    with server.caller() as operator:
        key = operator.post("/v1/tenants", json={"name": "leaving"}).json()["admin_key"]["key"]
        with server.caller(key) as admin:
            admin.new_dataset("d", "sensor", **TABLES)
            assert "datasets" in problem(operator.delete("/v1/tenants/leaving"), 409)
            admin.delete("/v1/datasets/d").raise_for_status()
            assert operator.delete("/v1/tenants/leaving").status_code == 204
            problem(admin.get("/v1/jobs"), 401)
        problem(operator.delete("/v1/tenants/default"), 409)


def test_a_damaged_model_is_refused_until_it_is_restored(api, backstage, model):
    (key,) = (key for key in backstage.keys(api) if key.endswith(".safetensors"))
    whole = backstage.read(key)
    question = {"days": TABLES["features"].drop_nulls().head(1).cast({"date": str}).to_dicts(), "dataset": "d"}

    backstage.bucket.put(key, whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "checksum" in problem(api.post(f"{model['url']}/predict", json=question), 500)
    assert api.ended(api.submit("signature", dataset="d", model=model["id"]))["error"]["type"] == "urn:dayloom:damaged"
    backstage.bucket.delete(key)
    assert "missing" in problem(api.post(f"{model['url']}/predict", json=question), 500)
    backstage.bucket.put(key, whole)
    assert api.post(f"{model['url']}/predict", json=question).status_code == 200
