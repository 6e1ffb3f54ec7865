"""A survey once its missing days are filled in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dayloom.analysis.population.schema import Category, TimeUse, TimeUseFigures, TimeUseGroup
from dayloom.grid import Grid
from dayloom.reports import charts
from dayloom.reports.day_charts import Day, hours_away, profiles
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.wording import ABSENT, WITHHELD, counted, duration, in_order, number, percent, span

_MOST_GROUPS = 30
_WEIGHTS = {"person": "persons' survey weights", "day": "the survey's day weights", "none": "no weights"}
_WEEK = {"no": "Monday to Friday", "yes": "Saturday and Sunday"}


@dataclass(frozen=True)
class Completion:
    """What the disclosure rules let a reader know of an imputation. Time use is by slot."""

    grid: Grid
    imputer: str
    person_count: int
    observed_day_count: int
    imputed_day_count: int
    days_completed: Sequence[Category]
    completed: TimeUse
    observed: TimeUse | None
    imputed: TimeUse | None
    breakdowns: dict[str, TimeUse]

    def away(self, figures: TimeUseFigures | None) -> float | None:
        """Minutes a day away from home."""
        if figures is None or figures.minutes is None:
            return None
        return sum(figures.minutes) - figures.minutes[self.grid.activities.index(self.grid.home)]


def imputation_report(survey: Completion, source: Source) -> Report:
    sections = [
        Section("How much was reported", list(_completion(survey))),
        Section("Reported and completed time use", list(_time_use(survey))),
        *(_breakdown(survey, name, place) for place, name in enumerate(survey.breakdowns, 1)),
    ]
    return Report("Completed diaries", source, list(_findings(survey)), list(_cautions(survey)), sections)


def _everyone(answer: TimeUse | None) -> TimeUseGroup | None:
    return answer.groups[0] if answer and not answer.groups[0].withheld else None


def _findings(survey: Completion) -> Iterator[str]:
    total, grid = survey.observed_day_count + survey.imputed_day_count, survey.grid
    filled = f"The other {survey.imputed_day_count:,}, or {percent(survey.imputed_day_count / total)}, were imputed."
    yield (
        f"{counted(survey.person_count, 'person')} reported {survey.observed_day_count:,} of {counted(total, 'day')}. "
        f"{filled if survey.imputed_day_count else 'Nothing needed to be imputed.'}"
    )
    everyone = _everyone(survey.completed)
    if everyone is None or (away := survey.away(everyone)) is None:
        yield "Time use is withheld, since it would rest on too few persons or households."
        return
    yield (
        f"On the average day, people spend {duration(away)} away from home between {grid.clock(0)} and "
        f"{grid.clock(grid.slots)}."
    )
    if survey.imputed_day_count and (reported := survey.away(_everyone(survey.observed))) is not None:
        gap = round(away) - round(reported)
        effect = f"{duration(abs(gap))} {'less' if gap > 0 else 'more'}" if gap else "the same to the minute"
        yield f"The reported days alone give {duration(reported)}, which is {effect}."
    if survey.imputed_day_count and (bound := survey.away(everyone.if_absent_at_home)) is not None:
        yield (
            "This survey seems to record no days without trips, so a missing day may be one spent at home. If all of "
            f"them were, time away would be {duration(bound)}. Expect the truth between that and {duration(away)}."
        )


def _cautions(survey: Completion) -> Iterator[str]:
    weights = _WEIGHTS[survey.completed.weight]
    if survey.observed and survey.observed.weight != survey.completed.weight:
        yield (
            f"Completed figures use {weights} and reported ones use {_WEIGHTS[survey.observed.weight]}, "
            "so part of any gap between them comes from the weights."
        )
    else:
        yield f"Time use is computed with {weights}."
    if survey.imputed_day_count:
        yield (
            f"Imputed days are the {survey.imputer} imputer's predictions, not observations. They assume that a day's "
            "being missing says nothing more about what happened on it."
        )
    if any(group.withheld for answer in survey.breakdowns.values() for group in answer.groups):
        yield "A group is withheld if it is small, or if it would let a small one be worked out by subtraction."


def _completion(survey: Completion) -> Iterator[Figure]:
    rows = [
        (
            each.category,
            each.share or 0,
            WITHHELD if each.withheld else f"{percent(each.share)} ({each.person_count:,})",
        )
        for each in survey.days_completed
    ]
    if not all(each.withheld for each in survey.days_completed):
        chart = charts.bars(rows, "Share of persons", "%")
        yield Figure("completion", "Days reported by each person", "The number of persons is in brackets.", chart)


def _time_use(survey: Completion) -> Iterator[Figure | Table]:
    if (everyone := _everyone(survey.completed)) is None:
        return
    sides = {"Reported": _everyone(survey.observed), "Imputed": _everyone(survey.imputed), "Completed": everyone}
    shown: dict[str, TimeUseFigures] = {name: side for name, side in sides.items() if side}
    if survey.imputed_day_count and everyone.if_absent_at_home:
        shown["If missing days were at home"] = everyone.if_absent_at_home
    days = [
        Day(name, f"{duration(survey.away(side) or 0)} away from home", side.shares or [])
        for name, side in shown.items()
    ]
    caption = (
        "Completed days are the reported and the imputed ones together. The two can rightly differ, since missing days "
        "fall on other people and other days of the week."
    )
    yield Figure(
        "time-use", "What people do through the day", caption, profiles(days, survey.grid, 2 if len(days) == 4 else 3)
    )

    def minutes(side: TimeUseFigures | None, at: int) -> float | None:
        return side.minutes[at] if side and side.minutes else None

    rows = [
        (
            activity,
            *(number(minutes(side, at), 0) for side in shown.values()),
            span(minutes(everyone.low, at), minutes(everyone.high, at), 0),
            percent(everyone.participation[at] if everyone.participation else None),
        )
        for at, activity in enumerate(survey.grid.names)
    ]
    header = ("Activity", *shown, "Completed, 95% interval", "Completed days with any")
    caption = "Intervals come from resampling households, and allow for the uncertainty of imputed days."
    yield Table("Minutes a day", header, rows, caption=caption)


def _breakdown(survey: Completion, name: str, place: int) -> Section:
    def label(group: TimeUseGroup) -> str:
        return _WEEK.get(group.group, group.group) if name == "weekend" else group.group

    groups = in_order(survey.breakdowns[name].groups)
    shown = [(label(group), group.minutes) for group in groups if group.minutes]
    parts: list[Figure | Table] = []
    if shown:
        caption = "Reported and imputed days together. Differences between groups are not tested here."
        if len(shown) > _MOST_GROUPS:
            caption += f" These are the first {_MOST_GROUPS} of {len(shown)} groups."
        chart = hours_away(shown[:_MOST_GROUPS], survey.grid)
        parts.append(
            Figure(
                f"groups-{place}",
                f"Time away from home, by {'part of the week' if name == 'weekend' else name}",
                caption,
                chart,
            )
        )
    bounded = survey.imputed_day_count and any(group.if_absent_at_home for group in groups)
    header = ["Group", "Persons", "Effective sample", "Reported days", "Imputed days", "Time away"]
    rows = []
    for group in groups:
        counts = (group.person_count, group.effective_sample_size, group.observed_day_count, group.imputed_day_count)
        times = [survey.away(group), *([survey.away(group.if_absent_at_home)] if bounded else [])]
        cells = [*(number(count, 0) for count in counts), *(ABSENT if t is None else duration(t) for t in times)]
        rows.append([label(group), *([WITHHELD, *cells[1:]] if group.withheld else cells)])
    parts.append(Table("Who is in each group", header + (["If missing days were at home"] if bounded else []), rows))
    return Section("Weekdays and weekends" if name == "weekend" else f"By {name}", parts)
