from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.service.backends import Backends
from tests.service.backstage import Backstage
from tests.service.server import Server

# Each stack's tests stay in one process, so that its servers start once.
STACKS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("embedded", "production")]


@pytest.fixture(scope="session", params=STACKS)
def server(request, tmp_path_factory):
    with (
        Backends() if request.param == "production" else nullcontext() as backends,
        Server(tmp_path_factory.mktemp(request.param), backends, lease_seconds=15, shard_days=200) as running,
    ):
        yield running


@pytest.fixture
def backstage(server):
    return Backstage(server)


@pytest.fixture
def api(server):
    with server.new_tenant() as caller:
        yield caller


@pytest.fixture(scope="session")
def survey(server):
    """A small synthetic survey, fitted and imputed. Tests may add to its tenant, and must change nothing in it."""
    simulated = simulate_diaries(50, seed=3)
    with server.new_tenant() as api:
        api.new_dataset("survey", **simulated.tables)
        model = api.run("fit", dataset="survey", effort=0.1)
        imputation = api.run("impute", dataset="survey", model=model["id"], draws=2)
        yield SimpleNamespace(api=api, simulated=simulated, model=model, imputation=imputation)


@pytest.fixture(scope="session")
def ids(survey):
    """The survey's tenant with every kind of resource in it. Their ids, by the collection that they are in."""
    api, model = survey.api, survey.model["id"]
    api.new_dataset("wearers", "sensor", **simulate_sensors(20, days=40).tables)
    sensor_model = api.run("fit", dataset="wearers", day_types=3)["id"]
    api.put("/v1/aliases/current", json={"target": model}).raise_for_status()
    jobs = {
        "signatures": {"kind": "signature", "dataset": "wearers", "model": sensor_model, "window_days": 14},
        "selections": {"kind": "select", "dataset": "wearers", "day_types": [2, 3], "covariances": ["full"]},
        "evaluations": {"kind": "evaluate", "dataset": "survey", "folds": 2, "effort": 0.1, "classifiers": "none"},
        "comparisons": {"kind": "compare", "dataset": "survey", "model": model}
        | {"first_filter": ["weekend:no"], "second_filter": ["weekend:yes"], "adjust_for": []},
        "erasures": {"kind": "erase", "dataset": "wearers", "person_ids": ["nobody"]},
    }
    results = {collection: [api.run(**spec)["id"]] for collection, spec in jobs.items()}
    # After the erasure, which would remove what this error quotes.
    broken = api.ended(api.upload("wearers", persons=simulate_sensors(1, days=40).tables["features"]))
    assert "synthetic-0-000000" in str(broken["error"])
    return results | {
        "datasets": ["survey", "wearers"],
        "models": [model, sensor_model],
        "results": [model],
        "imputations": [survey.imputation["id"]],
        "aliases": ["current"],
        "jobs": [broken["id"]],
        "keys": [api.read("/v1/keys/current")["id"]],
        "tenants": ["default"],
        "layouts": ["daysim"],
    }
