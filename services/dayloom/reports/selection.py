"""How many day types the data supports."""

from typing import NamedTuple

import altair as alt

from dayloom.analysis.selection_schema import Selection
from dayloom.reports import charts
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.palette import ACCENT, CONTRAST, FAINT, INK
from dayloom.reports.wording import counted, number, percent


class _Curve(NamedTuple):
    field: str
    title: str
    unit: str
    format: str


_CURVES = (
    _Curve("explained_variance", "Fit: higher is better", "Explained variance", "%"),
    _Curve("held_out_explained_variance", "Fit to new days: higher is better", "Held-out explained variance", "%"),
    _Curve("stability", "Stability: higher is better", "Adjusted Rand index", ".2f"),
    _Curve("bic", "BIC: lower is better", "BIC", "~s"),
    _Curve("inertia", "Inertia: look for the bend", "Summed squared distance", "~s"),
    _Curve("davies_bouldin", "Overlap: lower is better", "Davies-Bouldin index", ".1f"),
    _Curve("mean_bhattacharyya", "Separation: higher is better", "Mean Bhattacharyya distance", "~r"),
    _Curve("smallest_share", "The smallest type", "Share of days", "%"),
)
_COLOURS = (ACCENT, CONTRAST, INK, FAINT)


def selection_report(selection: Selection, source: Source) -> Report:
    best, numbers = selection.recommended, sorted({each.day_types for each in selection.candidates})

    findings = [
        f"Use {best.day_types} day types. That is the choice among {counted(len(numbers), 'number')} tried, "
        f"from {numbers[0]} to {numbers[-1]}, on "
        f"{counted(selection.day_count, 'day')}."
        if len(numbers) > 1
        else f"Only one number of day types was tried, on {counted(selection.day_count, 'day')}.",
        best.reason,
    ]
    if selection.elbow is not None:
        agreement = "also bends most at" if selection.elbow == best.day_types else "bends most elsewhere, at"
        findings.append(f"The curve of inertia {agreement} {selection.elbow} types.")
    cautions = list(selection.notes)
    if len(numbers) > 1 and best.day_types in (numbers[0], numbers[-1]):
        cautions.append("The choice lies at an end of the range that was tried, so a number beyond it may do better.")
    sections = [Section("The curves", [_curves(selection)]), Section("Every candidate", [_candidates(selection)])]
    return Report("How many day types?", source, findings, cautions, sections)


def _curves(selection: Selection) -> Figure:
    candidates = sorted(selection.candidates, key=lambda each: each.day_types)
    covariances = dict.fromkeys([selection.recommended.covariance, *(each.covariance for each in candidates)])
    series = {f"{name} covariance": colour for name, colour in zip(covariances, _COLOURS, strict=False)}
    ends = [candidates[0].day_types - 0.5, candidates[-1].day_types + 0.5]
    axis = alt.Axis(format="d", tickMinStep=1, grid=False)
    x = alt.X("x:Q", title="Day types", axis=axis, scale=alt.Scale(domain=ends, nice=False, zero=False))
    guide = charts.rule_at(selection.recommended.day_types).mark_rule(color=FAINT, strokeDash=[4, 3])
    plots = []
    for curve in _CURVES:
        rows = [
            {"x": each.day_types, "y": value, "series": f"{each.covariance} covariance"}
            for each in candidates
            if (value := getattr(each, curve.field)) is not None
        ]
        y = alt.Y("y:Q", title=curve.unit, axis=alt.Axis(format=curve.format, tickCount=4), scale=alt.Scale(zero=False))
        if rows:
            plots.append(
                charts.curves(rows, series, x, y, (330, 130), guide).properties(title=charts.heading(curve.title))
            )
    caption = "The dashed line is the recommended number. The vertical axes need not start at zero."
    return Figure(
        "curves", "Each measure, by number of day types", caption, alt.ConcatChart(concat=plots, columns=2, spacing=26)
    )


def _candidates(selection: Selection) -> Table:
    best = (selection.recommended.day_types, selection.recommended.covariance)
    rows = [
        (
            f"{each.day_types}{' (recommended)' if (each.day_types, each.covariance) == best else ''}",
            each.covariance,
            percent(each.explained_variance, 1),
            percent(each.held_out_explained_variance, 1),
            number(each.stability),
            number(each.bic, 0),
            number(each.davies_bouldin),
            percent(each.smallest_share, 1),
        )
        for each in selection.candidates
    ]
    header = ("Day types", "Covariance", "Explained", "Held out", "Stability", "BIC", "Davies-Bouldin", "Smallest type")
    caption = "Only the best covariance for each number is refitted, to measure stability and the fit to held-out days."
    return Table("Candidates", header, rows, text_columns=2, caption=caption)
