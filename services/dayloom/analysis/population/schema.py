"""Questions about a population, and their answers."""

from typing import Literal

from pydantic import Field

from dayloom.schema import ColumnName, Document, Options

Source = Literal["all", "observed", "imputed"]
Weight = Literal["person", "day", "none"]
Resolution = Literal["slot", "hour"]
Measure = Literal["day_type", "family", "minutes", "participation", "changes_per_day", "variety"]

FAMILIES = ("home", "work/education", "maintenance/shopping", "leisure", "mixed")


class Disclosure(Options):
    """What an answer may reveal. An admin sets this; it is never part of a query."""

    min_persons: int = Field(10, ge=1, le=1000)
    min_households: int = Field(5, ge=1, le=1000)
    published: list[ColumnName] | None = None
    """The attributes that may be used. None allows them all."""


class Grouping(Options):
    by: list[ColumnName] = Field([], max_length=3)
    """Attributes, or weekday, weekend, day_type or family."""
    bands: list[str] = Field([], max_length=20)
    """Where to cut a numeric attribute, as in age:18,35,65. Each edge begins a band."""
    source: Source = "all"


class Query(Grouping):
    filter: list[str] = Field([], max_length=20)
    """Conditions that must all hold, as in income:100-200k|200k+, weekend:no, age>=18 or age<65."""
    intervals: bool = False
    """Whether to give confidence intervals, which takes longer."""
    confidence: float = Field(0.95, ge=0.5, le=0.999)


class TimeUseQuery(Query):
    resolution: Resolution = "slot"


class FamiliesQuery(Query):
    pass


class SummaryQuery(Options):
    bands: list[str] = Field([], max_length=20)
    """Where to cut numeric attributes, as in age:18,35,65."""


class CompareOptions(Grouping):
    by: list[ColumnName] = Field([], max_length=2)
    """One or two attributes. The overall change is always given too."""
    first_filter: list[str] = Field([], max_length=20)
    second_filter: list[str] = Field([], max_length=20)
    adjust_for: list[ColumnName] | None = Field(None, max_length=12)
    """The attributes that say who was surveyed. By default, those that both sides have, with up to 20 values."""
    confidence: float = Field(0.95, ge=0.5, le=0.999)
    false_discovery_rate: float = Field(0.05, gt=0, le=0.5)
    resolution: Resolution = "hour"


class Named(Document):
    group: str
    """The value of `by`: "all" without one, and joined by " / " for several."""
    values: dict[str, str]
    withheld: bool
    """Too few people, or hidden so that they cannot be had by subtraction. Every figure is then null."""


class Counts(Document):
    person_count: int | None = None
    """Unweighted, including persons whose weight is zero."""
    household_count: int | None = None
    observed_day_count: int | None = None
    imputed_day_count: int | None = None
    effective_sample_size: float | None = None
    """Kish's, in persons."""


class Interval(Document):
    value: float
    low: float | None = None
    high: float | None = None


class TimeUseFigures(Document):
    shares: list[list[float]] | None = None
    """Times by activities. Each row sums to 1."""
    minutes: list[float] | None = None
    """Minutes a day in each activity, within the grid's hours."""
    participation: list[float] | None = None
    """The share of days with each activity."""
    changes: list[float] | None = None
    """Changes of activity per day, at each time."""
    changes_per_day: float | None = None


class TimeUseGroup(TimeUseFigures, Counts, Named):
    low: TimeUseFigures | None = None
    high: TimeUseFigures | None = None
    if_absent_at_home: TimeUseFigures | None = None
    """The bound with every imputed day spent at home, for a survey that may not record such days."""


class TimeUse(Document):
    activities: str
    times: list[str]
    """When each slot or hour begins."""
    source: Source
    weight: Weight
    confidence: float | None
    groups: list[TimeUseGroup]


class FamiliesGroup(Counts, Named):
    family_shares: list[Interval] | None = None
    """Each family's share of this group's days."""
    shares_of_family: list[Interval | None] | None = None
    """This group's share of each family's days; null where the family has too few people."""
    day_type_shares: list[Interval] | None = None


class Families(Document):
    families: list[str]
    """Empty for sensor days."""
    source: Source
    weight: Weight
    confidence: float | None
    groups: list[FamiliesGroup]


class Category(Document):
    category: str
    withheld: bool
    person_count: int | None = None
    share: float | None = None
    weighted_share: float | None = None


class Variable(Document):
    name: str
    categories: list[Category]


class SurveySummary(Counts):
    withheld: bool
    weight: Weight
    attributes: list[Variable]
    days_completed: list[Category]
    left_out: list[str]
    """Attributes with too many values to list. Numeric ones can be given bands."""


class Change(Document):
    measure: Measure
    name: str
    """The day type, family or activity."""
    first: float
    second: float
    change: Interval
    """Second minus first. For a share, 0.01 is one point."""
    who_was_surveyed: Interval
    """The part of the change that comes from a different mix of people."""
    how_they_behave: Interval
    """The rest of the change."""
    p_value: float | None
    q_value: float | None = None
    """The p-value adjusted for every test in the comparison."""
    finding: bool = False
    """Whether the change stands at the false discovery rate."""


class ComparedGroup(Named):
    first: Counts = Counts()
    second: Counts = Counts()
    changes: list[Change] | None = None
    share_changes: list[list[Interval]] | None = None
    """Times by activities: when in the day time use changed. These are not tested."""


class Comparison(Document):
    activities: str | None
    """Null for sensor days."""
    times: list[str]
    source: Source
    first_weight: Weight
    second_weight: Weight
    adjusted_for: list[str]
    confidence: float
    false_discovery_rate: float
    test_count: int
    finding_count: int
    overall: ComparedGroup
    groups: list[ComparedGroup]
