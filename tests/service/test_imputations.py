import io

import numpy as np
import polars as pl
import pytest

from tests.service.server import problem


def frame(survey, table, **query):
    answer = survey.api.get(f"{survey.imputation['url']}/{table}", params={"format": "parquet", **query})
    return pl.read_parquet(io.BytesIO(answer.raise_for_status().content))


def persons(survey):
    ids = survey.simulated.persons["person_id"]
    return [survey.api.read(f"{survey.imputation['url']}/persons/{person_id}") for person_id in ids]


def test_every_day_is_there_and_observed_ones_are_unchanged(survey):
    days, diary = frame(survey, "days"), survey.simulated.diary
    assert days.columns[:5] == ["person_id", "day", "source", "day_type", "chain"]
    assert days.select("person_id", "day").equals(diary.days.select("person_id", "day"))
    columns = ["person_id", "day", "chain"]
    assert days.filter(source="observed").select(columns).equals(diary.observed.select(columns))
    assert days.filter(source="imputed").height == diary.days["chain"].null_count() > 0
    design = days.select("person_id", "household_id", "person_weight").unique(maintain_order=True)
    assert design.rows() == diary.persons.select("person_id", "household_id", "weight").rows()


def test_pages_and_csv_hold_the_same_rows_as_parquet(survey):
    url, rows, query = f"{survey.imputation['url']}/days", [], {"limit": 97}
    while query.get("cursor", "") is not None:
        page = survey.api.read(url, **query)
        rows += [(row["person_id"], row["day"], row["chain"]) for row in page["items"]]
        query["cursor"] = page["next_cursor"]
    csv = pl.read_csv(survey.api.get(url, params={"format": "csv"}).content)
    assert (
        rows
        == csv.select("person_id", "day", "chain").rows()
        == frame(survey, "days")["person_id", "day", "chain"].rows()
    )


def test_a_stored_person_is_what_the_model_answers_for_them(survey):
    diary = survey.simulated.diary
    person_id = diary.days.filter(status="missing")["person_id"][0]
    days = diary.days.filter(person_id=person_id).select("day", "weekday", "chain").to_dicts()
    attributes = diary.persons.filter(person_id=person_id).row(0, named=True)
    body = {"persons": [{"person_id": person_id, "attributes": attributes, "days": days}], "draws": 2}
    asked = survey.api.post(f"{survey.model['url']}/impute", json=body).json()["persons"][0]["days"]
    stored = survey.api.read(f"{survey.imputation['url']}/persons/{person_id}")["days"]
    for field in ("source", "chain", "draws", "membership", "profile"):
        assert [day[field] for day in stored] == [day[field] for day in asked]
    assert "no person" in problem(survey.api.get(f"{survey.imputation['url']}/persons/no/body"), 404)


def test_time_use_is_the_weighted_mean_of_the_persons_profiles(survey):
    weeks = np.array([[day["profile"] for day in person["days"]] for person in persons(survey)])
    expected = np.average(weeks.mean(axis=1), axis=0, weights=survey.simulated.persons["weight"])
    answer = survey.api.read(f"{survey.imputation['url']}/time-use")
    (everyone,) = answer["groups"]
    assert (answer["activities"], everyone["person_count"], everyone["withheld"]) == ("HWSAMLRECNO", 50, False)
    np.testing.assert_allclose(everyone["shares"], expected, atol=1e-4)


def test_small_groups_are_withheld_from_every_key(survey):
    sizes = dict(survey.simulated.persons["employment"].value_counts().rows())
    groups = survey.api.read(f"{survey.imputation['url']}/time-use", by="employment")["groups"]
    assert min(sizes.values()) < 10
    for group in groups:
        assert group["withheld"] or group["person_count"] == sizes[group["group"]] >= 10
        assert group["withheld"] == (group["shares"] is None) == (group["person_count"] is None)
    assert "shoe" in problem(survey.api.get(f"{survey.imputation['url']}/time-use", params={"by": "shoe"}), 422)


@pytest.mark.parametrize(("table", "column"), [("time-use", "value"), ("families", "value"), ("summary", "share")])
def test_aggregates_also_come_as_tables(survey, table, column):
    assert frame(survey, table)[column].count() > 0


def test_draws_come_stacked_wide_and_as_episodes(survey):
    stacked, days = frame(survey, "draws"), frame(survey, "days")
    assert stacked.group_by("draw").len().sort("draw").rows() == [(1, days.height), (2, days.height)]
    paired = stacked.join(days, on=["person_id", "day"])
    assert paired.filter(source="observed").select((pl.col("chain") == pl.col("chain_right")).all()).item()
    assert paired.filter(source="imputed").select((pl.col("chain") != pl.col("chain_right")).any()).item()
    wide = frame(survey, "draws", shape="wide")
    assert wide.select(pl.concat_str(pl.col("^t[0-9]{4}$"))).to_series().to_list() == stacked["chain"].to_list()
    lengths = frame(survey, "draws", shape="episodes").group_by("pid").agg(pl.col("duration").sum())
    assert lengths["duration"].to_list() == [38 * 30] * stacked.height
