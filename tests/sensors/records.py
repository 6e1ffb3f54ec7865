"""Small native sensor tables, written as text."""

from datetime import date, datetime

import polars as pl

from dayloom.native import SCHEMAS, conform
from dayloom.sensors.assemble import build_sensor_days
from dayloom.sensors.schema import SensorSettings


def table(name, columns, *rows, **constants):
    """Times are in March 2025, as '30 03:15', unless they are written in full. The person is 'a' unless given."""

    def cell(column, value):
        if column not in ("time", "start", "end"):
            return value
        return datetime.fromisoformat(value if value.startswith("2025") else f"2025-03-{value}")

    records = [
        {column: cell(column, value) for column, value in zip(columns.split(), row, strict=True)} for row in rows
    ]
    defaults = {"person_id": "a"} | ({"utc": False} if "utc" in SCHEMAS[name] else {}) | constants
    return {name: conform(name, pl.DataFrame([defaults | record for record in records]))}


def steps(*rows, **constants):
    return table("movement", "time steps", *rows, **constants)


def events(*rows, **constants):
    return table("screen", "time event", *rows, **constants)


def uses(*rows, **constants):
    return table("screen_episodes", "start end", *rows, **constants)


def sleeps(*rows, **constants):
    return table("sleep", "start end", *rows, **constants)


def build(tables, **settings):
    return build_sensor_days(tables, SensorSettings(**settings))


def day(data, number, features, month=3):
    return data.days.filter(date=date(2025, month, number)).select(features).row(0)


def counts(findings):
    return {finding.code: finding.count for finding in findings}
