import polars as pl
import pytest

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.service.server import problem

PERSON = "leaver-4711"
# Nobody else has this day, so it would give the person away without their id.
ODD_DAY = "HWSAMLRECNO" * 3 + "HHHHH"


def holders(backstage, api, text):
    return {name for name, content in backstage.everything(api).items() if text.encode() in content}


def gone(api, result):
    response = api.get(result["url"])
    problem(response, 410)
    return response.json()["successor"]


def test_an_erased_diarist_leaves_no_trace_and_every_result_a_successor(server, api, backstage):
    others = simulate_diaries(30, seed=8).tables
    api.new_dataset("d", **others)
    days = pl.DataFrame({"person_id": PERSON, "day": [1, 2], "chain": ODD_DAY})
    api.result_of(api.upload("d", chains=days))
    assert PERSON in str(
        api.ended(api.upload("d", persons=pl.DataFrame({"person_id": PERSON, "age": [1, 2]})))["error"]
    )
    model = api.run("fit", dataset="d", effort=0.1, day_types=5)
    api.put("/v1/aliases/current", json={"target": model["id"]}).raise_for_status()
    imputation = api.run("impute", dataset="d", model="current")
    api.read(f"{imputation['url']}/persons/{PERSON}")
    api.post("/v1/models/current/predict", json={"chains": [ODD_DAY]}).raise_for_status()
    assert {"audit_entries", "jobs"} < holders(backstage, api, PERSON)
    assert holders(backstage, api, ODD_DAY)
    old_objects = backstage.keys(api)

    erasing = api.submit("erase", person_ids=[PERSON, "nobody"])
    queued_behind = api.submit("impute", dataset="d", model="current")
    erasure = api.read(api.result_of(erasing)["url"])

    assert holders(backstage, api, PERSON) == holders(backstage, api, ODD_DAY) == set()
    assert not old_objects & backstage.keys(api)
    if not server.backends:
        assert not [path for path in server.home.glob("*.db*") if PERSON.encode() in path.read_bytes()]
    assert (erasure["person_counts"], erasure["not_found"]) == ({"d": 1}, 1)
    successors = {each["id"]: each["successor"] for each in erasure["replacements"]}
    assert successors == {result["id"]: gone(api, result) for result in (model, imputation)}
    problem(api.post(f"{model['url']}/predict", json={"chains": [ODD_DAY]}), 410)
    refitted = api.read("/v1/models/current")
    assert refitted["id"] == successors[model["id"]] == api.read(api.result_of(queued_behind)["url"])["model_id"]
    problem(api.get(f"/v1/imputations/{successors[imputation['id']]}/persons/{PERSON}"), 404)

    never_joined = api.read(
        api.run("fit", dataset=api.new_dataset("without", **others), effort=0.1, day_types=5)["url"]
    )
    assert refitted["day_types"] == never_joined["day_types"]


@pytest.fixture
def study(api):
    tables = simulate_sensors(6, days=30).tables
    api.new_dataset("d", "sensor", **tables)
    return tables, tables["persons"]["person_id"].to_list(), api.run("fit", dataset="d", day_types=2)


def test_a_result_that_cannot_be_computed_again_is_erased_all_the_same(api, backstage, study):
    _, persons, model = study
    signature = api.run("signature", dataset="d", model=model["id"], window_days=10)
    api.put("/v1/aliases/current", json={"target": model["id"]}).raise_for_status()
    erasure = api.run("erase", person_ids=persons)
    assert "no days" in api.read(erasure["url"])["replacements"][0]["reason"]
    assert gone(api, model) is gone(api, signature) is None
    assert api.read("/v1/aliases")["items"] == []
    assert holders(backstage, api, "synthetic-") == set()
    with api.new_key("read-aggregates") as analyst:
        assert [each["reason"] for each in analyst.read(erasure["url"])["replacements"]] == [None, None]


def test_an_old_id_leads_to_the_latest_successor_and_other_datasets_are_left_alone(api, study):
    tables, persons, model = study
    api.new_dataset("namesakes", "sensor", **tables)
    untouched = api.run("fit", dataset="namesakes", day_types=2)
    erasures = [api.run("erase", dataset="d", person_ids=[person]) for person in persons[:2]]
    assert [len(api.read(erasure["url"])["replacements"]) for erasure in erasures] == [1, 1]
    assert api.read(f"/v1/models/{gone(api, model)}")["diagnostics"]["person_count"] == 4
    assert api.read(untouched["url"])["diagnostics"]["person_count"] == 6


def test_a_person_who_is_only_quoted_is_erased_too(api, backstage):
    rows = [{"person_id": "stays", "day": 1, "chain": "H" * 38, PERSON: "a column of their own"}]
    api.result_of(api.post(f"/v1/datasets/{api.new_dataset('d')}/batches", json={"chains": rows}))
    unreadable = [{"person_id": "stays", "day": f"{PERSON}\0!", "chain": "H" * 38}]
    assert api.ended(api.post("/v1/datasets/d/batches", json={"chains": unreadable}))["status"] == "failed"
    assert holders(backstage, api, PERSON) == {"datasets", "jobs"}
    api.run("erase", person_ids=[PERSON])
    assert holders(backstage, api, PERSON) == set()


def test_a_deleted_dataset_leaves_no_person_in_its_jobs(server, api, backstage):
    url = f"/v1/datasets/{api.new_dataset('d')}"
    layout = {"tables": {"chains": {"columns": {"person_id": {"value": PERSON}}}}}
    api.result_of(api.post(f"{url}/batches", json={"chains": [{"day": 1, "chain": ODD_DAY}], "layout": layout}))
    api.ended(api.upload("d", persons=pl.DataFrame({"person_id": PERSON, "age": [1, 2]})))
    assert "jobs" in holders(backstage, api, PERSON)
    api.delete(url).raise_for_status()
    assert holders(backstage, api, PERSON) == set()
    if not server.backends:
        assert not [path for path in server.home.glob("*.db*") if PERSON.encode() in path.read_bytes()]
