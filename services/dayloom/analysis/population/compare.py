"""What changed between two waves, or between two parts of one."""

import numpy as np
from scipy.stats import false_discovery_control

from dayloom.analysis.population.attributes import FEW_VALUES, Attribute
from dayloom.analysis.population.contrast import Contrast
from dayloom.analysis.population.dimensions import Condition, banded_attribute, parse_bands, usable_attributes
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import (
    Change,
    ComparedGroup,
    CompareOptions,
    Comparison,
    Disclosure,
)
from dayloom.analysis.population.selection import Group, Selection
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, silent

MAX_DEFAULT_ATTRIBUTES = 12


def compare(
    first: Population, second: Population, options: CompareOptions, rules: Disclosure, progress: Progress = silent
) -> Comparison:
    """Both populations must come from one model. They may be the same one, or share households."""
    _check_comparable(first, second, options.by)
    sides = [
        Selection(first, options, options.first_filter, rules),
        Selection(second, options, options.second_filter, rules),
    ]
    adjusted = _attributes_to_adjust_for(first, second, options, rules)
    contrast = Contrast(first, options, list(adjusted.values()), rules)
    listed = [{tuple(group.values.values()): group for group in side.groups() if group.values} for side in sides]
    pairs: list[list[Group | None]] = [[side.whole for side in sides]]
    pairs += [[each.get(key) for each in listed] for key in listed[0] | listed[1]]
    groups = []
    for done, pair in enumerate(pairs):
        progress("comparing", done / len(pairs))
        name = next(group.name for group in pair if group)
        samples = [sample for side, group in zip(sides, pair, strict=True) if group and (sample := side.sample(group))]
        groups.append(contrast.between(samples, name) if len(samples) == 2 else ComparedGroup(**name, withheld=True))

    tested = _mark_findings(groups, options.false_discovery_rate)
    return Comparison(
        activities=first.grid.activities if first.grid else None,
        times=contrast.times.labels if contrast.times else [],
        source=options.source,
        first_weight=first.weight_kind(options.source),
        second_weight=second.weight_kind(options.source),
        adjusted_for=list(adjusted),
        confidence=options.confidence,
        false_discovery_rate=options.false_discovery_rate,
        test_count=len(tested),
        finding_count=sum(change.finding for change in tested),
        overall=groups[0],
        groups=groups[1:],
    )


def _mark_findings(groups: list[ComparedGroup], rate: float) -> list[Change]:
    """A change must pass Benjamini-Hochberg among all the tests, and its group must have changed at all.

    Without the second rule, one group's many true findings would lower the bar for every other group. A group's
    evidence is Simes's combination of its tests, with Holm's correction for the number of groups.
    """
    tests = [[change for change in group.changes or [] if change.p_value is not None] for group in groups]
    tests = [changes for changes in tests if changes]
    if not tests:
        return []
    p_values = [np.array([change.p_value for change in changes]) for changes in tests]
    simes = np.array([false_discovery_control(each).min() for each in p_values])
    order = simes.argsort()
    holm = np.empty(len(tests))
    holm[order] = np.maximum.accumulate(simes[order] * np.arange(len(tests), 0, -1)).clip(max=1)
    q_values = np.maximum(false_discovery_control(np.hstack(p_values)), holm.repeat(list(map(len, tests))))
    tested = [change for changes in tests for change in changes]
    for change, q_value in zip(tested, q_values.tolist(), strict=True):
        change.q_value, change.finding = q_value, q_value <= rate
    return tested


def _check_comparable(first: Population, second: Population, by: list[str]) -> None:
    if first.grid != second.grid:
        one, other = (population.grid or "sensor days" for population in (first, second))
        raise InvalidInputError(f"The two sides are on different grids: {one}, and {other}. Put both on one grid.")
    if first.day_types != second.day_types:
        raise InvalidInputError("The two sides have different day types. Fit one model and use it for both.")
    if name := next((name for name in by if (name in first.attributes) != (name in second.attributes)), None):
        lacking = "second" if name in first.attributes else "first"
        raise InvalidInputError(f"The {lacking} dataset has no attribute {name!r}. Compare by one that both have.")


def _attributes_to_adjust_for(
    first: Population, second: Population, options: CompareOptions, rules: Disclosure
) -> dict[str, list[Attribute]]:
    bands = parse_bands(options.bands)

    def pair(name: str) -> list[Attribute]:
        return [banded_attribute(population, name, bands.get(name, []), rules) for population in (first, second)]

    if options.adjust_for is None:
        # What defines the two sides is the thing compared, and no accident of sampling.
        defining = {Condition.parse(text).name for text in set(options.first_filter) ^ set(options.second_filter)}
        shared = [name for name in usable_attributes(first, rules) if name in second.attributes.keys() - defining]
        pairs = [(name, pair(name)) for name in shared]
        return dict([each for each in pairs if all(side.has_few_values for side in each[1])][:MAX_DEFAULT_ATTRIBUTES])
    chosen = {name: pair(name) for name in options.adjust_for}
    for name, sides in chosen.items():
        if not all(side.has_few_values for side in sides):
            raise InvalidInputError(f"{name} has more than {FEW_VALUES} values. Give it bands, or leave it out.")
    return chosen
