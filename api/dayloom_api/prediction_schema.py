"""What a stored model is asked, and what it answers."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from dayloom.diaries.model_schema import ImputerName
from dayloom.jobs.specs import MAX_DRAWS, PersonId, Seed
from dayloom.schema import Document, Name, Options

Chain = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]


class SensorDay(Options):
    """Any further fields are the day's features. Those that the model does not use may hold anything."""

    model_config = ConfigDict(extra="allow")

    person_id: PersonId
    date: datetime.date


class PredictRequest(Options):
    chains: list[Chain] | None = Field(None, fail_fast=True, examples=[["HHHHHHWWWWWWWWWWWWWWWWWWHHHHHHHHHHHHHH"]])
    """For a diary model."""
    days: list[SensorDay] | None = Field(None, fail_fast=True)
    """For a sensor model. Features are scaled within the person, so each needs enough days, here or in `dataset`."""
    dataset: Name | None = None
    """Where these persons' earlier days are. Its settings, such as `min_days`, then apply."""


class ChainPrediction(Document):
    day_type: int
    membership: list[float]
    position: list[float]


class SensorPrediction(Document):
    person_id: str
    date: datetime.date
    day_type: int | None
    membership: list[float] | None
    log_likelihood: float | None
    rarity: float | None
    """The share of the fitted days that were likelier than this one."""
    unusual: bool | None
    reason: str | None
    """Why the day could not be placed."""


class Predictions(Document):
    predictions: list[ChainPrediction | SensorPrediction]


class DiaryDay(Options):
    day: int | None = Field(None, ge=1, le=100_000)
    date: datetime.date | None = None
    weekday: int | None = Field(None, ge=1, le=7)
    """1 is Monday."""
    chain: Chain | None = None
    """Leave it out for a day that is to be filled."""


class Diarist(Options):
    person_id: PersonId
    attributes: dict[str, str | bool | int | float | None] | None = None
    days: list[DiaryDay] = Field(min_length=1, fail_fast=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys: set[object] = {day.day for day in self.days}
        if None in keys:
            keys = {day.date for day in self.days}
        if None in keys or len(keys) < len(self.days):
            raise ValueError("give each of a person's days a different `day`, or each a different `date`")
        return self


class ImputeRequest(Options):
    persons: list[Diarist] = Field(min_length=1, fail_fast=True)
    imputer: ImputerName | None = None
    draws: int = Field(0, ge=0, le=MAX_DRAWS)
    seed: Seed = 0


class CompletedDay(Document):
    day: int
    date: datetime.date | None
    weekday: int | None
    source: Literal["observed", "imputed"]
    day_type: int
    chain: str
    weight: float | None
    membership: list[float]
    profile: list[list[float]]
    """Slots x activities. Each row sums to 1."""
    draws: list[str] | None = None
    """Whole chains sampled for an imputed day, where they were asked for."""


class CompletedPerson(Document):
    person_id: str
    days: list[CompletedDay]


class StoredPerson(CompletedPerson):
    activities: str


class CompletedPersons(Document):
    activities: str
    persons: list[CompletedPerson]
    warnings: list[str]
    """What the model could not learn, and which of its attributes were absent or had values that it does not know."""
