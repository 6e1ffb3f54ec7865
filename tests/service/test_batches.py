import io
import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.service.server import problem

HOME = "H" * 38
# 08:00 is the seventh half-hour from 05:00, and 17:00 the twenty-fifth.
COMMUTE = "H" * 6 + "W" * 18 + "H" * 14
TRIPS = "person_id,day,depart,arrive,purpose\n007,1,08:00,08:20,work\n007,1,17:00,17:25,home\n"


def send(api, fields=None, **files):
    parts = {name: (f"{name}.csv", content) for name, content in files.items()}
    return api.post("/v1/datasets/d/batches", files=parts, data=fields)


def chains(api):
    return {(day["person_id"], day["day"]): day["chain"] for day in api.read("/v1/datasets/d/days")["items"]}


@pytest.fixture(autouse=True)
def dataset(api):
    api.new_dataset("d")


@pytest.mark.parametrize("form", ["csv", "parquet", "json file", "json body"])
def test_trips_in_each_format_give_the_same_chain(api, form):
    frame, parquet = pl.read_csv(TRIPS.encode(), infer_schema=False), io.BytesIO()
    frame.write_parquet(parquet)
    files = {"csv": TRIPS, "parquet": parquet.getvalue(), "json file": json.dumps(frame.to_dicts())}
    request = {"files": {"trips": ("upload", files[form])}} if form in files else {"json": {"trips": frame.to_dicts()}}
    job = api.ended(api.post("/v1/datasets/d/batches", **request))
    assert job["result"] == {"id": "d", "url": "/v1/datasets/d"}
    assert job["dataset_versions"] == {"d": 1}
    assert chains(api) == {("007", 1): COMMUTE}


def test_the_quality_report_counts_days_and_shows_what_was_assumed(api):
    api.result_of(send(api, trips=TRIPS, days="person_id,day,complete,trip_count\n007,2,true,0\n007,3,true,4\n"))
    quality = api.read("/v1/datasets/d")["quality"]
    assert (quality["observed"], quality["missing"], quality["rejected"]) == (2, 4, 1)
    (rejection,) = quality["rejections"]
    assert (rejection["count"], rejection["examples"][0]["day"]) == (1, 3)
    assert quality["repairs"]
    assert [day["day"] for day in api.read("/v1/datasets/d/days", status="missing")["items"]] == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"trips": TRIPS.replace("work", "skydiving")}, "row 2, column purpose.*skydiving"),
        ({"chains": "person_id,day,chain\nb,1,HHH\n"}, "3 letters and needs 38"),
        ({"trips": "person_id,day,depart,arrive\nb,1,08:00,08:20\n"}, "purpose"),
        ({"trips": ""}, "empty"),
        ({"weather": "day,rain\n1,yes\n"}, "weather"),
    ],
)
def test_a_bad_file_fails_the_whole_batch_and_changes_nothing(api, files, cause):
    api.result_of(send(api, trips=TRIPS))
    before = api.read("/v1/datasets/d")
    job = api.ended(send(api, persons="person_id,age\nnew,40\n", **files))
    assert (job["status"], job["result"], job["error"]["type"]) == ("failed", None, "urn:dayloom:invalid-input")
    assert pl.Series([job["error"]["detail"]]).str.contains(cause).item(), job["error"]
    assert api.read("/v1/datasets/d") == before


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"layout": "nowhere"}, "daysim"),
        ({"layout": "{"}, "JSON"),
        ({"mode": "x"}, "mode"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_bad_options_are_refused_at_once(api, fields, cause):
    assert cause in problem(send(api, fields, trips=TRIPS), 422)
    assert api.read("/v1/jobs")["items"] == []


def test_records_merge_until_they_are_replaced(api):
    morning, evening = (TRIPS.splitlines(True)[0] + line for line in TRIPS.splitlines(True)[1:])
    for trips in (evening, morning, morning):
        api.result_of(send(api, trips=trips))
    assert chains(api) == {("007", 1): COMMUTE}
    api.result_of(send(api, {"mode": "replace"}, trips=TRIPS.replace("work", "school")))
    assert chains(api) == {("007", 1): COMMUTE.replace("W", "S")}


def test_batches_land_in_the_order_that_they_were_sent(api):
    sent = [send(api, chains=f"person_id,day,chain\na,1,{letter * 38}\n") for letter in "WSAMLR"]
    assert [api.ended(each)["dataset_versions"]["d"] for each in sent] == [1, 2, 3, 4, 5, 6]
    assert chains(api) == {("a", 1): "R" * 38}


def test_concurrent_batches_lose_no_rows(api):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: api.result_of(send(api, chains=f"person_id,day,chain\np{n},1,{HOME}\n")), range(12)))
    assert set(chains(api)) == {(f"p{n}", 1) for n in range(12)}


def test_an_idempotency_key_replays_a_batch_and_refuses_another(api):
    def post(trips):
        return api.post("/v1/datasets/d/batches", files={"trips": trips.encode()}, headers={"Idempotency-Key": "k"})

    assert api.ended(post(TRIPS))["id"] == api.ended(post(TRIPS))["id"]
    assert "Idempotency-Key" in problem(post(TRIPS.replace("007", "008")), 422)
    assert api.read("/v1/datasets/d")["version"] == 1


def test_a_cursor_does_not_outlive_its_version(api):
    api.result_of(send(api, chains=f"person_id,day,chain\na,1,{HOME}\na,2,{HOME}\n"))
    cursor = api.read("/v1/datasets/d/days", limit=1)["next_cursor"]
    assert api.read("/v1/datasets/d/days", cursor=cursor)["items"][0]["day"] == 2
    api.result_of(send(api, trips=TRIPS))
    assert "changed" in problem(api.get("/v1/datasets/d/days", params={"cursor": cursor}), 409)
    assert "cursor" in problem(api.get("/v1/datasets/d/days", params={"cursor": "junk"}), 422)


def test_an_id_that_looks_like_a_formula_is_exported_as_text_and_reads_back(api):
    api.result_of(api.post("/v1/datasets/d/batches", json={"chains": [{"person_id": "=1+1", "day": 1, "chain": HOME}]}))
    exported = api.get("/v1/datasets/d/days", params={"format": "csv"}).text
    assert exported.splitlines()[1].startswith("'=1+1,")
    api.result_of(send(api, chains=exported))
    assert chains(api) == {("=1+1", 1): HOME}


def test_a_dataset_name_is_taken_once_and_must_exist(api):
    assert "exists" in problem(api.post("/v1/datasets", json={"name": "d", "kind": "sensor"}), 409)
    assert "name" in problem(api.post("/v1/datasets", json={"name": "../d", "kind": "diary"}), 422)
    assert "absent" in problem(api.post("/v1/datasets/absent/batches", json={"chains": []}), 404)


def test_empty_tables_and_null_options_in_a_json_batch_count_as_not_sent(api):
    body = {"chains": [{"person_id": "a", "day": 1, "chain": HOME}], "persons": [], "trips": None, "mode": None}
    api.result_of(api.post("/v1/datasets/d/batches", json=body))
    assert chains(api) == {("a", 1): HOME}
