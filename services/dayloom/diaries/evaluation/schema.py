"""What users ask of an evaluation, and what they read in it."""

from typing import Literal

from pydantic import Field

from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.schema import Document

FEWEST_PERSONS = 10
"""Figures on fewer would be noise, and would come close to showing those persons' days."""

Method = Literal["contextual", "lagrangian", "weekday_mean", "own_mean", "yesterday"]
PaperMethod = Literal["contextual", "lagrangian", "paper_layer", "constant", "random_forest", "neural_network"]
TaskName = Literal["all_other_days", "first_day", "day_7", "some_days"]


class EvaluateOptions(DiaryFitOptions):
    """The fit's options apply in every fold. `seed` also deals the folds, and `imputer` is the one that draws."""

    folds: int = Field(5, ge=2, le=10)
    non_consecutive: bool = False
    """Whether the paper's tables take every set of earlier days as input, and not only runs."""
    classifiers: Literal["longest", "all", "none"] = "longest"
    """Which inputs the random forest and the neural network are fitted for: "longest" is all the earlier days."""
    max_days: int = Field(20_000, ge=100, le=200_000)
    """A survey with more observed days is evaluated on a random sample of households."""


class Estimate(Document):
    """With a 95% interval from resampling the held-out households."""

    value: float
    low: float
    high: float


class CalibrationBin(Document):
    """The cells (day, slot, activity) whose predicted probability fell in one tenth of the range."""

    cell_count: int
    predicted: float
    observed: Estimate


class MethodScore(Document):
    method: Method
    brier: Estimate
    """Squared error summed over activities, averaged over slots and days."""
    skill: Estimate | None
    """1 - Brier / the weekday mean's Brier. None if that is 0."""
    slot_accuracy: Estimate
    """How often the likeliest activity is the real one."""
    membership_rmse: Estimate
    day_type_accuracy: Estimate
    calibration_error: float
    """The share of predicted probability that would have to move for every bin to match."""
    calibration: list[CalibrationBin]
    time_use_error: float
    """The mean gap between predicted and real shares, in points, over slots and activities."""
    worst_time_use_error: float
    time_use_error_within: dict[str, float]
    """The same mean within the groups of each attribute, weighted by their days."""


class HourlyTimeUse(Document):
    """Shares of shape (hours, activities)."""

    hours: list[str]
    observed: list[list[float]]
    predicted: dict[Method, list[list[float]]]


class DrawRealism(Document):
    """Drawn days beside the real days that they stand for."""

    real_changes: float
    """Changes of activity in a day."""
    drawn_changes: float
    real_participation: list[float]
    """For each activity, the share of days that hold it."""
    drawn_participation: list[float]


class Task(Document):
    name: TaskName
    """What a day is predicted from: all of the person's other days, their first alone, days 1 to 6, or some days."""
    days_reported: int | None
    """For some_days, how many of the person's other days were kept, at random."""
    day_count: int
    person_count: int
    scores: list[MethodScore]
    time_use: HourlyTimeUse | None
    draws: DrawRealism | None
    """This and `time_use` are None for some_days."""


class PaperScore(Document):
    method: PaperMethod
    rmse: Estimate
    """Of memberships; for a classifier, of its probabilities."""
    accuracy: Estimate
    """Of the likeliest day type."""


class PaperCell(Document):
    """One cell of the paper's tables, on the persons who reported all of these days."""

    input_days: list[int]
    target_day: int
    person_count: int
    scores: list[PaperScore]


class Evaluation(Document):
    settings: EvaluateOptions
    activities: str
    day_count: int
    person_count: int
    household_count: int
    """A person with no household counts as one."""
    sampled: bool
    tasks: list[Task]
    paper_tables: list[PaperCell]
    """Like `tasks`, only those with at least ten held-out persons."""
    warnings: list[str]
