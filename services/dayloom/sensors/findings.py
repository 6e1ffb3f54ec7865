"""The rules that change or exclude sensor data, and the count of each."""

import polars as pl

from dayloom.quality import EXAMPLES, Finding
from dayloom.sensors.clock import OFFSETS

RULES = {
    "duplicate_record": "A record that exactly repeats another counts once.",
    "assumed_utc": "Persons with UTC times and no time zone have their days cut in UTC. Set `time_zone`.",
    "invalid_movement": "A movement record with negative steps, or with neither steps nor x, y and z, is dropped.",
    "contradictory_steps": (
        "One source has different step counts for one time, so the day has no movement. "
        "Name each device in `source`, or send the day again with mode=replace."
    ),
    "second_device": "Where several sources cover a day, the fullest is used and the others are not added to it.",
    "accelerometer": "For these persons, movement is the standard deviation of the accelerometer's magnitude.",
    "other_movement_kind": "A person with steps and accelerometer readings keeps the kind that covers more days.",
    "reversed_episode": "An episode that ends before it starts is dropped.",
    "overlapping_episode": "An episode that overlaps another of its kind is merged with it.",
    "unmatched_screen_event": "An unlock with no off or lock of its own, or the reverse, adds no screen time.",
    "long_screen_episode": "An episode of screen use longer than `max_screen_hours` is dropped whole.",
    "long_sleep": "A sleep longer than `max_sleep_hours` is dropped.",
    "short_sleep": "A ready night shorter than `min_sleep_hours` is no main sleep, so its sleep features are missing.",
    "clock_hours": "A ready bedtime or wake time on the next day's clock has 24 added, so that 00:30 follows 23:30.",
    "missing_code": "In a standard feature, -99, -999 and -9999 are codes for no value, as is -1 in a total.",
    "impossible_minutes_asleep": "Minutes asleep that do not fit in their episode are replaced by its length.",
    "nap": "A sleep shorter than `min_sleep_hours`, or than the night's longest, is left out.",
    "sleep_from_locks": "These persons have no sleep records, so the phone's longest lock stands in for each night.",
    "zero_steps": "A day with no movement at all is taken as the device not being worn.",
    "zero_screen": "A day with no screen time at all is taken as the phone not recording.",
    "first_or_last_day": "A person's first and last day are seldom whole.",
    "missing_feature": "The day lacks a feature. A fit on other `features` can still use it.",
    "too_few_days": "The person has fewer usable days than `min_days`.",
}


class Findings:
    """Adds up over blocks of persons."""

    def __init__(self) -> None:
        self._found: dict[str, Finding] = {}

    def add(self, code: str, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        found = Finding.of(code, RULES[code], rows.drop(OFFSETS, strict=False))
        if earlier := self._found.get(code):
            found.count += earlier.count
            found.examples = (earlier.examples + found.examples)[:EXAMPLES]
        self._found[code] = found

    def drop(self, code: str, rows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
        """Counts the rows that meet a condition and returns the others."""
        dropped = rows.select(where.fill_null(False)).to_series()
        self.add(code, rows.filter(dropped))
        return rows.filter(~dropped)

    def distinct(self, rows: pl.DataFrame, *key: str) -> pl.DataFrame:
        """Sorts by the key, and counts and drops its repeats."""
        repeats = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in key)
        return self.drop("duplicate_record", rows.sort(key), repeats)

    def report(self) -> list[Finding]:
        return [self._found[code] for code in RULES if code in self._found]
