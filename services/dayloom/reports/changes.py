"""A comparison's changes in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dayloom.analysis.population.schema import Change, ComparedGroup, Comparison
from dayloom.reports.wording import counted, listed, number, percent, span, uncapitalised

_HEADLINE_ORDER = ("family", "minutes", "day_type", "participation", "changes_per_day", "variety")


@dataclass(frozen=True)
class Changes:
    comparison: Comparison
    day_types: Mapping[str, str]
    """The description of each day type that may be shown."""

    def of(self, group: ComparedGroup, measure: str | None = None) -> list[Change]:
        shown = [each for each in group.changes or () if each.measure != "day_type" or each.name in self.day_types]
        return [each for each in shown if measure in (None, each.measure)]

    def found(self, group: ComparedGroup) -> list[Change]:
        """The plainest measures first, and within each the largest change."""
        found = [each for each in self.of(group) if each.finding]
        return sorted(found, key=lambda each: (_HEADLINE_ORDER.index(each.measure), -abs(each.change.value)))

    def subject(self, change: Change) -> str:
        return {
            "family": f"the share of {change.name} days",
            "minutes": f"time on {change.name}".replace("on home", "at home"),
            "day_type": f"the share of type {change.name} ({uncapitalised(self.day_types.get(change.name, ''))})",
            "participation": f"the share of days with any {change.name}",
            "changes_per_day": "the number of changes of activity in a day",
            "variety": "the variety of days",
        }[change.measure]

    def sentence(self, change: Change) -> str:
        scale, digits, unit = unit_of(change)
        interval = span(change.change.low, change.change.high, digits, scale)
        return (
            f"{self.subject(change)} went from {level(change, change.first)} to {level(change, change.second)} "
            f"({amount(change, change.change.value)}; {self.comparison.confidence * 100:g}% interval {interval}{unit})"
        )

    def findings(self) -> Iterator[str]:
        comparison = self.comparison
        if not comparison.test_count:
            yield "Nothing could be tested: the groups are too small to show, or their days do not vary."
            return
        rate = f"{comparison.false_discovery_rate * 100:g}%"
        tests = f"{counted(comparison.test_count, 'test')} at a false discovery rate of {rate}"
        if not comparison.finding_count:
            yield f"No change was found in {tests}."
            yield (
                "That does not show that nothing changed. The intervals below say how large a change "
                "could have gone unseen."
            )
            return
        yield f"{counted(comparison.finding_count, 'change')} stood out in {tests}."
        if overall := self.found(comparison.overall):
            yield f"Overall, {self.sentence(overall[0])}.{self._split(overall[0])}"
        elif not comparison.overall.withheld and not any(each.finding for each in comparison.overall.changes or ()):
            yield "No change was found for everyone taken together."
        yield from self._group_findings()

    def _group_findings(self) -> Iterator[str]:
        groups = [group for group in self.comparison.groups if not group.withheld]
        changed = [group for group in groups if any(each.finding for each in group.changes or ())]
        if not groups:
            return
        by = " and ".join(groups[0].values)
        if not changed:
            yield f"No change was found within any one group by {by}."
            return
        rest = f", and in none of the other {len(groups) - len(changed)} tested" if len(changed) < len(groups) else ""
        yield f"By {by}, changes were found in {listed([group.group for group in changed], 5)}{rest}."
        clearest = sorted(changed, key=lambda group: -len(self.found(group)))[0]
        for change in self.found(clearest)[:1]:
            yield f"In {clearest.group}, {self.sentence(change)}.{self._split(change)}"

    def _split(self, change: Change) -> str:
        if not self.comparison.adjusted_for:
            return ""
        who, how = (amount(change, part.value) for part in (change.who_was_surveyed, change.how_they_behave))
        return f" Of that, {who} comes from who was surveyed and {how} from how they behave."


def unit_of(change: Change) -> tuple[int, int, str]:
    """The scale, digits and unit in which a change is written."""
    others = {"minutes": (1, 0, " min"), "changes_per_day": (1, 2, ""), "variety": (1, 3, "")}
    return others.get(change.measure, (100, 1, " points"))


def level(change: Change, value: float) -> str:
    scale, digits, unit = unit_of(change)
    return percent(value, digits) if scale == 100 else f"{number(value, digits)}{unit}"


def amount(change: Change, value: float) -> str:
    scale, digits, unit = unit_of(change)
    return f"{number(value * scale, digits, signed=True)}{unit}"
