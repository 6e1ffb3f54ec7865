from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dayloom.errors import InvalidInputError
from dayloom.native import conform
from dayloom.sensors import blocks
from dayloom.sensors.merge import merge_batch
from dayloom.sensors.schema import SensorSettings
from dayloom.sensors.simulate import simulate_sensors
from tests.sensors.records import build, events, sleeps, steps, table, uses


def merged(*batches, mode="merge"):
    stored = {}
    for batch in batches:
        stored = merge_batch(stored, batch, mode=mode, settings=SensorSettings())
    return stored


def test_records_dealt_into_overlapping_batches_give_the_features_that_they_were_made_from(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 1500)
    study = simulate_sensors(4, days=10, raw=True)
    whole = {
        name: conform(name, study.tables[name].with_columns(utc=False)).sample(fraction=1, shuffle=True, seed=1)
        for name in ("screen", "sleep", "movement")
    }
    heads = [{name: rows.head(rows.height * 2 // 3)} for name, rows in whole.items()]
    tails = {name: rows.tail(rows.height * 2 // 3) for name, rows in whole.items()}
    stored = merged(heads[0], tails, heads[2], heads[1], tails)
    assert {name: rows.height for name, rows in stored.items()} == {name: rows.height for name, rows in whole.items()}
    assert_frame_equal(build(stored).days, build(whole).days, check_exact=True)
    assert_frame_equal(build(stored).days, simulate_sensors(4, days=10).tables["features"], abs_tol=1e-3)


def test_replace_corrects_only_the_days_and_sensor_that_were_sent():
    first = steps(("03 08:00", 1), ("03 20:00", 2), ("04 08:00", 4)) | sleeps(("04 01:00", "04 09:00"))
    first |= uses(("03 08:00", "03 09:00"))
    second = steps(("03 08:00", 10)) | sleeps(("03 23:00", "04 05:00"))
    shown = ["steps_total", "sleep_hours", "screen_total"]
    assert build(merged(first, second)).days.select(shown).rows() == [(None, 10, 60), (4, None, None)]
    assert build(merged(first, second, mode="replace")).days.select(shown).rows() == [(10, 6, 60), (4, None, None)]


def test_replace_reaches_across_the_forms_of_one_sensor():
    minutes = table("sleep_minutes", "time asleep", *[(f"04 {hour:02}:00", True) for hour in range(8, 15)], log="1")
    first = minutes | uses(("03 08:00", "03 09:00"))
    second = sleeps(("03 23:00", "04 03:00")) | events(("03 13:00", "unlock"), ("03 13:05", "off"))
    stored = merged(first, second, mode="replace")
    assert stored["sleep_minutes"].is_empty()
    assert build(stored).days.select("sleep_hours", "screen_total").rows() == [(4, 5)]


def test_features_of_separate_files_and_batches_join_by_key():
    key = {"person_id": ["a"], "date": [date(2025, 3, 3)]}
    files = pl.concat([pl.DataFrame(key | {"mood": [1.0]}), pl.DataFrame(key | {"pulse": [60.0]})], how="diagonal")
    stored = merged({"features": files}, {"features": pl.DataFrame(key | {"mood": [2.0], "stress": [3.0]})})
    assert build(stored).days.select("mood", "pulse", "stress").rows() == [(2, 60, 3)]


def test_a_persons_unknown_zone_is_refused():
    with pytest.raises(InvalidInputError, match="'Helsinki' is unknown"):
        merged({"persons": pl.DataFrame({"person_id": ["a"], "time_zone": ["Helsinki"]})})


@pytest.mark.parametrize("name", ["timezone", "tz"])
def test_a_zone_under_another_usual_name_replaces_the_stored_one(name):
    first = {"persons": pl.DataFrame({"person_id": ["a"], "time_zone": ["Europe/Helsinki"]})}
    second = {"persons": pl.DataFrame({"person_id": ["a"], name: ["America/New_York"]})}
    second |= steps(("04 03:00", 9), utc=True)
    for data in (build(second), build(merged(first, second))):
        assert data.days.select("date", "steps_evening").rows() == [(date(2025, 3, 3), 9)]
        assert name not in data.persons.columns
