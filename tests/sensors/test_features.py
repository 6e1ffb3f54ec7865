from datetime import date, datetime, timedelta

import polars as pl
import pytest
from pydantic import ValidationError

from dayloom.sensors.merge import merge_batch
from dayloom.sensors.schema import SCREEN, SLEEP, STEPS, SensorSettings
from tests.sensors.records import build, counts, day, events, sleeps, steps, table, uses
from tests.tables.reading import read

HELSINKI = "Europe/Helsinki"  # In 2025, 03:00 became 04:00 on 30 March, and 04:00 became 03:00 on 26 October.


def test_steps_fall_in_four_parts_and_an_empty_part_of_a_worn_day_is_zero():
    data = build(steps(("03 05:59", 10), ("03 06:00", 200), ("03 11:00", 30), ("03 23:59", 4)))
    assert day(data, 3, STEPS) == (10, 230, 0, 4, 244)
    assert data.features == list(STEPS)


def test_a_day_of_zero_steps_is_missing():
    data = build(steps(("03 08:00", 0), ("04 08:00", 5)), drop_first_and_last=False)
    assert day(data, 3, STEPS) == (None,) * 5
    assert counts(data.quality.rejections) == {"zero_steps": 1, "too_few_days": 1}


def test_duplicates_count_once_and_devices_are_not_added():
    rows = [("03 08:00", 100, "watch")] * 2 + [("03 13:00", 50, "watch"), ("03 08:00", 120, "phone")]
    data = build(table("movement", "time steps source", *rows, ("03 09:00", -1, "watch")))
    assert day(data, 3, STEPS) == (0, 100, 50, 0, 150)
    assert counts(data.quality.repairs) == {"duplicate_record": 1, "second_device": 1, "invalid_movement": 1}


def test_two_counts_for_one_time_reject_the_day_unless_the_clock_went_back():
    rows = [("03 03:00", 5), ("03 03:00", 7), ("2025-10-26 03:00", 5), ("2025-10-26 03:00", 7)]
    data = build(steps(*rows), time_zone=HELSINKI, drop_first_and_last=False)
    assert data.days["steps_total"].to_list() == [None, 12]
    assert counts(data.quality.rejections)["contradictory_steps"] == 1


def test_an_accelerometer_gives_the_deviation_of_its_magnitude():
    rows = [("03 07:00", 3, 4, 0), ("03 07:00", 0, 0, 7), ("03 08:00", 1, 4, 8), ("03 13:00", 2, 3, 6)]
    data = build(table("movement", "time x y z", *rows))
    assert data.features == ["steps_morning", "steps_total"]
    assert day(data, 3, data.features) == pytest.approx((2, (8 / 3) ** 0.5))


def test_a_persons_zone_overrides_the_datasets():
    both = pl.concat([steps(("03 23:00", 9), utc=True, person_id=person)["movement"] for person in "ab"])
    persons = pl.DataFrame({"person_id": ["b"], "time_zone": ["America/New_York"]})
    data = build({"movement": both, "persons": persons}, time_zone=HELSINKI)
    assert data.days.select("date", "steps_night", "steps_evening").rows() == [
        (date(2025, 3, 4), 9, 0),
        (date(2025, 3, 3), 0, 9),
    ]


def test_with_no_zone_an_offset_gives_the_clock_and_plain_utc_is_reported():
    written = build(steps(("03 23:00", 9), utc=True, offset_minutes=120))
    assert day(written, 4, STEPS) == (9, 0, 0, 0, 9)
    assert written.quality.repairs == []
    assert counts(build(steps(("03 23:00", 9), utc=True)).quality.repairs) == {"assumed_utc": 1}


def test_an_unknown_zone_is_refused():
    with pytest.raises(ValidationError, match="IANA"):
        SensorSettings(time_zone="Mars/Olympus")


def test_screen_time_runs_from_unlock_to_off_or_lock_and_splits_at_edges():
    data = build(
        events(
            ("03 12:10", "lock"),
            ("03 11:49", "on"),
            ("03 11:50", "unlock"),
            ("03 12:11", "off"),
            ("03 15:00", "on"),
            ("03 15:01", "off"),
            ("03 23:45", "unlock"),
            ("04 00:05", "off"),
        ),
        sleep_from_locks=False,
    )
    assert data.days.select(SCREEN).rows() == [(0, 10, 10, 15, 35), (5, 0, 0, 0, 5)]
    assert data.quality.repairs == []


def test_unmatched_events_are_counted_and_long_episodes_dropped_whole():
    times = ["03 01:00", "03 02:00", "03 03:00", "03 03:20", "03 10:00", "03 16:01", "03 22:00"]
    kinds = ["off", "unlock", "unlock", "off", "unlock", "off", "unlock"]
    data = build(events(*zip(times, kinds, strict=True)), sleep_from_locks=False)
    assert day(data, 3, SCREEN) == (20, 0, 0, 0, 20)
    assert counts(data.quality.repairs) == {"unmatched_screen_event": 3, "long_screen_episode": 1}


def test_a_lock_and_unlock_at_one_instant_change_nothing():
    times = ["03 08:00", "03 08:10", "03 08:10", "03 08:30", "03 09:00", "03 09:00", "03 10:00", "03 10:00"]
    kinds = ["unlock", "unlock", "lock", "lock", "unlock", "lock", "on", "off"]
    assert day(build(events(*zip(times, kinds, strict=True))), 3, SCREEN) == (0, 30, 0, 0, 30)


def test_overlapping_uses_count_once_and_a_day_without_use_is_missing():
    data = build(uses(("03 08:00", "03 08:30"), ("03 08:20", "03 08:50"), ("05 09:00", "05 09:00")))
    assert data.days["screen_total"].to_list() == [50, None]


@pytest.mark.parametrize(("month", "number", "minutes"), [(3, 30, 180), (10, 26, 300)])
def test_durations_come_from_instants_and_parts_from_the_clock(month, number, minutes):
    on = f"2025-{month:02}-{number}"
    data = build(uses((f"{on} 02:00", f"{on} 06:30")) | sleeps((f"{on} 01:30", f"{on} 08:00")), time_zone=HELSINKI)
    assert day(data, number, SCREEN, month) == (minutes, 30, 0, 0, minutes + 30)
    assert day(data, number - 1, SLEEP, month) == (25.5, 32, 2.5 + minutes / 60)


def test_a_skipped_reading_is_kept():
    assert day(build(uses(("30 03:30", "30 05:00")), time_zone=HELSINKI), 30, SCREEN) == (30, 0, 0, 0, 30)


def test_a_day_carries_the_longest_sleep_after_it_and_naps_stay_apart():
    data = build(
        sleeps(("03 13:00", "03 16:30"), ("04 01:30", "04 08:00"), ("04 23:00", "05 01:00"), ("02 20:00", "04 09:00"))
    )
    assert data.days.rows() == [("a", date(2025, 3, 3), 25.5, 32, 6.5)]
    assert counts(data.quality.repairs) == {"nap": 2, "long_sleep": 1}


def test_overlapping_records_of_a_night_merge():
    rows = [("03 23:00", "04 03:00", 180), ("04 02:00", "04 08:00", 270), ("04 22:00", "05 06:00", 9999)]
    data = build(table("sleep", "start end minutes_asleep", *rows))
    assert data.days.select(SLEEP).rows() == [(23, 32, 9 * 0.75), (22, 30, 8)]


@pytest.mark.parametrize(("log", "expected"), [("7", (22, 28, 5)), (None, (22.5, 28, 5))])
def test_minutes_become_a_night(log, expected):
    awake = {*range(30), *range(100, 130)}
    rows = [(f"{3 + (22 + m // 60) // 24:02} {(22 + m // 60) % 24:02}:{m % 60:02}", m not in awake) for m in range(360)]
    data = build(table("sleep_minutes", "time asleep", *rows, rows[200], log=log))
    assert day(data, 3, SLEEP) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("seconds", "pattern", "log", "hours"), [(30, [1, 1, 0, 1], None, 6), (30, [1, 0], "7", 4), (300, [1], None, 8)]
)
def test_a_sleep_record_lasts_as_long_as_its_spacing_however_the_night_is_split(seconds, pattern, log, hours):
    times = [datetime(2025, 3, 3, 23) + timedelta(seconds=at) for at in range(0, 8 * 3600, seconds)]
    rows = [(str(time), bool(pattern[number % len(pattern)])) for number, time in enumerate(times)]
    whole, *halves = (table("sleep_minutes", "time asleep", *part, log=log) for part in (rows, rows[::2], rows[1::2]))
    for tables in (whole, merge_batch(*halves, mode="merge", settings=SensorSettings())):
        assert day(build(tables), 3, SLEEP) == (23, 31, hours)


def test_the_longest_lock_stands_in_only_for_persons_with_no_sleep_records():
    phone = uses(("03 14:00", "03 14:10"), ("03 19:00", "03 23:15"), ("04 07:00", "04 07:10"))
    assert day(build(phone), 3, SLEEP) == (23.25, 31, 7.75)
    assert day(build(phone | sleeps(("10 23:00", "11 07:00"))), 3, SLEEP) == (None,) * 3


def test_an_idle_afternoon_does_not_stand_in_for_a_night_whose_lock_is_too_long():
    phone = uses(("03 12:30", "03 13:00"), ("03 17:00", "03 18:00"), ("04 09:00", "04 09:10"))
    assert build(phone).features == list(SCREEN)


def test_each_exclusion_is_counted_and_every_recorded_day_is_shown():
    def person(name, length):
        dates = [date(2025, 1, 1) + timedelta(number) for number in range(length + 1) if number != 5]
        return pl.DataFrame({"person_id": name, "date": dates, "mood": 1.0, "pulse": 60.0})

    features = pl.concat([person("a", 17), person("b", 15)])
    features[3, "pulse"] = None
    data = build({"features": features})
    assert data.days.height == 32
    assert (data.quality.observed, data.quality.missing, data.quality.rejected) == (14, 2, 18)
    assert counts(data.quality.rejections) == {"first_or_last_day": 4, "missing_feature": 1, "too_few_days": 13}


def test_a_first_sleep_after_midnight_does_not_hide_the_first_day():
    data = build(steps(*[(f"0{number} 09:00", 5) for number in (3, 4, 5)]) | sleeps(("03 01:00", "03 08:00")))
    assert [example["date"].day for example in data.quality.rejections[0].examples] == [2, 3, 5]


def test_ready_features_win_over_raw_records_and_join_them():
    ready = pl.DataFrame({"person_id": ["a"], "date": [date(2025, 3, 3)], "steps_total": [99.0], "mood": [4.0]})
    data = build(steps(("03 09:00", 5), ("04 09:00", 6)) | {"features": ready})
    assert data.days.select("steps_morning", "steps_total", "mood").rows() == [(5, 99, 4), (6, 6, None)]


def test_persons_alone_make_an_empty_dataset():
    data = build({"persons": pl.DataFrame({"person_id": ["a"]})})
    assert (data.days.height, data.features, data.quality.observed) == (0, [], 0)


@pytest.mark.parametrize("zone", [None, HELSINKI])
def test_a_night_written_with_offsets_across_the_clock_change_wakes_by_the_local_clock(zone):
    batch = read({"sleep": "person_id,start,end\na,2025-03-29T23:00+02:00,2025-03-30T08:00+03:00\n"}, kind="sensor")
    assert build(batch.tables, time_zone=zone).days.select("bedtime", "wake_time", "sleep_hours").rows() == [
        (23, 32, 8)
    ]


def written(name, header, *rows):
    return read({name: "\n".join([f"person_id,{header}", *(f"a,{row}" for row in rows)])}, kind="sensor").tables


@pytest.mark.parametrize("zone", [None, HELSINKI])
@pytest.mark.parametrize(
    ("unlock", "lock", "minutes"),
    [
        ("03-30T02:55+02:00", "03-30T04:05+03:00", [(10, 0, 0, 0, 10)]),
        ("10-26T03:50+03:00", "10-26T03:10+02:00", [(20, 0, 0, 0, 20)]),
        ("03-29T23:45+02:00", "03-30T06:30+03:00", [(0, 0, 0, 15, 15), (300, 30, 0, 0, 330)]),
    ],
)
def test_screen_events_with_offsets_keep_their_length_across_a_clock_change(zone, unlock, lock, minutes):
    tables = written("screen", "time,event", f"2025-{unlock},unlock", f"2025-{lock},lock")
    assert build(tables, time_zone=zone).days.select(SCREEN).rows() == minutes


def test_locks_sleep_records_and_steps_with_offsets_keep_the_repeated_hour():
    hours = [f"2025-10-26T0{hour}:00+03:00" for hour in range(4)]
    hours += [f"2025-10-26T0{hour}:00+02:00" for hour in range(3, 8)]
    phone = written("screen", "time,event", "2025-10-25T23:50+03:00,unlock", f"{hours[0]},off", f"{hours[-1]},unlock")
    tracker = written("sleep", "time,asleep", *(f"{hour},1" for hour in hours[:-1]))
    assert day(build(phone), 25, SLEEP, 10) == day(build(tracker), 25, SLEEP, 10) == (24, 31, 8)
    walked = written("movement", "time,steps", f"{hours[3]},5", f"{hours[4]},7")
    assert day(build(walked), 26, "steps_night", 10) == (12,)


def test_a_night_written_with_and_without_its_offset_is_one_night():
    rows = "2025-03-03T23:00+02:00,2025-03-04T07:00+02:00", "2025-03-03 23:00,2025-03-04 07:00"
    assert day(build(written("sleep", "start,end", *rows)), 3, SLEEP) == (23, 31, 8)
