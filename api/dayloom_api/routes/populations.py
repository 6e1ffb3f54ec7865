"""Aggregates of an imputation, and the rules that decide which may be given."""

from typing import Annotated, Any

from fastapi import Query

from dayloom.analysis.population.families import families
from dayloom.analysis.population.frames import to_frame
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import (
    Disclosure,
    Families,
    FamiliesQuery,
    SummaryQuery,
    SurveySummary,
    TimeUse,
    TimeUseQuery,
)
from dayloom.analysis.population.summary import survey_summary
from dayloom.analysis.population.time_use import time_use
from dayloom.errors import InvalidInputError
from dayloom.jobs.disclosure import change_disclosure, tenant_disclosure
from dayloom.jobs.imputations import POPULATION
from dayloom.schema import Options
from dayloom_api.auth import Admin, AggregateReader, Caller
from dayloom_api.routing import resource_router
from dayloom_api.tabular import DOWNLOADS, Format, Table, download
from dayloom_api.views import rules_for

router = resource_router("populations")


class _Formatted(Options):
    format: Format = "json"


class _TimeUse(_Formatted, TimeUseQuery): ...


class _Families(_Formatted, FamiliesQuery): ...


class _Summary(_Formatted, SummaryQuery): ...


def load_population(caller: Caller, imputation: str) -> Population:
    result_id = caller.result("imputation", imputation, whole=False).id

    def load() -> Population:
        contents = caller.store.contents(caller.result("imputation", result_id).objects)
        return Population.from_state(contents.mapped_state(POPULATION))

    return caller.gateway.cache.get(result_id, load)


@router.get("/imputations/{id}/time-use", response_model=TimeUse, responses=DOWNLOADS)
def get_time_use(caller: AggregateReader, id: str, query: Annotated[_TimeUse, Query()]) -> Any:
    """Who does what and when, weighted, for everyone or by group."""
    return _answer("time-use", time_use(load_population(caller, id), query, rules_for(caller)), query)


@router.get("/imputations/{id}/families", response_model=Families, responses=DOWNLOADS)
def get_families(caller: AggregateReader, id: str, query: Annotated[_Families, Query()]) -> Any:
    """The shares of activity families and day types within groups, and of groups within families."""
    return _answer("families", families(load_population(caller, id), query, rules_for(caller)), query)


@router.get("/imputations/{id}/summary", response_model=SurveySummary, responses=DOWNLOADS)
def get_survey_summary(caller: AggregateReader, id: str, query: Annotated[_Summary, Query()]) -> Any:
    """Who was surveyed, and how many days they completed."""
    return _answer("summary", survey_summary(load_population(caller, id), query, rules_for(caller)), query)


@router.get("/disclosure")
def get_disclosure(caller: AggregateReader) -> Disclosure:
    """The thresholds, which hold for every key, and the attributes that aggregate keys may use."""
    return tenant_disclosure(caller.store, caller.tenant_id)


@router.patch("/disclosure")
def set_disclosure(caller: Admin, body: Disclosure) -> Disclosure:
    """Changes the fields that are given."""
    if body.published is None and "published" in body.model_fields_set:
        raise InvalidInputError("List the attributes to publish by name, so that none is published by a later upload.")
    change_disclosure(caller.store, caller.tenant_id, body)
    return tenant_disclosure(caller.store, caller.tenant_id)


def _answer(name: str, answer: TimeUse | Families | SurveySummary, query: _Formatted) -> Any:
    return answer if query.format == "json" else download(Table.of(name, to_frame(answer)), query.format)
