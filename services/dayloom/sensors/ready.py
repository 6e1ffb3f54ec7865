"""Ready daily features under the rules that raw records follow.

A column may only share a standard name and be scaled, centred or in other units, so each rule takes only values that
can hardly be anything else. None looks at other people's rows.
"""

import polars as pl

from dayloom.sensors.findings import Findings
from dayloom.sensors.schema import FEATURES, KEY, SLEEP, SensorSettings

_CODES = [-99.0, -999.0, -9999.0]
_NIGHT_HOURS = {"bedtime": ((0, 9), (20, 36)), "wake_time": ((0, 15), (24, 48))}
"""For each feature: hours on the next day's clock, and hours from the day's own midnight."""
_BEDTIME, _WAKE_TIME = pl.col("bedtime"), pl.col("wake_time")


def clean_ready(days: pl.DataFrame, settings: SensorSettings, findings: Findings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same rows with impossible values blank, and the person_id, date and `cause` of each row that lost some."""
    causes = [days.select(*KEY, cause=pl.lit(None, pl.String)).clear()]

    def blank(days: pl.DataFrame, code: str, rules: dict[str, pl.Expr]) -> pl.DataFrame:
        rules = {name: bad.fill_null(False) for name, bad in rules.items() if name in days.columns}
        rows = days.filter(pl.any_horizontal(False, *rules.values())).select(KEY)
        findings.add(code, rows)
        causes.append(rows.with_columns(cause=pl.lit(code)))
        return days.with_columns(pl.when(~bad).then(name) for name, bad in rules.items())

    days = blank(days, "missing_code", {name: _is_code(name) for name in FEATURES})
    wrapped = {name: _is_wrapped(name) for name in _NIGHT_HOURS if name in days.columns}
    findings.add("clock_hours", days.filter(pl.any_horizontal(False, *wrapped.values())).select(KEY))
    days = days.with_columns(pl.when(late).then(pl.col(name) + 24).otherwise(name) for name, late in wrapped.items())
    if {"bedtime", "wake_time"} <= set(days.columns):
        in_bed = _hours_in_bed()
        days = blank(days, "short_sleep", dict.fromkeys(SLEEP, in_bed < settings.min_sleep_hours))
        days = blank(days, "long_sleep", dict.fromkeys(SLEEP, in_bed > settings.max_sleep_hours))
    return days, pl.concat(causes)


def _hours_in_bed() -> pl.Expr:
    """By the clock, and null unless most of the person's nights read as hours of a usual sleep."""
    hours = (_WAKE_TIME - _BEDTIME).round(6) % 24
    usual = _BEDTIME.is_between(12, 36) & _WAKE_TIME.is_between(0, 48) & hours.is_between(3, 13)
    return pl.when(usual.mean().over("person_id") > 0.5).then(hours)


def _is_wrapped(name: str) -> pl.Expr:
    """Whether a time is 24 hours short of the person's others. A shift of them all would not change a z-score."""
    hours, (by_clock, from_midnight) = pl.col(name), _NIGHT_HOURS[name]
    return hours.is_between(*by_clock) & hours.is_between(*from_midnight).any().over("person_id")


def _is_code(name: str) -> pl.Expr:
    """-1 is a code only in a day's total: as a bedtime, for one, it may be 23:00."""
    return pl.col(name).cast(pl.Float64).is_in(_CODES + [-1.0] * name.endswith("_total"))
