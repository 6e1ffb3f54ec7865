from datetime import date, timedelta

import polars as pl
import pytest

from dayloom.sensors.schema import KEY, SLEEP
from tests.sensors.records import build, counts, sleeps

NIGHT, BLANK = (23, 31, 7), (None, None, None)


def ready(names, rows, **tables):
    values = pl.DataFrame(rows, dict.fromkeys(names, pl.Float64), orient="row")
    dates = pl.Series([date(2025, 3, 1) + timedelta(number) for number in range(len(rows))])
    features = values.with_columns(person_id=pl.lit("a"), date=dates)
    return build({"features": features, **tables}, drop_first_and_last=False, min_days=2)


def test_a_night_that_is_no_main_sleep_is_blank_and_counted_by_its_cause():
    kept = [NIGHT, NIGHT, (28 + 1 / 6, 31 + 1 / 6, 2.8), (23, 31, 9.5)]
    data = ready(SLEEP, [*kept, (28, 30, 2), (20, 34, 9), (23, 1, 8)])
    assert data.days.select(SLEEP).rows() == kept + [BLANK] * 3
    assert counts(data.quality.rejections) == {"short_sleep": 2, "long_sleep": 1}


def test_a_raw_night_takes_the_place_of_a_false_ready_one():
    data = ready(SLEEP, [NIGHT, NIGHT, (15, 16, 1)], **sleeps(("03 22:00", "04 06:00")))
    assert data.days.select(SLEEP).row(2) == (22, 30, 8)


def test_a_bedtime_after_midnight_follows_those_before_it():
    data = ready(["bedtime"], [(23.5,), (0.5,), (25,), (3,), (20,)])
    assert data.days["bedtime"].to_list() == [23.5, 24.5, 25, 27, 20]
    assert counts(data.quality.repairs) == {"clock_hours": 2}


def test_a_code_for_no_value_is_blank_and_counted():
    data = ready(["steps_total", "balance"], [(-999, 1), (1000, -999), (-1, 2), (900, 3)])
    assert data.days.drop(KEY).rows() == [(None, 1), (1000, -999), (None, 2), (900, 3)]
    assert counts(data.quality.rejections) == {"missing_code": 2}


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        pytest.param(SLEEP, [(-1.2, 0.3, -0.5), (0.4, -2, 1.5), (0.8, 1.7, -1)], id="z-scores"),
        pytest.param(SLEEP, [(0, 0.3, 1), (0.4, 1, 0), (1, 0, 0.5)], id="from 0 to 1"),
        pytest.param(SLEEP, [(1, 4, 2), (3, 5, 4), (5, 4, 5)], id="ratings"),
        pytest.param(SLEEP, [(1380, 420, 400), (1470, 450, 100), (1410, 480, 500)], id="minutes"),
        pytest.param(SLEEP, [(11.5, 19, 7), (12.5, 20, 7), (13, 21, 7)], id="hours from noon"),
        pytest.param(SLEEP, [(-1, 7, 7), (0.5, 7.5, 6), (6, 12, 5)], id="hours from the next midnight"),
        pytest.param(SLEEP, [(20, 21, 19), (18, 17, 22), (15, 21, 20)], id="scores near 20"),
        pytest.param(SLEEP, [NIGHT, (23, 31, 9.5), (23, 31, 10)], id="naps included"),
        pytest.param(["steps_total"], [(-900,), (-40,), (0,), (-7,), (-1200,), (2147,)], id="centred"),
    ],
)
def test_a_column_on_a_scale_of_its_own_is_left_alone(names, rows):
    data = ready(names, rows)
    assert data.days.select(names).rows() == rows
    assert data.quality.repairs == []
