"""The real data sets, from their own files to answers, over HTTP."""

import io

import numpy as np
import polars as pl
import pytest

from tests.real_data import real_data


def upload(api, dataset, files, **fields):
    parts = [(name, (path.name, path.read_bytes())) for name, path in files]
    api.result_of(api.post(f"/v1/datasets/{dataset}/batches", files=parts, data=fields))
    return api.read(f"/v1/datasets/{dataset}")


def table(api, path):
    return pl.read_csv(io.BytesIO(api.get(path, params={"format": "csv"}).raise_for_status().content))


def test_puget_sound_diaries_become_complete_weeks(api):
    folder = real_data("psrc-2017")
    files = [(name, folder / "daysim" / f"{name}.csv") for name in ("trips", "persons", "households")]
    dataset = upload(api, api.new_dataset("psrc"), files, layout="daysim", first_weekday="Tuesday")
    model = api.run("fit", dataset="psrc", effort=0.1)
    imputation = api.run("impute", dataset="psrc", model=model["id"])
    weeks = table(api, f"{imputation['url']}/days")

    assert weeks.group_by("person_id").agg("day")["day"].to_list() == [list(range(1, 8))] * 890
    assert (weeks["weekday"] == weeks["day"] % 7 + 1).all()
    observed = weeks.filter(source="observed")
    assert observed.height == dataset["quality"]["observed"]
    reference = pl.read_csv(folder / "chains.csv")
    assert reference.join(observed, on=["person_id", "day", "chain"]).height >= 0.97 * reference.height
    memberships = weeks.select("^membership_.*$").to_numpy()
    assert memberships.shape == (890 * 7, 20)
    assert memberships.min() >= 0
    np.testing.assert_allclose(memberships.sum(axis=1), 1, atol=1e-5)
    assert api.read(model["url"])["diagnostics"]["explained_variance"] >= 0.46


def test_globem_tables_sent_one_at_a_time_give_signatures(api):
    api.new_dataset("globem", "sensor")
    waves = sorted(real_data("globem-sample").iterdir())
    for name in ("steps", "screen", "sleep", "pre"):
        dataset = upload(api, "globem", [(name, wave / f"{name}.csv") for wave in waves], layout="globem")
    assert len(dataset["features"]) == 13
    model = api.run("fit", dataset="globem")
    signature = api.run("signature", dataset="globem", model=model["id"], window_days=15)
    usable = table(api, f"{signature['url']}/days").group_by("person_id").len()
    assert usable["len"].sum() == dataset["quality"]["observed"]
    assert api.read(signature["url"])["person_count"] == (usable["len"] >= 30).sum() > 20


def test_fitabase_steps_add_up(api):
    folder = real_data("fitabase")
    files = [("movement", folder / "hourlySteps_merged.csv"), ("sleep", folder / "minuteSleep_merged.csv")]
    upload(api, api.new_dataset("fitbit", "sensor"), files, layout="fitabase")
    assert table(api, "/v1/datasets/fitbit/days")["steps_total"].sum() == 7_075_356
    assert len(api.read(api.run("fit", dataset="fitbit", day_types=4)["url"])["day_types"]) == 4


def test_aware_events_give_every_day_across_the_clock_change(api):
    api.new_dataset("phone", "sensor", {"time_zone": "Europe/Helsinki"})
    upload(api, "phone", [("screen", real_data("aware") / "screen-one-month.csv")], layout="aware")
    days = table(api, "/v1/datasets/phone/days").drop_nulls("screen_total")
    assert {"2017-03-25", "2017-03-26", "2017-03-27"} <= set(days["date"])
    parts = days.select(pl.sum_horizontal(f"screen_{part}" for part in ("night", "morning", "afternoon", "evening")))
    assert parts.to_series().to_list() == pytest.approx(days["screen_total"].to_list())


def test_lifesnaps_features_of_its_own_and_the_big_five(api):
    folder, traits = (
        real_data("lifesnaps"),
        ["extraversion", "agreeableness", "conscientiousness", "stability", "intellect"],
    )
    features = ["steps", "calories", "very_active_minutes", "minutesAsleep", "resting_hr"]
    days = pl.read_csv(folder / "daily.csv", infer_schema=False).select("date", *features, person_id="id")
    persons = pl.read_csv(folder / "personality.csv").select(*traits, person_id="id")
    api.new_dataset("lifesnaps", "sensor", features=days, persons=persons)
    model = api.run("fit", dataset="lifesnaps", features=features)
    signature = api.read(api.run("signature", dataset="lifesnaps", model=model["id"], attributes=traits)["url"])
    assert [term["term"] for term in signature["regressions"][0]["coefficients"]] == ["intercept", *traits]
