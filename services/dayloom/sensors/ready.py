"""Ready daily features under the rules that raw records follow.

A column may only share a standard name and be scaled, centred or in other units. So each rule first looks at the
column as a whole, and leaves alone one that it was not made for.
"""

import polars as pl

from dayloom.sensors.findings import Findings
from dayloom.sensors.schema import FEATURES, KEY, SLEEP, SensorSettings

# Z-scores, shares and ratings stay within this. Steps, minutes and hours do not.
_LARGEST_SCORE = 5
_MOST_CODES = 3
# A day's sleep starts from its noon, so none that is long enough ends before this hour.
_EARLIEST_WAKING = 15


def clean_ready(days: pl.DataFrame, settings: SensorSettings, findings: Findings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same rows with impossible values blank, and the person_id, date and `cause` of each row that lost some."""
    causes = [days.select(*KEY, cause=pl.lit(None, pl.String)).clear()]

    def blank(days: pl.DataFrame, code: str, where: dict[str, pl.Series]) -> pl.DataFrame:
        rows = days.select(KEY).filter(pl.any_horizontal(False, *where.values()))
        findings.add(code, rows)
        causes.append(rows.with_columns(cause=pl.lit(code)))
        return days.with_columns(days[name].set(bad.fill_null(False), None) for name, bad in where.items())

    coded = [name for name in FEATURES if name in days.columns and _has_codes(days[name])]
    days = blank(days, "negative_value", {name: days[name] < 0 for name in coded})
    names = [name for name in SLEEP if name in days.columns]
    unknown = pl.repeat(None, days.height, dtype=pl.Float64, eager=True)
    bedtime, wake_time, asleep = (days.get_column(name, default=unknown).cast(pl.Float64) for name in SLEEP)
    times = dict(zip(SLEEP, _from_midnight(bedtime, wake_time), strict=False))
    findings.add(
        "clock_hours", days.select(KEY).filter((times["bedtime"] != bedtime) | (times["wake_time"] != wake_time))
    )
    days = days.with_columns(hours.alias(name) for name, hours in times.items() if name in names)
    for code, bad in _false_nights(bedtime, wake_time, asleep, settings).items():
        days = blank(days, code, dict.fromkeys(names, bad))
    return days, pl.concat(causes)


def _share(holds: pl.Series) -> float:
    """Of the values that are known."""
    return int(holds.sum()) / max(holds.count(), 1)


def _is_score(values: pl.Series) -> bool:
    return not (values.abs() > _LARGEST_SCORE).any()


def _has_codes(values: pl.Series) -> bool:
    """Codes for no value, such as -999 and -1, are few. A centred column has many different negative values."""
    return 0 < values.filter(values < 0).n_unique() <= _MOST_CODES and not _is_score(values)


def _share_at(hours: pl.Series, first: int, last: int) -> float:
    """The share of values that are hours between two readings of the clock."""
    return 0 if (hours < 0).any() else _share((hours < 48) & ((hours - first) % 24 <= (last - first) % 24))


def _from_midnight(bedtime: pl.Series, wake_time: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Hours of the clock as hours from the day's midnight, which those that are so already stay."""
    wakes_by_clock = _share_at(wake_time, 4, 14) > 0.5 and not _is_score(wake_time)
    earliest = pl.repeat(_EARLIEST_WAKING, len(bedtime), dtype=pl.Float64, eager=True)
    if _share_at(bedtime, 18, 6) > 0.25 and (wakes_by_clock or not _is_score(bedtime)):
        wakes_by_clock |= _are_nights(_in_bed(bedtime, wake_time))
        bedtime += 24 * (bedtime < 12).cast(pl.Float64)
        earliest = bedtime.fill_null(earliest)
    if wakes_by_clock:
        wake_time += 24 * ((wake_time < earliest) & (wake_time < 24)).cast(pl.Float64)
    return bedtime, wake_time


def _in_bed(bedtime: pl.Series, wake_time: pl.Series) -> pl.Series:
    """Hours, by the clock. A difference that is too large to be hours stays too large."""
    hours = (wake_time - bedtime).round(6)
    return hours.zip_with(hours.abs() >= 48, hours % 24)


def _are_nights(hours: pl.Series) -> bool:
    """Trackers write 0 for a night that they missed, so that says nothing of the unit."""
    return _share(hours.filter(hours != 0).is_between(3, 13)) > 0.5 and not _is_score(hours)


def _false_nights(
    bedtime: pl.Series, wake_time: pl.Series, asleep: pl.Series, settings: SensorSettings
) -> dict[str, pl.Series]:
    """By rule, the rows that hold no main sleep. Its length is the time in bed, or failing that the time asleep."""
    in_bed, asleep = (
        hours if _are_nights(hours) else hours.clear(len(hours)) for hours in (_in_bed(bedtime, wake_time), asleep)
    )
    length = in_bed.fill_null(asleep)
    short, long = length < settings.min_sleep_hours, length > settings.max_sleep_hours
    # Where sleep often exceeds the time in bed, the columns are not of one sleep: it may count naps, for one.
    of_one_sleep = _share(asleep > in_bed + 1 / 60) <= 0.2
    # A night is an hour longer than the clock shows when the clock goes back.
    beyond = (asleep > in_bed + 1) & of_one_sleep & ~short & ~long
    return {"short_sleep": short, "long_sleep": long, "sleep_exceeds_time_in_bed": beyond}
