"""The few kinds of chart that reports are made of.

Users' text enters a chart only as a value in its data. Field names and expressions are constants. Bars are
stacked here, because Vega's stacking fails on a label such as `constructor`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import altair as alt

from dayloom.reports.palette import ACCENT, CONTRAST, FAINT, INK, MUTED
from dayloom.reports.wording import number, printable

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.ConcatChart
Row: TypeAlias = Mapping[str, Any]

_PLOT_WIDTH = 600
_MOST_NUMBERED_CELLS = 450


class Mark(NamedTuple):
    """A value on a labelled line, perhaps with an interval."""

    label: str
    value: float
    low: float | None = None
    high: float | None = None
    strong: bool = True
    panel: str = ""


class Cell(NamedTuple):
    row: str
    column: str
    value: float


def values(rows: Iterable[Row]) -> Any:
    return {"values": [{key: printable(v) if isinstance(v, str) else v for key, v in row.items()} for row in rows]}


def labels(**axis: Any) -> alt.Y:
    """The `label` field, in the order of the data."""
    return alt.Y("label:N", sort=None, title=None, axis=alt.Axis(ticks=False, domain=False, labelColor=INK, **axis))


def colours(series: Mapping[str, str], **legend: Any) -> alt.Color:
    """For the `series` field. The names are ours."""
    scale = alt.Scale(domain=list(series), range=list(series.values()))
    return alt.Color("series:N", scale=scale, legend=alt.Legend(title=None, **legend) if len(series) > 1 else None)


def heading(text: str) -> alt.Title:
    """Of one plot among several."""
    return alt.Title(text, fontSize=11.5, offset=6, frame="group")


def bars(rows: Iterable[tuple[str, float, str]], x_title: str, x_format: str) -> Chart:
    """Each row is a label, a value and that value in words."""
    data = values({"label": label, "value": value, "text": text} for label, value, text in rows)
    base = alt.Chart().encode(
        alt.X("value:Q", title=x_title, axis=alt.Axis(format=x_format), stack=None), labels(labelLimit=400)
    )
    layers = base.mark_bar(color=ACCENT, height=12), base.mark_text(align="left", dx=4).encode(text="text:N")
    return alt.LayerChart(data=data, layer=layers, width=380, height=alt.Step(19))


def split_bars(rows: Iterable[tuple[str, float]], usual: float, names: tuple[str, str]) -> Chart:
    """Each row is a label and the share of the first of two parts. A dashed line marks the usual share."""
    data = values(
        {"label": label, "series": name, "start": start, "end": end}
        for label, share in rows
        for name, start, end in ((names[0], 0, share), (names[1], share, 1))
    )
    x = alt.X("start:Q", title="Share of days", axis=alt.Axis(format="%"))
    series = colours(dict(zip(names, (ACCENT, "#d5dae1"), strict=True)))
    layers = [
        alt.Chart().mark_bar(height=15).encode(x, labels(labelLimit=400), series, x2="end:Q"),
        rule_at(usual).mark_rule(color=CONTRAST, strokeDash=[4, 3], strokeWidth=1.5),
    ]
    return alt.LayerChart(data=data, layer=layers, width=400, height=alt.Step(22))


def rule_at(x: float) -> alt.Chart:
    """One upright line, however many rows the chart has."""
    rule: alt.Chart = alt.Chart().transform_aggregate(rows="count()").mark_rule(color=MUTED).encode(x=alt.datum(x))
    return rule


def intervals(marks: Sequence[Mark], x_title: str, x_format: str) -> Chart:
    """Dots with their intervals, beside a line at zero. Marks that are not strong are grey and hollow."""
    names = list(dict.fromkeys(mark.panel for mark in marks))
    data = values(mark._asdict() | {"order": names.index(mark.panel)} for mark in marks)
    columns = 2 if len(names) == 4 else min(len(names), 5)
    ticks = alt.Axis(format=x_format, tickCount=6 if columns < 3 else 3, labelFlush=False)
    base = alt.Chart().encode(
        labels(labelLimit=340 if len(names) < 3 else 190),
        color=alt.when("datum.strong").then(alt.value(ACCENT)).otherwise(alt.value(MUTED)),
    )
    fill = alt.when("datum.strong").then(alt.value(ACCENT)).otherwise(alt.value("white"))
    layers = [
        rule_at(0),
        base.mark_rule(strokeWidth=1.5).encode(alt.X("low:Q", title=x_title, axis=ticks), x2="high:Q"),
        base.mark_point(size=46, opacity=1, strokeWidth=1.3).encode(alt.X("value:Q", title=x_title), fill=fill),
    ]
    width = 460 if len(names) == 1 else 650 // columns - 14
    chart = alt.LayerChart(data=data, layer=layers, width=width, height=alt.Step(20))
    if names == [""]:
        return chart
    facet = alt.Facet("panel:N", sort=alt.EncodingSortField("order", op="min"), title=None)
    faceted: alt.FacetChart = chart.facet(facet, columns=columns, spacing=28).resolve_axis(x="independent")
    return faceted


def heatmap(
    cells: Sequence[Cell],
    titles: tuple[str | None, str | None, str],
    *,
    digits: int,
    diverging: bool = False,
    columns: Sequence[str] | None = None,
    least_extent: float = 0.01,
    extent: tuple[float, float] | None = None,
    width: int = _PLOT_WIDTH,
) -> alt.LayerChart:
    """`titles` are of the rows, the columns and the values.

    `extent` fixes the ends of the colour scale. Without it, `least_extent` keeps small values pale.
    """
    rows = list(dict.fromkeys(cell.row for cell in cells))
    columns = columns or list(dict.fromkeys(cell.column for cell in cells))
    most = max(max(abs(cell.value) for cell in cells), least_extent)
    low, high = extent or (-most if diverging else 0, most)
    middle = 0 if diverging else low
    data = values(
        {
            "label": cell.row,
            "column": cell.column,
            "value": round(cell.value, digits + 2),
            "text": number(cell.value, digits),
            "dark": abs(cell.value - middle) > 0.62 * (high - middle),
        }
        for cell in cells
    )
    step = min(58, width // len(columns))
    upright = max(map(len, columns)) * 6 > step
    top = alt.Axis(orient="top", ticks=False, domain=False, labelColor=INK, labelAngle=-40 if upright else 0)
    base = alt.Chart().encode(
        alt.X("column:N", title=titles[1], axis=top, scale=alt.Scale(domain=list(map(printable, columns)))),
        labels(labelLimit=220).title(titles[0]),
    )
    shades = [ACCENT, "#f7f7f5", CONTRAST] if diverging else ["#f3f8f9", ACCENT]
    scale = alt.Scale(domain=[low, 0, high] if diverging else [low, high], range=shades, interpolate="lab")
    legend = alt.Legend(title=titles[2], orient="bottom", gradientLength=180, gradientThickness=8, tickCount=4)
    layers = [base.mark_rect(stroke="white").encode(alt.Color("value:Q", scale=scale, legend=legend))]
    if len(cells) <= _MOST_NUMBERED_CELLS and step >= 24:
        ink = alt.when("datum.dark").then(alt.value("white")).otherwise(alt.value(INK))
        layers.append(base.mark_text(fontSize=10).encode(text="text:N", color=ink))
    height = alt.Step(24 if len(rows) <= 24 else 14)
    return alt.LayerChart(data=data, layer=layers, width=alt.Step(step), height=height)


def curves(
    rows: Iterable[Row],
    series: Mapping[str, str],
    x: alt.X,
    y: alt.Y,
    size: tuple[int, int] = (_PLOT_WIDTH, 240),
    guide: alt.Chart | None = None,
) -> alt.LayerChart:
    """Rows have `x`, `y` and `series`, and perhaps a band from `low` to `high`. A guide is drawn beneath."""
    data = values(rows)
    base = alt.Chart().encode(x, colours(series))
    layers = [base.mark_line(strokeWidth=1.8).encode(y), base.mark_circle(size=30, opacity=1).encode(y)]
    if any("low" in row for row in data["values"]):
        band = base.transform_filter("isValid(datum.low)").mark_area(opacity=0.14)
        layers.insert(0, band.encode(alt.Y("low:Q", title=""), y2="high:Q"))
    return alt.LayerChart(data=data, layer=[guide, *layers] if guide else layers, width=size[0], height=size[1])


def diagonal(most: float) -> alt.Chart:
    """Where x equals y."""
    ends = alt.Chart(values({"x": end, "y": end} for end in (0, most)))
    line: alt.Chart = ends.mark_line(color=FAINT, strokeDash=[4, 3], strokeWidth=1.2).encode(x="x:Q", y="y:Q")
    return line


def transitions(matrix: Sequence[Sequence[float]]) -> Chart:
    cells = [Cell(str(a), str(b), 100 * share) for a, row in enumerate(matrix) for b, share in enumerate(row)]
    return heatmap(cells, ("Day type today", "Day type on the next day", "% of next days"), digits=0)
