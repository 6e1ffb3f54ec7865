"""Who may call what. Routes come from the OpenAPI document, so a new one is covered as soon as it exists."""

import re
from types import SimpleNamespace

import httpx
import pytest

from dayloom.sensors.simulate import simulate_sensors
from tests.service.backstage import unpacked
from tests.service.server import Caller, problem

OPEN = {"/healthz", "/readyz"}
# What each scope is meant to allow, written out apart from the gateway's own table.
GRANTS = {
    "monitor": {"monitor"},
    "submit": {"submit"},
    "read-aggregates": {"read-aggregates"},
    "read-persons": {"read-persons", "read-aggregates"},
    "admin": {"admin", "submit", "read-persons", "read-aggregates"},
}
HOME = "H" * 38
BODIES = {
    "predict": {"chains": [HOME]},
    "impute": {"persons": [{"person_id": "a", "days": [{"day": 1, "chain": HOME}, {"day": 2}]}]},
    "set_alias": {"target": "current"},
    "send_batch": {"chains": [{"person_id": "a", "day": 1, "chain": HOME}]},
}


@pytest.fixture(scope="module")
def world(survey, ids):
    api = survey.api
    person_id = survey.simulated.diary.persons["person_id"][0]
    return SimpleNamespace(api=api, ids=ids, calls=list(calls(api.read("/openapi.json"), ids, person_id)))


def calls(document, ids, person_id):
    for template, operations in document["paths"].items():
        collection = re.match(r"/v1/(\w+)/\{\w+\}", template)
        for name in ids[collection[1]] if collection else [None]:
            path = template.replace(collection[0], f"/v1/{collection[1]}/{name}") if collection else template
            for method, operation in operations.items():
                yield SimpleNamespace(
                    method=method.upper(),
                    template=template,
                    path=path.format(person_id=person_id, chart="any"),
                    collection=collection and collection[1],
                    scopes={scope for way in operation.get("security", ()) for each in way.values() for scope in each},
                    body=BODIES.get(operation["operationId"], {}) if "requestBody" in operation else None,
                    has_formats="text/csv" in operation["responses"].get("200", {}).get("content", ()),
                )


def send(caller, call):
    return caller.request(call.method, call.path, json=call.body)


def test_no_route_answers_without_a_live_key(server, world):
    with (
        httpx.Client(base_url=server.url, trust_env=False) as nobody,
        Caller(server.url, "made-up") as impostor,
        world.api.new_key("admin") as revoked,
    ):
        assert world.api.delete(f"/v1/keys/{revoked.read('/v1/keys/current')['id']}").status_code == 204
        for call in world.calls:
            for caller in (nobody, impostor, revoked):
                assert send(caller, call).status_code == (200 if call.path in OPEN else 401), call


@pytest.mark.parametrize("scope", GRANTS)
def test_too_little_scope_is_forbidden(server, world, scope):
    with server.caller() as operator, (operator if scope == "monitor" else world.api).new_key(scope) as caller:
        for call in world.calls:
            assert call.scopes or call.path in {*OPEN, "/v1/keys/current"}, call
            if call.method == "DELETE":
                assert call.scopes <= {"admin", "operator"}, call
            elif call.method != "GET":
                assert "read-aggregates" not in call.scopes, call
            if call.scopes and not call.scopes & GRANTS[scope]:
                assert "scope" in problem(send(caller, call), 403), call


def test_another_tenant_finds_nothing(api, world):
    theirs = [
        name for collection, names in world.ids.items() if collection not in ("tenants", "layouts") for name in names
    ]
    for call in world.calls:
        if call.collection == "tenants":
            problem(send(api, call), 403)
        elif call.collection not in (None, "layouts"):
            assert send(api, call).status_code == 404, call
        elif call.method == "GET" and call.path != "/v1/layouts":
            assert not [name for name in theirs if f'"{name}"' in send(api, call).text], call
    api.new_dataset("mine")
    problem(api.submit("fit", dataset="survey"), 404)
    problem(api.submit("impute", dataset="mine", model=world.ids["models"][0]), 404)
    problem(api.put("/v1/aliases/borrowed", json={"target": world.ids["models"][0]}), 404)


def test_a_key_cannot_give_or_use_more_than_it_has(world):
    for scope in ("operator", "monitor"):
        problem(world.api.post("/v1/keys", json={"name": "greedy", "scopes": [scope]}), 403)
    with world.api.new_key("submit") as submitter:
        assert "admin" in problem(submitter.submit("erase", person_ids=["nobody"]), 403)


def personal_data(response):
    """The simulators' person and household ids, and anything that spells a day."""
    text = re.sub(rb"base64,[A-Za-z0-9+/=]+", b"", unpacked(response.content))
    return re.findall(rb"synthetic-\d+-[ph]?\d{6}|[HWSAMLRECNO]{38}", text)


def readings(world):
    for call in world.calls:
        if call.method == "GET" and "{chart}" not in call.template:
            for query in ({}, {"format": "csv"}, {"format": "parquet"})[: 3 if call.has_formats else 1]:
                yield call, query


@pytest.mark.only_on("embedded")
def test_an_aggregate_key_gets_no_person_by_any_route(world):
    with world.api.new_key("read-aggregates") as analyst:
        for call, query in readings(world):
            response = analyst.get(call.path, params=query)
            allowed = not call.scopes or "read-aggregates" in call.scopes
            assert response.status_code == (200 if allowed else 403), (call, response.text)
            assert personal_data(response) == [], call
        assert {each.get("medoid") for each in analyst.read("/v1/models/current")["day_types"]} == {None}
        signature = f"/v1/signatures/{world.ids['signatures'][0]}"
        assert world.api.read(signature)["transitions"] != analyst.read(signature)["transitions"] == []


@pytest.mark.only_on("production")
def test_every_answer_with_a_person_in_it_is_in_the_audit_log(world):
    with world.api.new_key("read-persons") as reader:
        responses = [
            (call.template, reader.get(call.path, params=query))
            for call, query in readings(world)
            if not call.path.endswith("/report") or call.path == "/v1/datasets/survey/report"
        ]
        key_id = reader.read("/v1/keys/current")["id"]
    personal = [(template, response) for template, response in responses if personal_data(response)]
    assert {"/v1/datasets/{name}/days", "/v1/models/{id}", "/v1/jobs/{id}"} <= dict(personal).keys()
    log = {entry["request_id"]: entry for entry in world.api.read("/v1/audit", limit=1000)["items"]}
    for template, response in personal:
        entry = log[response.headers["X-Request-Id"]]
        assert (entry["key_id"], entry["route"]) == (key_id, f"GET {template}")
    assert {entry["person_id"] for entry in log.values()} > {None}
    assert dict(responses)["/v1/imputations/{id}/time-use"].headers["X-Request-Id"] not in log


@pytest.mark.only_on("embedded")
def test_the_same_few_people_in_two_waves_are_still_few(api):
    tables = simulate_sensors(5, days=30).tables
    model = api.run("fit", datasets=[api.new_dataset(name, "sensor", **tables) for name in "ab"], day_types=2)
    with api.new_key("read-aggregates") as analyst:
        assert [each.get("withheld") for each in analyst.read(model["url"])["day_types"]] == [True, True]


def test_logs_and_rows_hold_no_key_and_logs_no_person(server, world, backstage):
    person_path = next(call.path for call in world.calls if "{person_id" in call.template)
    request_id = world.api.get(person_path).raise_for_status().headers["X-Request-Id"]
    problem(world.api.post("/v1/models/current/predict", json={"chains": [HOME + "H"]}), 422)
    log = server.process.log.read_text()
    assert request_id in log
    assert world.ids["jobs"][0] in log
    assert personal_data(httpx.Response(200, text=log)) == []
    for key in (server.key, world.api.key):
        assert key not in log + repr(backstage.sql("SELECT * FROM keys"))


def test_metrics_count_requests_by_template_and_jobs_by_status(server, world):
    with server.caller() as operator, operator.new_key("monitor") as monitor:
        metrics = monitor.get("/metrics").raise_for_status().text
    assert re.search(r'dayloom_jobs{kind="evaluate",status="successful"} [1-9]', metrics)
    assert re.search(
        r'dayloom_request_seconds_count{route="POST /v1/datasets/{name}/batches",status="202"} [1-9]', metrics
    )
    assert "wearers" not in metrics
