"""How concentrated routines are, and whether they last and are personal."""

from collections.abc import Iterator, Sequence

import altair as alt
import polars as pl

from dayloom.analysis.signatures.schema import KINDS, Regression, SignatureSummary
from dayloom.reports import charts
from dayloom.reports.charts import Mark
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.palette import ACCENT
from dayloom.reports.wording import counted, listed, number, p_value, percent, span

DISTANCE_COLUMNS = [f"{kind}_{side}" for kind in KINDS for side in ("self", "reference")]
_MOST_PERSONS = 400
_MOST_TRANSITION_TYPES = 50
_LEVEL = 0.05
_MEANINGS = {
    "ranked": "How concentrated (ranked)",
    "unranked": "Which types (unranked)",
    "transition": "What follows what (transition)",
}


def signature_report(summary: SignatureSummary, source: Source, persons: pl.DataFrame | None = None) -> Report:
    """`persons` has the `DISTANCE_COLUMNS` of some or all of the persons, for a reader who may see them."""
    own = [] if persons is None else [_own_distances(summary, persons)]
    sections = [
        Section("How concentrated routines are", [_ranks(summary)]),
        Section("Oneself against others", [_distances(summary), *own, _tests(summary)]),
        Section("From one day to the next", list(_transitions(summary))),
        Section("Whose routines change more", [_regression(each) for each in summary.regressions]),
        Section("With other numbers of day types", [_sensitivity(summary)] if summary.sensitivity else []),
    ]
    cautions = list(summary.notes)
    if summary.excluded_person_count:
        cautions.append(
            f"Left out for want of {2 * summary.window_days} usable days: "
            f"{counted(summary.excluded_person_count, 'person')}."
        )
    if summary.window_days < 2 * summary.day_type_count:
        cautions.append(
            f"A window of {summary.window_days} days holds few days for each of {summary.day_type_count} types, "
            "so distances are noisy and a real routine can go unseen."
        )
    return Report("Routine signatures", source, list(_findings(summary)), cautions, sections)


def _findings(summary: SignatureSummary) -> Iterator[str]:
    yield (
        f"Among {counted(summary.person_count, 'person')}, a person's two commonest day types hold "
        f"{percent(summary.top_two_share)} of their days on average, out of {summary.day_type_count} types."
    )
    mix, window = summary.persistence["unranked"], summary.window_days
    lasting = [kind for kind in KINDS if summary.persistence[kind].permutation_p < _LEVEL]
    verdict = (
        "People keep to a mix of day types of their own"
        if "unranked" in lasting
        else "No personal mix of day types was found to last"
    )
    yield (
        f"{verdict}. On a scale of 0 to 1, a person's first {window} days differ from their next {window} by "
        f"{number(mix.self_mean)}, and from "
        f"other people's by {number(mix.reference_mean)} (permutation p {_equals(mix.permutation_p)})."
    )
    if lasting and (others := [kind for kind in KINDS if kind not in lasting]):
        yield f"Of the three signatures, persistence shows in the {listed(lasting)}, but not in the {listed(others)}."
    yield (
        f"The mix of day types alone picks out {percent(mix.reidentification_rate, 1)} of persons "
        "from one window to the "
        f"next. Guessing would pick out {percent(summary.reidentification_chance, 1)}."
    )
    yield from _attribute_findings(summary.regressions)
    if tested := summary.changes.tested_count:
        yield (
            f"A change of routine was flagged for {summary.changes.changed_count:,} of the {counted(tested, 'person')} "
            "with enough days; false alarms alone would flag about "
            f"{number(tested * summary.settings.change_level, 1)}."
        )


def _equals(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p_value(p)}"


def _attribute_findings(regressions: Sequence[Regression]) -> Iterator[str]:
    tests = [
        (term.p, term, each.outcome)
        for each in regressions
        for term in each.coefficients
        if term.term != "intercept" and term.p is not None
    ]
    if not tests:
        return
    p, term, outcome = min(tests, key=lambda test: test[0])
    if p >= _LEVEL:
        yield "No attribute is clearly linked to how much a person's routine changes."
        return
    link = f"{term.term} goes with {'a steadier' if term.estimate < 0 else 'a less steady'} {outcome} signature"
    if p * len(tests) < _LEVEL:
        yield (
            f"The clearest link to an attribute: {link} (p {_equals(p)}), "
            f"even allowing for {counted(len(tests), 'test')}."
        )
    else:
        yield (
            f"No link to an attribute holds once {len(tests)} tests are allowed for. The nearest: "
            f"{link} (p {_equals(p)})."
        )


def _ranks(summary: SignatureSummary) -> Figure:
    rows = [
        {"x": rank, "y": share, "low": max(0, share - sd), "high": min(1, share + sd), "series": "mean"}
        for rank, (share, sd) in enumerate(zip(summary.rank_shares, summary.rank_shares_sd, strict=True), 1)
    ]
    ranks = alt.Scale(domain=[1, len(rows)], nice=False)
    axis = alt.Axis(format="d", tickMinStep=1, tickCount=min(len(rows), 10), grid=False)
    x = alt.X("x:Q", title="A person's day types, from commonest to rarest", scale=ranks, axis=axis)
    y = alt.Y("y:Q", title="Share of the person's days", axis=alt.Axis(format="%"))
    caption = "The line is the mean over persons, and the band is one standard deviation to each side."
    return Figure("ranks", "The rank curve", caption, charts.curves(rows, {"mean": ACCENT}, x, y))


def _distances(summary: SignatureSummary) -> Figure:
    marks = [
        Mark(label, mean, max(0, mean - sd), mean + sd, strong=label == "From oneself", panel=_MEANINGS[kind])
        for kind, each in summary.persistence.items()
        for label, mean, sd in (
            ("From oneself", each.self_mean, each.self_sd),
            ("From others", each.reference_mean, each.reference_sd),
        )
    ]
    caption = "Means, with one standard deviation between persons to each side. Zero would be identical routines."
    chart = charts.intervals(marks, f"{summary.settings.distance.title()} distance", ".1f")
    return Figure("distances", "How far people are from themselves, and from others", caption, chart)


def _own_distances(summary: SignatureSummary, persons: pl.DataFrame) -> Figure:
    shown = persons.sample(min(persons.height, _MOST_PERSONS), seed=0)
    plots = []
    for kind in KINDS:
        points = shown.select(x=pl.col(f"{kind}_reference").round(3), y=pl.col(f"{kind}_self").round(3))
        most = max(0.1, *points.max().row(0)) * 1.05
        scale = alt.Scale(domain=[0, most], nice=False)
        dots = alt.Chart(charts.values(points.to_dicts())).mark_circle(color=ACCENT, opacity=0.55, size=22)
        dots = dots.encode(
            alt.X("x:Q", title="From others", scale=scale), alt.Y("y:Q", title="From oneself", scale=scale)
        )
        plots.append(
            alt.LayerChart(
                layer=[charts.diagonal(most), dots], width=215, height=215, title=charts.heading(_MEANINGS[kind])
            )
        )
    caption = "Each dot is a person. Those below the dashed line resemble themselves more than they resemble others."
    if shown.height < summary.person_count:
        caption += f" {shown.height:,} of the {summary.person_count:,} are drawn."
    return Figure("persons", "The same distances, person by person", caption, alt.HConcatChart(hconcat=plots))


def _tests(summary: SignatureSummary) -> Table:
    rows = [
        (
            _MEANINGS[kind],
            number(each.self_mean, 3),
            number(each.reference_mean, 3),
            p_value(each.permutation_p),
            p_value(each.welch_p),
            percent(each.reidentification_rate, 1),
        )
        for kind, each in summary.persistence.items()
    ]
    header = ("Signature", "From oneself", "From others", "Permutation p", "Welch p", "Picked out")
    caption = "Trust the permutation test: Welch's takes two samples from the same persons as independent."
    return Table("Tests of persistence", header, rows, caption=caption)


def _transitions(summary: SignatureSummary) -> Iterator[Figure | str]:
    if len(summary.transitions) > _MOST_TRANSITION_TYPES:
        yield "There are too many day types to draw their transitions. The API gives the matrix."
    elif summary.transitions:
        caption = "For the persons compared. The model's report describes the types."
        yield Figure("transitions", "Which type follows which", caption, charts.transitions(summary.transitions))


def _regression(fit: Regression) -> Table:
    rows = [
        (each.term, number(each.estimate, 3), span(each.low, each.high, 3), p_value(each.p))
        for each in fit.coefficients
    ]
    if fit.method == "least-squares":
        method = f"Least squares; R² {number(fit.r_squared)}, adjusted {number(fit.adjusted_r_squared)}"
    else:
        marginal, conditional = number(fit.marginal_r_squared), number(fit.conditional_r_squared)
        method = f"Random intercepts; marginal R² {marginal}, conditional {conditional}"
    caption = (
        f"{method}; {counted(fit.observation_count, 'observation')}. A positive estimate means more change. "
        "The p values are not corrected for the number of terms."
    )
    return Table(
        f"Distance from oneself: {fit.outcome} signature",
        ("Term", "Estimate", "95% interval", "p"),
        rows,
        caption=caption,
    )


def _sensitivity(summary: SignatureSummary) -> Table:
    rows = [
        (
            str(each.day_type_count),
            percent(each.top_two_share),
            *(p_value(each.persistence[kind].permutation_p) for kind in KINDS),
        )
        for each in summary.sensitivity
    ]
    header = ("Day types", "Top two's share", *(f"Permutation p, {kind}" for kind in KINDS))
    return Table("The same analysis, refitted", header, rows)
