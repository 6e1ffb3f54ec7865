"""What users choose for sensor datasets and models, and what a model says of itself."""

from functools import cache
from typing import Self
from zoneinfo import available_timezones

from pydantic import Field, model_validator

from dayloom.analysis.mixture import Covariance, MixtureOptions
from dayloom.schema import ColumnName, Document, Options

PARTS = ("night", "morning", "afternoon", "evening")
PART_HOURS = 6
STEPS = tuple(f"steps_{part}" for part in (*PARTS, "total"))
SCREEN = tuple(f"screen_{part}" for part in (*PARTS, "total"))
SLEEP = ("bedtime", "wake_time", "sleep_hours")
FEATURES = (*STEPS, *SCREEN, *SLEEP)
KEY = ("person_id", "date")
MAX_FEATURES = 100


@cache
def _zones() -> set[str]:
    # These two are files of the system's zone folder, not places.
    return available_timezones() - {"localtime", "Factory"}


def zone_fault(zone: str) -> str | None:
    """Why this text is not a time zone, if it is not."""
    if zone in _zones():
        return None
    return f"The time zone {zone!r} is unknown. Use an IANA name, such as Europe/Helsinki or America/New_York."


class SensorSettings(Options):
    time_zone: str | None = None
    """An IANA name. A `time_zone` column in `persons` overrides it. With neither, times are read as written."""
    min_days: int = Field(14, ge=2, le=1000)
    """The usable days that a person needs, since features are scaled within the person."""
    drop_first_and_last: bool = True
    """Whether each person's first and last day, which are seldom whole, are left out."""
    min_sleep_hours: float = Field(3, gt=0, le=24)
    max_sleep_hours: float = Field(13, gt=0, le=24)
    max_screen_hours: float = Field(6, gt=0, le=24)
    """A longer episode of screen use is taken to have lost its end, and is dropped whole."""
    sleep_from_locks: bool = True
    """Whether the phone's longest lock stands in for sleep, for persons with no sleep records."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.time_zone is not None and (fault := zone_fault(self.time_zone)):
            raise ValueError(fault)
        if self.min_sleep_hours >= self.max_sleep_hours:
            raise ValueError("min_sleep_hours must be less than max_sleep_hours")
        return self


class SensorFitOptions(Options):
    day_types: int = Field(8, ge=2, le=50)
    features: list[ColumnName] | None = Field(None, min_length=1, max_length=MAX_FEATURES)
    """By default every feature of the dataset. A day is used if it has all of these."""
    covariance: Covariance = "full"
    starts: int = Field(5, ge=1, le=50)
    max_iterations: int = Field(300, ge=1, le=5000)
    regularisation: float = Field(0.01, ge=1e-9, le=1)
    """Added to every variance, in squared z-scores.

    A total nearly follows from its parts. With much less than this, types form around how nearly, not what people did.
    """
    seed: int = Field(42, ge=0, lt=2**32)
    bridge_gaps: bool = False
    """Whether usable days with a gap between them count as a transition."""

    @property
    def mixture(self) -> MixtureOptions:
        return MixtureOptions(components=self.day_types, **self.model_dump(include=set(MixtureOptions.model_fields)))


class SensorDayType(Document):
    day_type: int
    description: str
    centroid: dict[str, float]
    """The mean of each feature, in standard deviations from the person's own mean."""
    day_count: int
    person_count: int
    share: float
    """Of all days."""
    weekday_share: float | None
    """The share of this type's days that fall from Monday to Friday."""
    weekend_share: float | None


class SensorDiagnostics(Document):
    person_count: int
    day_count: int
    log_likelihood: float
    """The mean for a day."""
    bic: float
    mean_bhattacharyya: float
    bhattacharyya: list[list[float]]
    """The distance between each two day types."""
    iterations: int
    converged: bool
    notes: list[str]


class SensorModelSummary(Document):
    settings: SensorFitOptions
    """With the features that were used."""
    day_types: list[SensorDayType]
    """The commonest first."""
    transitions: list[list[float]]
    """From a row's type to a column's on the next day: the mean over the persons who ever left that type."""
    diagnostics: SensorDiagnostics
    stage_seconds: dict[str, float] = {}
