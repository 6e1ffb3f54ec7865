"""Row order, batch splits and file spelling never change a chain or a feature."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import orjson
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dayloom.sensors.assemble import build_sensor_days
from dayloom.sensors.merge import merge_batch
from dayloom.sensors.schema import SensorSettings
from tests.tables.reading import diary_of, parquet, read, workbook, zipped

TIME_SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M:%S %p",
    "%d.%m.%Y %H:%M:%S",
    "%d %b %Y, %H:%M:%S",
]
FIRST_DAY = datetime(2024, 3, 13)
PERSONS = ["007", "7", "Zoë"]


def moments(chance, count):
    """Spread over four days that are each past the twelfth, so that every part of a file shows its date order."""
    return [FIRST_DAY + timedelta(seconds=second) for second in sorted(chance.sample(range(0, 4 * 86_400, 10), count))]


def clean(rows):
    return pl.DataFrame(rows).write_csv()


def respelled(rows, chance):
    container = chance.choice(["csv", "csv", "csv", "json", "parquet", "xlsx"])
    recase = chance.choice([str, str.upper, lambda text: f" {text.title().replace('_', ' ')} "])
    header = [recase(name) for name in rows[0]]
    cells = [[recase(cell) if name in ("purpose", "event") else cell for name, cell in row.items()] for row in rows]
    if container == "csv":
        data = as_text(header, cells, chance)
    elif container == "xlsx":
        data = workbook(Sheet=[["Export"], header, *cells])
    else:
        records = [dict(zip(header, row, strict=True)) for row in cells]
        data = orjson.dumps(records) if container == "json" else parquet(pl.DataFrame(records))
    return chance.choice([bytes, gzip.compress, lambda data: zipped({"export": data})])(data)


def as_text(header, cells, chance):
    times, mark = chance.choice(TIME_SPELLINGS), chance.choice(".,")
    spellings = {datetime: lambda cell: cell.strftime(times), float: lambda cell: str(cell).replace(".", mark)}
    text = io.StringIO()
    quoting, line_end = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n", "\n\n"])
    writer = csv.writer(text, delimiter=chance.choice(",;\t|"), quoting=quoting, lineterminator=line_end)
    writer.writerows([["Export of 2024"]] * chance.randrange(2))
    writer.writerows([header, *([spellings.get(type(cell), str)(cell) for cell in row] for row in cells)])
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]))


def scrambled(table, rows, chance):
    """Shuffled, cut into two batches that overlap, and each spelled its own way."""
    rows = chance.sample(rows, len(rows))
    cut = chance.randrange(10, len(rows) - 10)
    return [{table: respelled(part, chance)} for part in (rows[: cut + 5], rows[cut:])]


@pytest.mark.parametrize("seed", range(15))
def test_chains(seed):
    chance, trips = random.Random(seed), []
    for person in PERSONS:
        times = moments(chance, 40)
        for depart, arrive in zip(times[::2], times[1::2], strict=True):
            purpose = chance.choice(["home", "work", "meal", "mode change"])
            trips.append({"person_id": person, "depart": depart, "arrive": arrive, "purpose": purpose})
    expected = diary_of(read({"trips": clean(trips)}))
    found = diary_of(*map(read, scrambled("trips", trips, chance)))
    assert expected.observed["chain"].n_unique() >= 10
    assert_frame_equal(found.days, expected.days)
    assert found.quality == expected.quality


@pytest.mark.parametrize("seed", range(8))
def test_features(seed):
    def features(batches):
        tables, settings = {}, SensorSettings(time_zone="Europe/Helsinki")
        for files in batches:
            tables = merge_batch(tables, read(files, kind="sensor").tables, mode="merge", settings=settings)
        return build_sensor_days(tables, settings).days

    chance, movement, screen = random.Random(seed), [], []
    for person in PERSONS:
        movement += [
            {"person_id": person, "time": time, "steps": chance.randrange(9999) / 4} for time in moments(chance, 40)
        ]
        events = zip(moments(chance, 40), ["unlock", "lock"] * 20, strict=True)
        screen += [{"person_id": person, "time": time, "event": event} for time, event in events]
    expected = features([{"movement": clean(movement), "screen": clean(screen)}])
    assert expected.drop_nulls(["steps_total", "screen_total"]).height >= 10
    assert_frame_equal(
        features(scrambled("movement", movement, chance) + scrambled("screen", screen, chance)), expected
    )
