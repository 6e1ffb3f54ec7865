from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.errors import InvalidInputError
from dayloom.native import SCHEMAS
from dayloom.sensors.clock import Clock, minutes_between
from dayloom.sensors.findings import Findings
from dayloom.sensors.model import fit_sensor_model
from dayloom.sensors.schema import FEATURES, SCREEN, SensorFitOptions
from dayloom.sensors.signatures import sensor_signatures
from dayloom.sensors.sleep import sleep_episodes
from tests.real_data import real_data
from tests.sensors import real_sets
from tests.sensors.records import build, counts

BIG_FIVE = ["extraversion", "agreeableness", "conscientiousness", "stability", "intellect"]


def signatures(data, **options):
    return sensor_signatures(data, fit_sensor_model(data, SensorFitOptions()), SignatureOptions(**options)).summary


def test_globem_has_the_thirteen_features():
    data = build(real_sets.globem())
    assert data.features == list(FEATURES)
    assert 7 < (data.days["wake_time"] - data.days["bedtime"]).median() < 9
    assert (data.days["wake_time"] - data.days["bedtime"]).round(6).is_between(3, 13).all()
    summary = signatures(data, window_days=15)
    assert summary.person_count >= 30
    assert 0.4 < summary.top_two_share < 0.75


def test_fitabase_matches_its_answer_key():
    tables = real_sets.fitabase()
    episodes = sleep_episodes(pl.DataFrame(schema=SCHEMAS["sleep"]), tables["sleep_minutes"], Clock(None), Findings())
    last_minute = pl.col("end") - pl.duration(minutes=1)
    parsed = episodes.group_by("person_id", date=last_minute.dt.date()).agg(minutes_between().sum().round())
    key = pl.read_csv(real_data("fitabase/sleepDay_merged.csv")).select(
        pl.col("Id").cast(pl.String), pl.col("SleepDay").str.head(-12).str.to_date("%m/%d/%Y"), "TotalTimeInBed"
    )
    assert len(set(key.rows())) == 410
    assert set(key.rows()) <= set(parsed.rows())

    data = build(tables)
    assert data.days["steps_total"].sum() == 7_075_356
    assert counts(data.quality.repairs).items() >= {"duplicate_record": 543, "zero_steps": 79}.items()
    assert signatures(data).person_count >= 10


def test_aware_across_its_clock_change_equals_a_walk_through_the_events():
    data, zone = build(real_sets.aware(), time_zone="Europe/Helsinki"), ZoneInfo("Europe/Helsinki")
    expected, unlocked = {}, None
    for time, status in sorted(pl.read_csv(real_data("aware/screen-one-month.csv")).rows()):
        if status in (0, 2) and unlocked:
            for second in range(round(unlocked), round(time)):
                local = datetime.fromtimestamp(second, zone)
                expected.setdefault(local.date(), [0] * 4)[local.hour // 6] += 1 / 60
        unlocked = {1: unlocked, 3: time}.get(status)
    assert {date(2017, 3, 26) + timedelta(days) for days in (-1, 0, 1)} <= set(expected)
    for day, *minutes in data.days.select("date", *SCREEN[:-1]).drop_nulls().rows():
        assert minutes == pytest.approx(expected[day], abs=0.2)
    with pytest.raises(InvalidInputError, match="at least 3 with usable days, and there are 1"):
        signatures(data)


def test_lifesnaps_has_features_of_its_own_and_the_big_five():
    summary = signatures(build(real_sets.lifesnaps()), attributes=BIG_FIVE, rescale=dict.fromkeys(BIG_FIVE, (10, 50)))
    assert [each.term for each in summary.regressions[0].coefficients] == ["intercept", *BIG_FIVE]
    assert summary.persistence["unranked"].self_mean < summary.persistence["unranked"].reference_mean
