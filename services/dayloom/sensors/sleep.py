"""Bedtime, wake time and hours asleep. A day carries the night that follows it."""

import polars as pl

from dayloom.sensors.clock import EPISODE, Clock, join_spans, minutes_between, number_spans
from dayloom.sensors.findings import Findings
from dayloom.sensors.schema import KEY, PART_HOURS, SensorSettings

# Minutes further apart than this belong to different sleeps. A change of the clock alone does not part them.
_BREAK_MINUTES = 61


def night_of(clock: Clock) -> pl.Expr:
    """A sleep that starts between one noon and the next belongs to the date of the first."""
    return (clock.local("start") - pl.duration(hours=12)).dt.date()


def sleep_start(minutes: pl.DataFrame) -> pl.DataFrame:
    """The `start` and `start_offset` of each record's sleep. Outside a log, those awake are in none and have null."""
    time = pl.col("time")
    begins = (time.diff() > pl.duration(minutes=_BREAK_MINUTES)).fill_null(True) | pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(name).shift()) for name in ("person_id", "log")
    )
    in_bed = minutes.with_row_index().filter(pl.col("asleep") | pl.col("log").is_not_null())
    starts = in_bed.sort("person_id", "log", "time").select("index", first=pl.when(begins).then("index").forward_fill())
    first = starts["first"].clear(minutes.height).scatter(starts["index"], starts["first"])
    return minutes.select(start=time.gather(first), start_offset=pl.col("time_offset").gather(first))


def _minute_episodes(minutes: pl.DataFrame, clock: Clock, findings: Findings) -> pl.DataFrame:
    """Records of asleep or awake as episodes in UTC: person_id, start, end and minutes_asleep."""
    minutes = findings.distinct(clock.instants(minutes), "person_id", "log", "time", "asleep")
    time, gap, epoch = pl.col("time"), pl.col("gap"), pl.col("epoch")
    followed = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift(-1)) for name in ("person_id", "log"))
    sleep = "person_id", "log", "start"
    # Each sleep has its own spacing, since a person may change devices. A lone record is a minute.
    spacing = pl.when(gap.is_between(0, _BREAK_MINUTES, closed="right")).then(gap).quantile(0.5, "lower").fill_null(1)
    # A clock may waver a little; a longer gap is missing records, which are not sleep.
    length = pl.when(gap < 1.5 * epoch).then(gap).otherwise(epoch)
    return (
        minutes.with_columns(*sleep_start(minutes), gap=pl.when(followed).then(minutes_between(time, time.shift(-1))))
        .drop_nulls("start")
        .with_columns(epoch=spacing.over(sleep))
        .with_columns(minutes_asleep=length * pl.col("asleep"))
        .group_by(sleep)
        .agg(pl.col("time", "time_offset", "start_offset", "epoch").last(), pl.col("minutes_asleep").sum())
        .with_columns(end=time + pl.duration(microseconds=(epoch * 60e6).round()), end_offset="time_offset")
        .select(*EPISODE, pl.min_horizontal("minutes_asleep", minutes_between()))
    )


def sleep_episodes(episodes: pl.DataFrame, minutes: pl.DataFrame, clock: Clock, findings: Findings) -> pl.DataFrame:
    """Every recorded sleep, before any rule on its length: person_id, start and end in UTC, and minutes_asleep."""
    columns = "person_id", "start", "end", "minutes_asleep"
    episodes = findings.distinct(clock.instants(episodes).select(*EPISODE, "minutes_asleep"), *columns)
    episodes = findings.drop("reversed_episode", episodes, pl.col("end") < pl.col("start"))
    # Trackers count the last minute whole, so one more than the length is no fault.
    possible = pl.col("minutes_asleep").is_between(0, minutes_between() + 1)
    findings.add("impossible_minutes_asleep", episodes.filter(~possible))
    episodes = episodes.with_columns(pl.when(possible).then("minutes_asleep").otherwise(minutes_between()))
    return pl.concat([episodes, _minute_episodes(minutes, clock, findings)])


def sleep_days(episodes: pl.DataFrame, clock: Clock, settings: SensorSettings, findings: Findings) -> pl.DataFrame:
    """person_id, date and the three sleep features of each night's main sleep."""
    too_long = minutes_between() > settings.max_sleep_hours * 60
    # Dropped before merging too, or one faulty record would swallow the true nights that it covers.
    spans = number_spans(findings.drop("long_sleep", episodes, too_long))
    findings.add("overlapping_episode", spans.filter(~pl.col("span").is_first_distinct()).drop("span"))
    asleep_share = pl.col("minutes_asleep").sum() / minutes_between().sum()
    merged = join_spans(spans, share=asleep_share).select(
        *EPISODE, minutes_asleep=(pl.col("share") * minutes_between()).fill_nan(0).round(9)
    )
    return _main_sleeps(findings.drop("long_sleep", merged, too_long), clock, settings, findings)


def lock_days(locks: pl.DataFrame, clock: Clock, settings: SensorSettings) -> pl.DataFrame:
    """The same features from the phone's locks. The short locks of every day are not worth reporting as naps.

    A lock must reach into the night, or an idle afternoon would stand in wherever the night's own lock is too long.
    """
    midnight = night_of(clock).cast(pl.Datetime("us")) + pl.duration(days=1)
    locks = locks.filter((minutes_between() / 60).is_between(settings.min_sleep_hours, settings.max_sleep_hours))
    locks = locks.filter(clock.local("start") < midnight + pl.duration(hours=PART_HOURS), clock.local("end") > midnight)
    return _main_sleeps(locks.with_columns(minutes_asleep=minutes_between()), clock, settings, Findings())


def _main_sleeps(sleeps: pl.DataFrame, clock: Clock, settings: SensorSettings, findings: Findings) -> pl.DataFrame:
    sleeps = sleeps.with_columns(date=night_of(clock)).sort(*KEY, -minutes_between(), "start")
    nap = (minutes_between() < settings.min_sleep_hours * 60) | ~pl.struct(KEY).is_first_distinct()
    midnight = pl.col("date").cast(pl.Datetime("us"))
    return findings.drop("nap", sleeps, nap).select(
        *KEY,
        bedtime=minutes_between(midnight, clock.local("start")) / 60,
        wake_time=minutes_between(midnight, clock.local("end")) / 60,
        sleep_hours=pl.col("minutes_asleep") / 60,
    )
