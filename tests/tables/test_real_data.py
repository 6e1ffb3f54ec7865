import re
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from dayloom.tables.inspect import inspect_files
from tests.real_data import real_data
from tests.tables.reading import diary_of, read, uploads

HOME = "H" * 38


def files(folder):
    return sorted(path for path in real_data(folder).iterdir() if path.is_file())


def test_puget_sound_matches_its_native_copy():
    diary = diary_of(read(files("psrc-2017/daysim"), {"extends": "daysim", "first_weekday": 2}))
    chains, persons = (pl.read_csv(path, infer_schema=False) for path in files("psrc-2017"))
    labels = ["person_id", "household_id", "age", "gender", "income", "household_size", "employment"]
    assert diary.persons.select(labels).equals(persons.select(labels).sort("person_id"))
    same = chains.join(diary.observed.cast(pl.String), on=["person_id", "day", "weekday", "chain"])
    assert same.height >= 0.97 * chains.height


def test_new_york_has_days_at_home_only_where_the_day_table_confirms_them():
    diary = diary_of(read(files("nyc-cms-2022"), "nyc-cms-2022"))
    stated = pl.read_csv(
        real_data("nyc-cms-2022/days.csv"), schema_overrides={"person_id": pl.String}, infer_schema_length=None
    )
    days = diary.days.join(stated, left_on=["person_id", "day"], right_on=["person_id", "day_num"])
    assert days.height == diary.days.height
    assert (days["weekday"] == days["travel_dow"]).all()
    at_home = days.filter(chain=HOME, num_trips=0)
    assert at_home.height == at_home.filter(is_complete=1, begin_day=1).height == 1818

    sent = pl.read_csv(real_data("nyc-cms-2022/trips-first-10.csv"))["day_id"].implode()
    unsent = days.filter(pl.col("num_trips") > 0, ~pl.col("day_id").is_in(sent), is_complete=1)
    assert set(unsent["status"]) == {"rejected"}
    assert set(days.filter(pl.col("day_id").is_in(sent), pl.col("num_trips") <= 2)["status"]) == {"observed"}
    assert set(diary.persons["borough"]) == {"Bronx", "Brooklyn", "Manhattan", "Queens", "Staten Island"}


def test_every_time_use_day_has_a_chain():
    diary = diary_of(read(files("atus-2017"), "atus"))
    assert (diary.quality.observed, diary.quality.rejected) == (10_223, 0)
    # Asleep and washing until 06:00, at work until 15:00, a call at another's home, and home by 15:21.
    assert diary.observed["chain"][0].startswith("HH" + "W" * 18 + "AH")


def test_fitabase_keeps_every_step_and_minute():
    tables = read(files("fitabase"), "fitabase", kind="sensor").tables
    assert tables["movement"]["steps"].sum() == 7_075_356
    minutes = (
        tables["sleep_minutes"].unique().with_columns(date=pl.col("time").max().over("person_id", "log").dt.date())
    )
    key = pl.read_csv(real_data("fitabase/sleepDay_merged.csv")).unique()
    key = key.select(
        person_id=pl.col("Id").cast(pl.String), date=pl.col("SleepDay").str.to_date("%m/%d/%Y %r"), len="TotalTimeInBed"
    )
    assert key.join(minutes.group_by("person_id", "date").len().cast({"len": pl.Int64}), on=key.columns).height == 410


def test_globem_takes_wake_time_from_the_next_date():
    tables = read(files("globem-sample/wave-2"), "globem", kind="sensor").tables
    day = tables["features"].filter(person_id="INS-W_320", date=date(2019, 5, 3)).row(0, named=True)
    assert len(day) == 2 + 13
    assert (day["bedtime"], day["wake_time"], day["sleep_hours"]) == (1613 / 60, 24 + 601 / 60, 409 / 60)
    assert (day["steps_night"], day["screen_total"]) == (1378, 228.6104)
    assert tables["persons"].row(0) == ("INS-W_320", "7", "5", "6", "4", "9")


def test_aware_names_a_lone_person_after_the_file():
    screen = read(files("aware"), "aware", kind="sensor").tables["screen"]
    assert set(screen["person_id"]) == {"screen-one-month", "jd9INuQ5BBlW", "dvWdLQesv21a", "iGyXetHE3S8u"}
    assert screen["time"].dt.epoch("ms")[0] == 1488346471195


def test_lifesnaps_reads_with_the_layout_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/layouts.md").read_text()
    tables = read(
        files("lifesnaps"), re.search(r"LifeSnaps.*?```json\n(.*?)```", manual, re.DOTALL)[1], kind="sensor"
    ).tables
    assert tables["features"]["person_id"].n_unique() == 71
    assert tables["features"].select("steps_total", "sleep_hours").row(0) == (8833, 445 / 60)
    assert tables["persons"].select("gender", "openness").row(0) == ("man", "40")


@pytest.mark.parametrize(
    ("folder", "preset"),
    [
        ("psrc-2017", None),
        ("psrc-2017/daysim", "daysim"),
        ("nyc-cms-2022", "nyc-cms-2022"),
        ("globem-sample/wave-2", "globem"),
        ("aware", "aware"),
    ],
)
def test_inspect_proposes_the_preset(folder, preset):
    report = inspect_files(uploads(files(folder)))
    assert (report.preset, report.faults) == (preset, [])
    assert report.quality.observed > 0
