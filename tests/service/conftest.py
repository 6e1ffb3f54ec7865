from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from dayloom.diaries.simulate import simulate_diaries
from tests.service.backends import Backends
from tests.service.server import Server

# Each stack's tests stay in one process, so that its servers start once.
STACKS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("embedded", "production")]


@pytest.fixture(scope="session", params=STACKS)
def server(request, tmp_path_factory):
    with (
        Backends() if request.param == "production" else nullcontext() as backends,
        Server(tmp_path_factory.mktemp(request.param), backends) as running,
    ):
        yield running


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
