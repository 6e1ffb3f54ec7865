import polars as pl

from dayloom.grid import Grid
from dayloom.tables.batch import ReadLimits, Upload, read_batch
from dayloom.tables.layout import resolve_layout
from tests.chains.builders import diary_of
from tests.real_data import real_data


def load(layout, folder, **files):
    uploads = [Upload(table, name, (real_data(folder) / name).read_bytes()) for table, name in files.items()]
    sent = read_batch(uploads, kind="diary", grid=Grid(), layout=resolve_layout(layout), limits=ReadLimits())
    return diary_of(sent.tables)


def test_puget_sound_trips_give_the_reference_chains():
    layout = {"extends": "daysim", "first_weekday": 2}
    diary = load(layout, "psrc-2017/daysim", trips="trips.csv", persons="persons.csv", households="households.csv")
    reference = pl.read_csv(real_data("psrc-2017/chains.csv"))
    assert (diary.persons.height, diary.days.height) == (890, 890 * 7)
    assert diary.days.join(reference, on=reference.columns).height >= 0.99 * reference.height
    assert diary.quality.observed + diary.quality.rejected == reference.height


def test_new_york_days_are_at_home_only_where_they_say_so():
    files = {"days": "days.csv", "households": "households.csv", "trips": "trips-first-10.csv"}
    diary = load("nyc-cms-2022", "nyc-cms-2022", **files)
    stated = pl.read_csv(real_data("nyc-cms-2022/days.csv"), infer_schema=False).rename({"day_num": "day"})
    days = diary.days.join(stated.cast({"day": pl.Int32}), on=["person_id", "day"]).filter(is_complete="1")
    assert days.filter(num_trips="0", begin_day="1")["chain"].to_list() == ["H" * 38] * 1818
    claimed = days.filter(pl.col("num_trips") != "0")
    assert claimed.filter(status="observed").height < 10
    assert set(claimed["reason"]) == {None, "trips_not_sent"}


def test_every_time_use_day_has_a_chain_or_a_reason():
    quality = load("atus", "atus-2017", episodes="episodes.csv.gz").quality
    assert quality.observed + sum(finding.count for finding in quality.rejections) == 10223
    assert quality.rejected < 50
