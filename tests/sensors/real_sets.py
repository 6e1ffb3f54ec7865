"""The public sensor sets, read as a user's upload would be."""

from dayloom.grid import Grid
from dayloom.sensors.merge import merge_batch
from dayloom.sensors.schema import SensorSettings
from dayloom.tables.batch import ReadLimits, Upload, read_batch
from dayloom.tables.layout import resolve_layout
from tests.real_data import real_data


def read(files, layout):
    """`files` pairs the name of a part with a path under the data folder."""
    uploads = [Upload(part, path, real_data(path).read_bytes()) for part, path in files]
    batch = read_batch(uploads, kind="sensor", grid=Grid(), layout=resolve_layout(layout), limits=ReadLimits())
    return merge_batch({}, batch.tables, mode="merge", settings=SensorSettings())


def globem():
    names = "steps", "screen", "sleep", "pre"
    return read(
        [("files", f"globem-sample/wave-{wave}/{name}.csv") for wave in range(1, 5) for name in names], "globem"
    )


def fitabase():
    return read(
        [("movement", "fitabase/hourlySteps_merged.csv"), ("sleep", "fitabase/minuteSleep_merged.csv")], "fitabase"
    )


def aware():
    return read([("screen", "aware/screen-one-month.csv")], "aware")


def lifesnaps():
    features = ["steps", "calories", "lightly_active_minutes", "very_active_minutes", "sedentary_minutes", "bpm"]
    columns = {"person_id": "id", **{name: name for name in features}, "minutes_asleep": "minutesAsleep"}
    layout = {
        "tables": {
            "features": {"columns": columns, "other_columns": "ignore"},
            "persons": {"columns": {"person_id": "id"}},
        }
    }
    return read([("features", "lifesnaps/daily.csv"), ("persons", "lifesnaps/personality.csv")], layout)
