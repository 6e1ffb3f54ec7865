"""Screen time by part of the day, and the locks between uses of the phone."""

import polars as pl

from dayloom.sensors.clock import EPISODE, Clock, join_spans, minutes_between, number_spans
from dayloom.sensors.findings import Findings
from dayloom.sensors.schema import KEY, PART_HOURS, PARTS, SCREEN, SensorSettings

_PART_MICROSECONDS = PART_HOURS * 3600 * 10**6


def screen_uses(events: pl.DataFrame, episodes: pl.DataFrame, clock: Clock, findings: Findings) -> pl.DataFrame:
    """person_id, start and end in UTC. An event that shows use of unknown length is a use of no length."""
    episodes = findings.distinct(clock.instants(episodes).select(EPISODE), "person_id", "start", "end")
    episodes = findings.drop("reversed_episode", episodes, pl.col("end") < pl.col("start"))
    return pl.concat([episodes, _pair_events(clock.instants(events), findings)])


def screen_days(uses: pl.DataFrame, clock: Clock, settings: SensorSettings, findings: Findings) -> pl.DataFrame:
    """person_id, date and the five screen features, in minutes."""
    too_long = minutes_between() > settings.max_screen_hours * 60
    findings.add("long_screen_episode", uses.filter(too_long))
    # An over-long use adds no time, but its day was recorded and so keeps a row.
    spans = number_spans(uses.with_columns(end=pl.when(too_long).then("start").otherwise("end")))
    overlaps = (pl.col("span") == pl.col("span").shift()) & (pl.col("start") < pl.col("end").shift())
    findings.add("overlapping_episode", spans.filter(overlaps).drop("span"))

    def part_of(name: str) -> pl.Expr:
        return clock.local(name).dt.epoch("us") // _PART_MICROSECONDS

    def edge(part: pl.Expr) -> pl.Expr:
        return (part * _PART_MICROSECONDS).cast(pl.Datetime("us"))

    def within_use(name: str, part: pl.Expr) -> pl.Expr:
        # Clocks change in the small hours, so a use that spans a change meets midnight before it.
        offset = pl.when(part % len(PARTS) == 0).then("start_offset").otherwise("end_offset")
        return pl.min_horizontal("end", pl.max_horizontal("start", pl.col(name) - pl.duration(minutes=offset)))

    part = pl.col("part")
    last_moment = pl.max_horizontal("start", pl.col("end") - pl.duration(microseconds=1))
    pieces = (
        join_spans(spans)
        .with_columns(last=last_moment, last_offset="end_offset")
        .with_columns(first=part_of("start"), last=part_of("last"))
        .with_columns(last=pl.max_horizontal("first", "last"))
        .with_columns(part=pl.int_ranges("first", pl.col("last") + 1))
        .explode("part")
    )
    edges = pieces.select(part.unique()).with_columns(
        opens=clock.instant(edge(part)), closes=clock.instant(edge(part + 1))
    )
    opens = pl.when(part == pl.col("first")).then("start").otherwise(within_use("opens", part))
    closes = pl.when(part == pl.col("last")).then("end").otherwise(within_use("closes", part + 1))
    minutes = pl.col("minutes")
    parts = [pl.when(part % len(PARTS) == index).then(minutes).alias(name) for index, name in enumerate(SCREEN[:-1])]
    return (
        pieces.join(edges, on="part", maintain_order="left")
        .with_columns(minutes=minutes_between(opens, closes).clip(0))
        .select("person_id", edge(part).dt.date().alias("date"), *parts, screen_total=minutes)
        .group_by(KEY)
        .sum()
        # The order of a sum must not show in the result.
        .with_columns(pl.col(SCREEN).round(9))
    )


def locks(uses: pl.DataFrame) -> pl.DataFrame:
    """The episodes between uses."""
    spans = join_spans(number_spans(uses))
    following = pl.col("start", "start_offset").shift(-1).over("person_id")
    names = {"start": "end", "end": "start", "start_offset": "end_offset", "end_offset": "start_offset"}
    return spans.with_columns(following).rename(names).select(EPISODE).drop_nulls()


def _pair_events(events: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """A use runs from an unlock to the off or lock that follows. Of two unlocks in a row, the first lost its end."""
    event, time, offset = pl.col("event"), pl.col("time"), pl.col("time_offset")

    def neighbour(column: pl.Expr, step: int) -> pl.Expr:
        return pl.when(pl.col("person_id") == pl.col("person_id").shift(-step)).then(column.shift(-step))

    events = findings.distinct(events.select("person_id", "time", "event", "time_offset"), "person_id", "time", "event")
    closes, opens = event.is_in(["off", "lock"]), event == "unlock"
    # At one instant, closings sort before an unlock. That is right for a phone in use; else the use had no length.
    unlocks_at = pl.when(opens).then(time)
    tied = pl.any_horizontal(
        opens & neighbour(closes, -1) & (time.shift() == time),
        closes & ((neighbour(unlocks_at, 1) == time) | (neighbour(unlocks_at, 2) == time)),
    )
    events = events.with_columns(opens=opens, tied=tied.fill_null(False))
    # An off after an on is a glance at the lock screen, and a lock after an off is the same closing.
    stray = closes & ~pl.col("tied") & (neighbour(event, -1) == event).fill_null(True)
    findings.add("unmatched_screen_event", events.filter(stray).select(events.columns[:3]))

    events = events.filter(event != "on")
    in_use = pl.when(~pl.col("tied")).then("opens").forward_fill().over("person_id").fill_null(False)
    events = events.with_columns(fleeting=pl.col("tied") & ~in_use)
    events = events.with_columns(
        pl.when("fleeting").then(column).when(neighbour(closes, 1)).then(column.shift(-1)).alias(name)
        for name, column in (("end", time), ("end_offset", offset))
    )
    findings.add("unmatched_screen_event", events.filter(opens, pl.col("end").is_null()).select(events.columns[:3]))
    first = neighbour(time, -1).is_null()
    return events.filter(opens | first).select(
        "person_id",
        start=time,
        end=pl.when(opens).then("end").fill_null(time),
        start_offset=offset,
        end_offset=pl.when(opens).then("end_offset").fill_null(offset),
    )
