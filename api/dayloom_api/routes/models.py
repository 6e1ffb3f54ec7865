"""Questions to a stored model, answered at once."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl
from fastapi import Response

from dayloom.errors import MAX_FAULTS, Fault, InvalidInputError, TooLargeError
from dayloom.grid import Grid
from dayloom.jobs import models
from dayloom.jobs.datasets import DAYS
from dayloom.jobs.imputations import day_rows, person_documents
from dayloom.jobs.specs import is_diary_model
from dayloom.schema import column_name
from dayloom.sensors.model import SensorModel
from dayloom.sensors.schema import SLEEP, SensorSettings
from dayloom.tables.fields import NO_ANSWER
from dayloom.tables.numbers import plain_numbers
from dayloom.tables.sensor_tables import clock_hours
from dayloom.tables.spelling import quoted, spell, tidy
from dayloom_api.auth import Caller, Predictor
from dayloom_api.prediction_schema import CompletedPersons, Diarist, ImputeRequest, Predictions, PredictRequest
from dayloom_api.routing import json_response, resource_router

if TYPE_CHECKING:
    from dayloom.diaries.model import DiaryModel

router = resource_router("models")

_LARGEST_FEATURE = 1e15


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
    _check_size(caller, day_count := sum(len(person.days) for person in body.persons))
    model = load_model(caller, id)
    if isinstance(model, SensorModel):
        raise InvalidInputError("This is a sensor model, and only diaries can be imputed. Use a diary model.")
    grid, usual = model.grid, Grid()
    fineness = max(1, round(grid.slots * len(grid.activities) / (usual.slots * len(usual.activities))))
    _check_size(caller, day_count, fineness * max(1, body.draws // 10))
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
    answers = [by_id[each.person_id] for each in body.persons]
    warnings = [*model.summary.warnings, *model.attributes.warnings_for(persons)]
    return json_response({"activities": grid.activities, "persons": answers, "warnings": warnings})


def _check_size(caller: Caller, days: int, cost: int = 1) -> None:
    if days > (limit := caller.store.settings.max_items // cost):
        given = " with this grid and these draws" * (cost > 1)
        raise TooLargeError(f"A request may hold {limit:,} days{given}. Split it, or submit a job.")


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
    columns = {name: [_label(each.get(name)) for each in given] for name in names}
    columns["person_id"] = [person.person_id for person in persons]
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _label(value: object) -> str | None:
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", (spell(value) or "").strip()) or None


def _predict_sensor_days(caller: Caller, model: SensorModel, body: PredictRequest) -> list[dict[str, Any]]:
    if not body.days or body.chains:
        raise InvalidInputError("This is a sensor model. Send `days`, each with person_id, date and its features.")
    given = [{column_name(name): value for name, value in day} for day in body.days]
    sent = set[str]().union(*given)
    days = pl.DataFrame({"person_id": [day.person_id for day in body.days], "date": [day.date for day in body.days]})
    days = days.with_columns(
        _feature(name, [day.get(name) for day in given]) for name in model.features if name in sent
    )
    history, settings = _history(caller, body.dataset, days) if body.dataset else (None, None)
    return model.predict(days, history, settings).to_dicts()


def _feature(name: str, values: Sequence[object]) -> pl.Series:
    """Numbers, which may come as the text that a file would hold."""
    numbers = pl.Series(name, [value if isinstance(value, float) else None for value in values], pl.Float64)
    text = pl.Series([None if isinstance(value, float) else _text(value) for value in values], dtype=pl.String)
    text = tidy(text).replace(NO_ANSWER, None)
    numbers = numbers.fill_null(plain_numbers(text))
    if name in SLEEP and numbers.filter(text.is_not_null()).has_nulls():
        numbers = numbers.fill_null(clock_hours(text))
    bad = (numbers.is_null() & text.is_not_null()) | (numbers.abs() > _LARGEST_FEATURE)
    if rows := bad.arg_true().head(MAX_FAULTS).to_list():
        message = "is not a number within 1e15 of zero. Correct it, or send null."
        raise InvalidInputError.of(
            [
                Fault(table="days", row=row + 1, column=name, message=f"{quoted(str(values[row]))} {message}")
                for row in rows
            ]
        )
    return numbers


def _text(value: object) -> str | None:
    return None if value is None else str(int(value) if isinstance(value, bool) else value)


def _history(caller: Caller, name: str, days: pl.DataFrame) -> tuple[pl.DataFrame | None, SensorSettings]:
    dataset, person_ids = caller.dataset(name), days["person_id"].unique().to_list()
    if dataset.kind != "sensor":
        raise InvalidInputError(f"The dataset {name!r} holds diaries. Name a sensor dataset.")
    caller.read_persons(dataset.name, person_ids[0] if len(person_ids) == 1 else None)
    history = caller.store.contents(dataset.objects).persons(DAYS, person_ids) if DAYS in dataset.objects else None
    return history, SensorSettings.model_validate(dataset.settings)
