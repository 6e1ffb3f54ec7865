"""What changed between two waves, or between two parts of one."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dayloom.analysis.population.schema import Change, Comparison, Interval
from dayloom.grid import ACTIVITY_NAMES
from dayloom.reports import charts
from dayloom.reports.changes import Changes, amount, level, unit_of
from dayloom.reports.charts import Cell, Mark
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.wording import WITHHELD, in_order, listed, number, p_value, span

_MOST_GROUPS = 36
_MOST_TIMES = 48
_PANELS = 5


class _Measure(NamedTuple):
    slug: str
    title: str
    axis: str


_MEASURES = {
    "family": _Measure("families", "Activity families", "Change, in points"),
    "minutes": _Measure("minutes", "Time in each activity", "Change, in minutes"),
    "day_type": _Measure("day-types", "Day types", "Change, in points"),
}


def comparison_report(
    comparison: Comparison, source: Source, sides: tuple[str, str], day_types: Mapping[str, str]
) -> Report:
    """`sides` names the first and the second. Day types that have no description in `day_types` are left out."""
    changes = Changes(comparison, day_types)
    findings = [f"This compares {sides[0]} (first) with {sides[1]} (second).", *changes.findings()]
    sections = [
        Section("Group by group", list(_by_group(changes))),
        Section("Everyone together", [*_overall(changes), *_when(comparison)]),
        Section("Who was surveyed, or how they behave?", list(_split(changes))),
        Section("The figures", [*_found(changes), _sizes(comparison)]),
    ]
    return Report("What changed", source, findings, list(_cautions(comparison)), sections)


def _cautions(comparison: Comparison) -> Iterator[str]:
    yield (
        "Every change is the second minus the first. Measures overlap, "
        "so one shift in behaviour counts as several changes."
    )
    if comparison.activities and comparison.source != "observed":
        yield "Imputed days are included, and the intervals allow for their uncertainty."
    if comparison.first_weight != comparison.second_weight:
        yield (
            f"The sides are weighted differently ({comparison.first_weight} and {comparison.second_weight}), "
            "which can itself look like change."
        )
    if withheld := sum(group.withheld for group in comparison.groups):
        yield f"Withheld to protect small groups, and not tested: {withheld} of the {len(comparison.groups)} groups."


def _legend(comparison: Comparison) -> str:
    return (
        f"Lines are {comparison.confidence * 100:g}% intervals. Solid dots are findings. A hollow one is not, "
        "even if its line misses zero, since among many tests some will by chance."
    )


def _mark(label: str, change: Change, part: Interval | None = None, panel: str = "") -> Mark:
    part, (scale, _, _) = part or change.change, unit_of(change)
    low, high = (None if end is None else end * scale for end in (part.low, part.high))
    return Mark(label, part.value * scale, low, high, change.finding, panel)


def _label(changes: Changes, change: Change) -> str:
    return f"{change.name} · {changes.day_types[change.name]}" if change.measure == "day_type" else change.name


def _overall(changes: Changes) -> Iterator[Figure]:
    for measure, about in _MEASURES.items():
        if marks := [_mark(_label(changes, each), each) for each in changes.of(changes.comparison.overall, measure)]:
            chart = charts.intervals(marks, about.axis, "~r")
            yield Figure(about.slug, f"{about.title}: the overall change", _legend(changes.comparison), chart)


def _by_group(changes: Changes) -> Iterator[Figure]:
    groups = [group for group in in_order(changes.comparison.groups) if not group.withheld]
    kept = {group.group for group in sorted(groups, key=lambda group: -len(changes.found(group)))[:_MOST_GROUPS]}
    for measure, about in _MEASURES.items():
        pairs = [(group, each) for group in groups if group.group in kept for each in changes.of(group, measure)]
        if not pairs:
            continue
        # Findings decide which to draw, and then the size of the changes.
        found = Counter(each.name for _, each in pairs if each.finding)
        moved = dict.fromkeys((each.name for _, each in pairs), 0.0)
        for _, each in pairs:
            moved[each.name] += abs(each.change.value)
        names = sorted(moved, key=lambda name: (-found[name], -moved[name]))[:_PANELS]
        prefix = "type " if measure == "day_type" else ""
        marks = [_mark(group.group, each, panel=prefix + each.name) for group, each in pairs if each.name in names]
        caption = _legend(changes.comparison)
        if len(names) < len(moved):
            caption += f" Of {len(moved)}, these are the {len(names)} with the most findings or the largest changes."
        if len(kept) < len(groups):
            caption += f" Of {len(groups)} groups, the {len(kept)} with the most findings are drawn."
        title = f"{about.title}: the change by {' and '.join(groups[0].values)}"
        yield Figure(f"{about.slug}-by-group", title, caption, charts.intervals(marks, about.axis, "~r"))


def _when(comparison: Comparison) -> Iterator[Figure]:
    if not (comparison.activities and (shares := comparison.overall.share_changes)):
        return
    every = -(-len(shares) // _MOST_TIMES)
    cells = [
        Cell(ACTIVITY_NAMES.get(letter, letter), time.removesuffix(":00"), 100 * row[at].value)
        for at, letter in enumerate(comparison.activities)
        for time, row in zip(comparison.times[::every], shares[::every], strict=True)
    ]
    chart = charts.heatmap(
        cells, (None, "Time of day", "Change in share, in points"), digits=1, diverging=True, least_extent=5, width=720
    )
    caption = "Orange is more of an activity in the second, and blue is less. These cells are not tested."
    yield Figure("when", "When in the day time use differs", caption, chart)


def _split(changes: Changes) -> Iterator[Figure]:
    comparison = changes.comparison
    shown = changes.of(comparison.overall, "family" if comparison.activities else "day_type")
    if not (comparison.adjusted_for and shown):
        return
    marks = [
        _mark(each.name if comparison.activities else f"type {each.name}", each, part, panel)._replace(strong=False)
        for each in shown
        for panel, part in (("Who was surveyed", each.who_was_surveyed), ("How they behave", each.how_they_behave))
    ]
    caption = (
        f"The first part is what the sides' different mix of {listed(comparison.adjusted_for, 12)} predicts. "
        "The second is the rest. The split describes, and does not show cause."
    )
    yield Figure(
        "split", "The overall change in two parts", caption, charts.intervals(marks, "Change, in points", "~r")
    )


def _found(changes: Changes) -> Iterator[Table]:
    rows = [
        (
            group.group,
            changes.subject(each).removeprefix("the "),
            level(each, each.first),
            level(each, each.second),
            amount(each, each.change.value),
            span(each.change.low, each.change.high, unit_of(each)[1], unit_of(each)[0]),
            p_value(each.q_value),
        )
        for group in (changes.comparison.overall, *changes.comparison.groups)
        for each in changes.found(group)
    ]
    if rows:
        header = ("Group", "Measure", "First", "Second", "Change", "Interval", "q")
        yield Table("Findings", header, rows, text_columns=2, caption="q is the p value, adjusted for all the tests.")


def _sizes(comparison: Comparison) -> Table:
    rows = [
        [group.group, WITHHELD, "", "", ""]
        if group.withheld
        else [
            group.group,
            *(number(side.person_count, 0) for side in (group.first, group.second)),
            *(number(side.effective_sample_size, 0) for side in (group.first, group.second)),
        ]
        for group in (comparison.overall, *in_order(comparison.groups))
    ]
    header = ("Group", "Persons, first", "Persons, second", "Effective sample, first", "Effective sample, second")
    return Table("Who was compared", header, rows)
