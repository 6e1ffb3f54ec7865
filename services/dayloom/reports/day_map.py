"""The UMAP map of a diary model: as single days, or as cells that each hold many."""

from collections.abc import Collection
from dataclasses import dataclass
from math import dist

import altair as alt
import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.grid import Codes, Grid
from dayloom.reports.charts import colours, values
from dayloom.reports.day_charts import activity_series
from dayloom.reports.outline import Figure
from dayloom.reports.palette import ACCENT, FAINT, INK

MAX_POINTS = 2000
_CELLS = (16, 10)
_SIZE = (760, 475)
_BADGE_CELLS = 0.36
_TITLE = "Similar days lie close together"
_READING = "Numbers mark where day types are densest. Nearness has meaning; directions and long distances have none."


@dataclass(frozen=True)
class DayMap:
    """Arrays with a row for each distinct chain that was fitted."""

    positions: NDArray[np.floating]
    day_types: NDArray[np.integer]
    counts: NDArray[np.integer]
    codes: Codes

    def frame(self) -> pl.DataFrame:
        """`x` and `y` count cells from the map's corner."""
        scaled = (self.positions - self.positions.min(axis=0)) / np.ptp(self.positions, axis=0).clip(1e-9)
        x, y = ((0.02 + 0.96 * scaled) * _CELLS).T
        columns = {"x": x, "y": y, "day_type": self.day_types, "days": self.counts}
        return pl.DataFrame(columns).with_columns(column=pl.col("x").floor(), row=pl.col("y").floor())


def point_map(day_map: DayMap, grid: Grid) -> Figure:
    """Each point is somebody's day."""
    points = day_map.frame()
    first_met = np.random.default_rng(0).exponential(1 / day_map.counts)
    chosen = np.argsort(first_met)[:MAX_POINTS]
    slots = grid.one_hot(day_map.codes[chosen]).sum(axis=1)
    slots[:, grid.activities.index(grid.home)] = 0.5
    shown = points[chosen].select(
        pl.col("x", "y").round(2), "days", series=pl.Series(grid.names).gather(slots.argmax(axis=1))
    )
    dots = alt.Chart(values(shown.sort("days", descending=True).to_dicts()))
    size = alt.Size("days:Q", legend=None, scale=alt.Scale(domain=[1, max(40, day_map.counts.max())], range=[20, 900]))
    marks = dots.mark_circle(opacity=0.8, stroke=FAINT, strokeWidth=0.4).encode(
        *_axes("x", "y"), colours(activity_series(grid), columns=11), size
    )
    sample = f" {len(chosen):,} of the {points.height:,} are drawn." if len(chosen) < points.height else ""
    caption = (
        "Each dot is a distinct day, coloured by its longest activity away from home and larger the more often it was "
        f"reported.{sample} {_READING}"
    )
    return Figure("map", _TITLE, caption, _with_numbers(marks, _densest(points)))


def binned_map(day_map: DayMap, day_types: Collection[int], fewest_days: int) -> Figure | str:
    """Of these day types alone. A cell with fewer days is left out."""
    points = day_map.frame().filter(pl.col("day_type").is_in(list(day_types)))
    cells = points.group_by("column", "row").agg(pl.col("days").sum()).filter(pl.col("days") >= fewest_days)
    if cells.is_empty():
        return f"The map is withheld, since no part of it holds {fewest_days} days."
    cells = cells.sort("column", "row").with_columns(right=pl.col("column") + 1, top=pl.col("row") + 1)
    legend = alt.Legend(title="Days in the cell", gradientLength=180, gradientThickness=8, tickCount=3, format=",d")
    shade = alt.Color("days:Q", legend=legend, scale=alt.Scale(type="log", range=["#d3e5eb", ACCENT]))
    squares = alt.Chart(values(cells.to_dicts())).mark_rect(stroke="white")
    marks = squares.encode(*_axes("column", "row"), shade, x2="right:Q", y2="top:Q")
    centre = {"x": pl.col("column") + 0.5, "y": pl.col("row") + 0.5}
    centred = _densest(points.with_columns(**centre)).join(
        cells.select(**centre), on=["x", "y"], how="semi", maintain_order="left"
    )
    caption = f"Single days are not shown, nor is any cell with fewer than {fewest_days} days. {_READING}"
    return Figure("map", _TITLE, caption, _with_numbers(marks, centred))


def _axes(x: str, y: str) -> tuple[alt.X, alt.Y]:
    bare = alt.Axis(labels=False, ticks=False, grid=False, domain=True)
    across, up = (alt.Scale(domain=[0, cells], nice=False) for cells in _CELLS)
    return (
        alt.X(f"{x}:Q", title="First UMAP axis", axis=bare, scale=across),
        alt.Y(f"{y}:Q", title="Second UMAP axis", axis=bare, scale=up),
    )


def _densest(points: pl.DataFrame) -> pl.DataFrame:
    """A type may lie in several clumps, with its mean in none of them."""
    cells = points.group_by("day_type", "column", "row").agg(pl.col("x", "y").mean().round(2), pl.col("days").sum())
    best = cells.sort("days", "column", "row", descending=True).unique("day_type", keep="first")
    return best.select("day_type", "x", "y").sort("day_type")


def _with_numbers(marks: alt.Chart, places: pl.DataFrame) -> alt.LayerChart:
    """A number that would cover that of a larger type is left out."""
    kept: list[dict[str, float]] = []
    for place in places.to_dicts():
        if all(dist((place["x"], place["y"]), (other["x"], other["y"])) > _BADGE_CELLS for other in kept):
            kept.append(place)
    base = alt.Chart(values(kept)).encode(*_axes("x", "y"))
    halo = base.mark_circle(size=330, color="white", opacity=0.92, stroke=INK, strokeWidth=0.6)
    numbers = base.mark_text(fontWeight="bold", color=INK, dy=1).encode(text="day_type:N")
    return alt.LayerChart(layer=[marks, halo, numbers], width=_SIZE[0], height=_SIZE[1])
