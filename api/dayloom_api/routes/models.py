"""Questions to a stored model, answered at once."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl
from fastapi import Response

from dayloom.errors import Fault, InvalidInputError, TooLargeError
from dayloom.grid import Grid
from dayloom.jobs import models
from dayloom.jobs.datasets import DAYS
from dayloom.jobs.imputations import day_rows, person_documents
from dayloom.jobs.specs import is_diary_model
from dayloom.schema import column_name
from dayloom.sensors.model import SensorModel
from dayloom.tables.spelling import spell
from dayloom_api.auth import Caller, Predictor
from dayloom_api.prediction_schema import CompletedPersons, Diarist, ImputeRequest, Predictions, PredictRequest
from dayloom_api.routing import json_response, resource_router

if TYPE_CHECKING:
    from dayloom.diaries.model import DiaryModel

router = resource_router("models")


def load_model(caller: Caller, name: str) -> "DiaryModel | SensorModel":
    model_id = caller.result("model", name, whole=False).id

    def load() -> "DiaryModel | SensorModel":
        row = caller.result("model", model_id)
        return (models.load_diary_model if is_diary_model(row) else models.load_sensor_model)(caller.store, row)

    return caller.gateway.cache.get(model_id, load)


@router.post("/models/{id}/predict", response_model=Predictions)
def predict(caller: Predictor, id: str, body: PredictRequest) -> Response:
    """The day type of each chain or sensor day. A chain's answer does not depend on what is sent with it."""
    _check_size(caller, len(body.chains or ()) + len(body.days or ()))
    model = load_model(caller, id)
    if isinstance(model, SensorModel):
        return json_response({"predictions": _predict_sensor_days(caller, model, body)})
    if body.chains is None or body.days or body.dataset:
        raise InvalidInputError("This is a diary model. Send `chains` alone.")
    placed = model.day_types.place(body.chains)
    answers = zip(placed.day_types.tolist(), placed.memberships, placed.positions, strict=True)
    predictions = [{"day_type": label, "membership": shares, "position": at} for label, shares, at in answers]
    return json_response({"predictions": predictions})


@router.post("/models/{id}/impute", response_model=CompletedPersons)
def impute(caller: Predictor, id: str, body: ImputeRequest) -> Response:
    """Fills the days that are listed without a chain. Nothing is stored."""
    _check_size(caller, sum(len(person.days) for person in body.persons) * max(1, body.draws // 10))
    model = load_model(caller, id)
    if isinstance(model, SensorModel):
        raise InvalidInputError("This is a sensor model, and only diaries can be imputed. Use a diary model.")
    grid = model.grid
    _check_diarists(body.persons, grid)
    days = pl.DataFrame(
        [row for person in body.persons for row in _day_rows(person)],
        {"person_id": pl.String, "day": pl.Int32, "date": pl.Date, "weekday": pl.Int8, "chain": pl.String},
        orient="row",
    ).sort("person_id", "day")
    persons = _attributes(body.persons, model.summary.attributes)
    completed = model.complete(days, persons, imputer=body.imputer, draws=body.draws, seed=body.seed)
    documents = person_documents(day_rows(completed, grid, body.draws), completed.profiles, grid)
    by_id = {document["person_id"]: document for document in documents}
    return json_response({"activities": grid.activities, "persons": [by_id[each.person_id] for each in body.persons]})


def _check_size(caller: Caller, items: int) -> None:
    if items > (limit := caller.store.settings.max_items):
        raise TooLargeError(
            f"A request may hold {limit:,} days, each counted once for every ten draws. Split it, or submit a job."
        )


def _check_diarists(persons: Sequence[Diarist], grid: Grid) -> None:
    repeated = [person_id for person_id, count in Counter(each.person_id for each in persons).items() if count > 1]
    faults = [Fault(message=f"The person {each!r} is listed twice. List their days together.") for each in repeated]
    faults += [
        Fault(table="persons", row=row, column="chain", message=f"Day {day.day or day.date}: {fault}")
        for row, person in enumerate(persons, 1)
        for day in person.days
        if day.chain and (fault := grid.chain_fault(day.chain))
    ]
    if faults:
        raise InvalidInputError.of(faults)


def _day_rows(person: Diarist) -> list[tuple[Any, ...]]:
    numbers = [day.day for day in person.days]
    if None in numbers:
        ordinals = [day.date.toordinal() for day in person.days if day.date]
        first = min(ordinals)
        numbers = [ordinal - first + 1 for ordinal in ordinals]
    return [
        (person.person_id, number, day.date, day.date.isoweekday() if day.date else day.weekday, day.chain or None)
        for number, day in zip(numbers, person.days, strict=True)
    ]


def _attributes(persons: Sequence[Diarist], names: Sequence[str]) -> pl.DataFrame:
    """Spelled as they would be had they come in a file."""
    given = [{column_name(name): value for name, value in (person.attributes or {}).items()} for person in persons]
    columns = {name: [(spell(each.get(name)) or "").strip() or None for each in given] for name in names}
    columns["person_id"] = [person.person_id for person in persons]
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _predict_sensor_days(caller: Caller, model: SensorModel, body: PredictRequest) -> list[dict[str, Any]]:
    if not body.days or body.chains:
        raise InvalidInputError("This is a sensor model. Send `days`, each with person_id, date and its features.")
    given = [
        {column_name(name): value for name, value in day} | {"person_id": day.person_id, "date": day.date}
        for day in body.days
    ]
    sent = set[str]().union(*given)
    schema = {"person_id": pl.String(), "date": pl.Date()} | {n: pl.Float64() for n in model.features if n in sent}
    days = pl.DataFrame(given, schema)
    return model.predict(days, _history(caller, body.dataset, days) if body.dataset else None).to_dicts()


def _history(caller: Caller, name: str, days: pl.DataFrame) -> pl.DataFrame | None:
    dataset, person_ids = caller.dataset(name), days["person_id"].unique().to_list()
    if dataset.kind != "sensor":
        raise InvalidInputError(f"The dataset {name!r} holds diaries. Name a sensor dataset.")
    caller.read_persons(dataset.name, person_ids[0] if len(person_ids) == 1 else None)
    return caller.store.contents(dataset.objects).persons(DAYS, person_ids) if DAYS in dataset.objects else None
