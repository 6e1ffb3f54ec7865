"""How well the imputers predict days that they never saw."""

from collections.abc import Iterator

import altair as alt

from dayloom.diaries.evaluation.schema import Evaluation, MethodScore, Task
from dayloom.grid import ACTIVITY_NAMES
from dayloom.reports import charts
from dayloom.reports.charts import Cell, Mark
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.palette import ACCENT, CONTRAST
from dayloom.reports.paper_tables import METHODS, paper_section
from dayloom.reports.wording import counted, number, percent, span

_IMPUTERS = ("contextual", "lagrangian")
_GIVEN = {"all_other_days": "all other days", "first_day": "the first day alone", "day_7": "days 1 to 6"}


def evaluation_report(evaluation: Evaluation, source: Source) -> Report:
    cautions = [
        *(["The survey was too large to use whole, so its households were sampled."] if evaluation.sampled else []),
        *evaluation.warnings,
    ]
    findings = [
        f"{counted(evaluation.day_count, 'reported day')} from {counted(evaluation.household_count, 'household')} were "
        f"dealt into {evaluation.settings.folds} folds, "
        "so each prediction comes from a model that never saw that household."
    ]
    sections = []
    if evaluation.tasks:
        task = evaluation.tasks[0]
        findings += _findings(task, evaluation.settings.imputer)
        sections = [
            Section("Against simple guesses", [*_skill(evaluation), _scores(task)]),
            Section("Can the probabilities be trusted?", [_calibration(task)]),
            Section("Time use, hour by hour", [*_hourly(evaluation, task), *_draws(evaluation, task)]),
        ]
    return Report("How good are the imputed days?", source, findings, cautions, [*sections, paper_section(evaluation)])


def _given(task: Task) -> str:
    return _GIVEN.get(task.name) or counted(task.days_reported or 0, "other day")


def _score(task: Task, method: str) -> MethodScore:
    return next(score for score in task.scores if score.method == method)


def _findings(task: Task, imputer: str) -> Iterator[str]:
    own = _score(task, imputer)
    opening = f"Given {_given(task)}, the {imputer} imputer"
    if skill := own.skill:
        interval = f"95% interval {span(skill.low, skill.high, 0, 100)}%"
        if skill.low > 0:
            yield f"{opening} has {percent(skill.value)} less error than the mean day for that weekday ({interval})."
        elif skill.high < 0:
            interval = f"95% interval {span(-skill.high, -skill.low, 0, 100)}%"
            yield f"{opening} has {percent(-skill.value)} more error than the mean day for that weekday ({interval})."
        else:
            yield (
                f"{opening} is not clearly better than the mean day for that weekday (skill "
                f"{percent(skill.value)}, {interval})."
            )
    rival = min((score for score in task.scores if score is not own), key=lambda score: score.brier.value)
    standing = "The next best method is" if own.brier.value < rival.brier.value else "It is matched or beaten by"
    yield (
        f"It names the right activity in {percent(own.slot_accuracy.value)} of time slots. {standing} "
        f"“{METHODS[rival.method]}”, with a Brier score of {number(rival.brier.value, 3)} against "
        f"{number(own.brier.value, 3)}."
    )
    yield (
        f"Over all these days together, its share of people in each activity at each time is off by "
        f"{number(own.time_use_error, 1)} points on average, and by {number(own.worst_time_use_error, 1)} at worst."
    )


def _skill(evaluation: Evaluation) -> Iterator[Figure]:
    marks = [
        Mark(
            f"Given {_given(task)}",
            s.value,
            s.low,
            s.high,
            strong=score.method in _IMPUTERS,
            panel=METHODS[score.method],
        )
        for task in evaluation.tasks
        for score in task.scores
        if (s := score.skill) and score.method != "weekday_mean"
    ]
    caption = (
        "Skill is the share of error (Brier score) that a method saves over the mean day for that weekday. "
        "Left of zero is worse than that guess. Lines are 95% intervals."
    )
    if marks:
        yield Figure(
            "skill", "Skill of the imputers and of two baselines", caption, charts.intervals(marks, "Skill", "%")
        )


def _scores(task: Task) -> Table:
    rows = [
        (
            METHODS[score.method],
            number(score.brier.value, 3),
            span(score.brier.low, score.brier.high, 3),
            percent(score.slot_accuracy.value, 1),
            percent(score.day_type_accuracy.value, 1),
            number(score.membership_rmse.value, 3),
            percent(score.calibration_error, 1),
            number(score.time_use_error),
        )
        for score in task.scores
    ]
    header = (
        "Method",
        "Brier",
        "95% interval",
        "Right slots",
        "Right day types",
        "RMSE",
        "Calibration error",
        "Time-use error",
    )
    caption = (
        f"On {counted(task.day_count, 'day')} of {counted(task.person_count, 'person')}. RMSE is of memberships, "
        "and time-use error is in points."
    )
    return Table(f"Scores given {_given(task)}", header, rows, caption=caption)


def _calibration(task: Task) -> Figure:
    series = dict(zip((METHODS[name] for name in _IMPUTERS), (ACCENT, CONTRAST), strict=True))
    rows = [
        {"x": each.predicted, "y": each.observed.value, "low": each.observed.low, "high": each.observed.high}
        | {"series": METHODS[name]}
        for name in _IMPUTERS
        for each in _score(task, name).calibration
    ]
    x = alt.X("x:Q", title="Predicted chance of an activity", axis=alt.Axis(format="%"))
    y = alt.Y("y:Q", title="How often it happened", axis=alt.Axis(format="%"))
    caption = (
        f"Given {_given(task)}. On the dashed line, what is given a 30% chance happens 30% of the time. "
        "Bands are 95% intervals."
    )
    return Figure(
        "calibration", "Calibration", caption, charts.curves(rows, series, x, y, (400, 340), charts.diagonal(1))
    )


def _names(evaluation: Evaluation) -> list[str]:
    return [ACTIVITY_NAMES.get(letter, letter) for letter in evaluation.activities]


def _hourly(evaluation: Evaluation, task: Task) -> Iterator[Figure]:
    if (use := task.time_use) is None:
        return
    imputer = evaluation.settings.imputer
    cells = [
        Cell(name, hour.removesuffix(":00"), 100 * (predicted[at] - real[at]))
        for at, name in enumerate(_names(evaluation))
        for hour, predicted, real in zip(use.hours, use.predicted[imputer], use.observed, strict=True)
    ]
    titles = (None, "Hour beginning", "Predicted minus real, in points")
    chart = charts.heatmap(cells, titles, digits=1, diverging=True, least_extent=5, width=720)
    caption = f"The {imputer} imputer, given {_given(task)}. Orange is too much of an activity, and blue too little."
    yield Figure("hourly-error", "Error in the share of people at each activity", caption, chart)


def _draws(evaluation: Evaluation, task: Task) -> Iterator[Table]:
    if draws := task.draws:
        shares = zip(_names(evaluation), draws.real_participation, draws.drawn_participation, strict=True)
        rows = [("Changes of activity in a day", number(draws.real_changes), number(draws.drawn_changes))]
        rows += [(f"Days with any {name}", percent(real, 1), percent(drawn, 1)) for name, real, drawn in shares]
        yield Table("Do drawn days look like real ones?", ("Measure", "Real", "Drawn"), rows)
