"""What users ask of a diary model, and what they read about it."""

from typing import Literal

from pydantic import Field

from dayloom.diaries.day_type_schema import DayType, DayTypeDiagnostics, DayTypeOptions
from dayloom.grid import Grid
from dayloom.schema import ColumnName, Document

ImputerName = Literal["contextual", "lagrangian"]
MAX_ATTRIBUTES = 40
MAX_DRAWS = 1000
NO_WEEKDAYS = "No weekday is known, so weekends are imputed like other days. Give dates, weekdays or day 1's weekday."


class DiaryFitOptions(DayTypeOptions):
    imputer: ImputerName = "contextual"
    """The one that the model uses unless a request names the other. Both are fitted."""
    attributes: list[ColumnName] | None = Field(None, max_length=MAX_ATTRIBUTES)
    """The persons' columns to predict from. By default, all that do not look like identifiers or free text."""
    effort: float = Field(1, ge=0.1, le=10)
    """Scales the cap on the contextual imputer's training. More pays on surveys of over 5,000 days."""


class LeftOutAttribute(Document):
    name: str
    reason: str


class StageSeconds(Document):
    day_types: float
    imputers: float


class DiaryModelSummary(Document):
    settings: DiaryFitOptions
    grid: Grid
    day_types: list[DayType]
    diagnostics: DayTypeDiagnostics
    attributes: list[str]
    """Those that the imputers use."""
    attributes_left_out: list[LeftOutAttribute]
    day_count: int
    """Observed days."""
    person_count: int
    """Persons with an observed day."""
    warnings: list[str]
    """What the survey could not teach the imputers."""
    stage_seconds: StageSeconds | None = None
    """Known to the fit alone: a model's state holds no timings."""
