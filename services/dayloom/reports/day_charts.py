"""Days drawn along the clock, in the activities' own colours."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from math import ceil
from typing import NamedTuple

import altair as alt
import numpy as np
from numpy.typing import NDArray

from dayloom.grid import Grid
from dayloom.reports.charts import Chart, Row, colours, labels, values
from dayloom.reports.palette import INK, MUTED, activity_colours

_MOST_STEPS = 48
_STRIP = (-0.18, -0.05)


class Day(NamedTuple):
    heading: str
    note: str
    shares: Sequence[Sequence[float]]
    """Slots by activities."""
    chain: str | None = None


def activity_series(grid: Grid) -> dict[str, str]:
    return dict(zip(grid.names, activity_colours(grid.activities).values(), strict=True))


def profiles(days: Sequence[Day], grid: Grid, columns: int = 4) -> Chart:
    """A stacked area for each mean day, above a strip where it has a chain."""
    columns = min(columns, len(days))
    # Whole pixels for each step and each point of share keep the coordinates short, and the page small.
    steps = len(_step_starts(grid))
    width = steps * (min(500, 800 // columns - 10) // steps)
    notes = [textwrap.wrap(day.note, int(width / 5), max_lines=2, placeholder="…") for day in days]
    top = -9 - 13 * max(map(len, notes))
    rows: list[Row] = []
    for order, (day, note) in enumerate(zip(days, notes, strict=True)):
        words = [{"heading": day.heading, "at": top}]
        words += [{"note": line, "at": top + 13 * row} for row, line in enumerate(note, 1)]
        rows += [{"order": order, **row} for row in (*words, *_stack(day.shares, grid), *_strip(day.chain, grid))]
    first, last = _hour(0, grid), _hour(grid.slots, grid)
    gap = max(1, ceil((last - first) / (3.2 if columns > 2 else 6.4)))
    clock = alt.Axis(
        values=list(range(ceil(first / gap) * gap, ceil(last), gap)),
        labelExpr="format(datum.value % 24, '02d') + ':00'",
        grid=False,
        domain=False,
        labelFontSize=10,
    )
    floor = _STRIP[0] if any(day.chain for day in days) else 0
    shares = alt.Axis(values=[0, 0.5, 1], format="%", grid=False, domain=False, labelFontSize=10)
    areas = alt.Chart().transform_filter("isValid(datum.series)").mark_area(interpolate="step-after")
    text = alt.Chart().encode(alt.Y("at:Q", scale=None), x=alt.value(0))
    layers = [
        areas.encode(
            alt.X("hour:Q", title=None, axis=clock, scale=alt.Scale(domain=[first, last], nice=False)),
            alt.Y("low:Q", title="Share of days", axis=shares, scale=alt.Scale(domain=[floor, 1], nice=False)),
            colours(activity_series(grid), columns=11, symbolType="square"),
            y2="high:Q",
            detail="shape:N",
        ),
        text.transform_filter("isValid(datum.heading)")
        .mark_text(align="left", fontWeight="bold", color=INK, limit=width)
        .encode(text="heading:N"),
        text.transform_filter("isValid(datum.note)")
        .mark_text(align="left", fontSize=10.5, color=MUTED, limit=width + 10)
        .encode(text="note:N"),
    ]
    chart = alt.LayerChart(
        data=values(rows), layer=layers, width=width, height=round((100 if columns > 3 else 150) * (1 - floor))
    )
    facet = alt.Facet("order:O", header=alt.Header(labelExpr="''", labelPadding=0, title=None))
    faceted: alt.FacetChart = chart.facet(facet, columns=columns, spacing=12).resolve_axis(x="independent")
    return faceted


def hours_away(groups: Sequence[tuple[str, Sequence[float]]], grid: Grid) -> Chart:
    """A stacked bar for each label, from its minutes in each activity."""
    series = activity_series(grid)
    del series[grid.names[grid.activities.index(grid.home)]]
    rows = []
    for label, minutes in groups:
        hours = [each / 60 for name, each in zip(grid.names, minutes, strict=True) if name in series]
        spans = zip(series, pairwise(accumulate(hours, initial=0.0)), strict=True)
        rows += [{"label": label, "series": name, "start": start, "end": end} for name, (start, end) in spans]
    bars = alt.Chart(values(rows), width=600, height=alt.Step(24)).mark_bar(height=17)
    x = alt.X("start:Q", title="Hours a day away from home")
    chart: alt.Chart = bars.encode(x, labels(labelLimit=200), colours(series, columns=11), x2="end:Q")
    return chart


def _hour(slot: int, grid: Grid) -> float:
    return (grid.start_minute + slot * grid.slot_minutes) / 60


def _step_starts(grid: Grid) -> NDArray[np.intp]:
    return np.arange(0, grid.slots, ceil(grid.slots / _MOST_STEPS))


def _stack(shares: Sequence[Sequence[float]], grid: Grid) -> Iterator[Row]:
    """Home lies on top, so that the rest rise from the axis. Only corners are listed, which keeps pages small."""
    starts = _step_starts(grid)
    steps = np.add.reduceat(np.asarray(shares), starts) / np.diff(starts, append=grid.slots)[:, None]
    hours = [_hour(slot, grid) for slot in (*starts.tolist(), grid.slots)]
    low = np.zeros(len(starts))
    order = sorted(range(len(grid.activities)), key=lambda at: grid.activities[at] == grid.home)
    for activity, high in zip(order, steps[:, order].cumsum(axis=1).round(2).T, strict=True):
        if len(present := np.flatnonzero(high > low)):
            bands = [(a, b) if b > a else None for a, b in zip(low.tolist(), high.tolist(), strict=True)]
            first, last = present[0], present[-1]
            corners = [at for at in range(first, last + 1) if at == first or bands[at] != bands[at - 1]]
            for at, level in (*zip(corners, corners, strict=True), (last + 1, last)):
                band = {"low": float(low[level]), "high": float(high[level])}
                yield {"series": grid.names[activity], "shape": -1, "hour": hours[at], **band}
        low = high


def _strip(chain: str | None, grid: Grid) -> Iterator[Row]:
    start = 0
    for letter, slots in groupby(chain or ""):
        name, end = grid.names[grid.activities.index(letter)], start + len(list(slots))
        for slot in (start, end):
            yield {"series": name, "shape": start, "hour": _hour(slot, grid), "low": _STRIP[0], "high": _STRIP[1]}
        start = end
