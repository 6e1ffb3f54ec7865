import io
import json

import numpy as np
import polars as pl
import psutil
import pytest

from dayloom.analysis.population.build import DRAWS, build_population
from dayloom.analysis.population.schema import Disclosure, TimeUseQuery
from dayloom.analysis.population.time_use import time_use
from dayloom.diaries.model import DiaryModel
from dayloom.diaries.simulate import simulate_diaries
from dayloom.store.model_file import load_state
from tests.service.processes import wait_until


def manifest(backstage, result):
    return json.loads(backstage.sql("SELECT CAST(objects AS TEXT) FROM results WHERE id = :id", id=result["id"])[0][0])


@pytest.mark.only_on("production")
def test_a_job_that_loses_its_process_keeps_its_finished_shards_and_equals_an_unsplit_run(survey, backstage):
    api, large = survey.api, simulate_diaries(1200, seed=8)
    api.new_dataset("large", **large.tables)
    accepted = api.submit("impute", dataset="large", model=survey.model["id"])
    job_id = accepted.json()["id"]

    def finished():
        return backstage.sql("SELECT number FROM shards WHERE job_id = :id AND done", id=job_id)

    kept = len(wait_until(lambda: len(done := finished()) >= 3 and done, "three shards"))
    ((runner,),) = backstage.sql("SELECT runner FROM jobs WHERE id = :id", id=job_id)
    psutil.Process(int(runner.rpartition("/")[2])).kill()
    job = api.ended(accepted)
    assert (job["status"], job["attempt"], finished()) == ("successful", 2, [])
    attempts = [part["key"].split(".")[1] for part in manifest(backstage, job["result"])["days"]]
    assert attempts.count("1") >= kept
    assert "2" in attempts

    model = DiaryModel.from_state(load_state(backstage.read(manifest(backstage, survey.model)["model"][0]["key"])))
    whole = model.complete(large.diary.days, large.diary.persons, draws=DRAWS)
    days = pl.read_parquet(io.BytesIO(api.get(f"{job['result']['url']}/days", params={"format": "parquet"}).content))
    assert days.select("person_id", "day", "chain").equals(whole.days.select("person_id", "day", "chain"))
    assert np.array_equal(days["membership"].to_numpy(), whole.memberships)
    population = build_population([whole], large.diary.persons, model.grid)
    expected = time_use(population, TimeUseQuery(by=["income"], intervals=True), Disclosure()).model_dump(mode="json")
    assert api.read(f"{job['result']['url']}/time-use", by="income", intervals=True) == expected
    api.delete("/v1/datasets/large", params={"cascade": True}).raise_for_status()
