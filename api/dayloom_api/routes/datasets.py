"""Datasets, their quality reports and their days."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Query, Response
from pydantic import Field

from dayloom.diaries.diary import DiarySettings
from dayloom.errors import ConflictError
from dayloom.jobs import deletion
from dayloom.jobs.datasets import DAYS, PERSONS, DatasetSummary
from dayloom.native import Kind
from dayloom.schema import Document, Name, Options
from dayloom.sensors.schema import SensorSettings
from dayloom.store.catalogue import replayed
from dayloom.store.database import owned
from dayloom.store.rows import Dataset
from dayloom_api.accepting import IdempotencyKey, fingerprint
from dayloom_api.auth import Admin, Caller, Member, PersonReader, Submitter
from dayloom_api.paging import Page, Paged, page_of
from dayloom_api.routing import resource_router
from dayloom_api.tabular import TABLE_ROUTE, Table, Tabled, TableQuery, table_response
from dayloom_api.views import dataset_head, dataset_view

router = resource_router("datasets")


class NewDiaryDataset(Options):
    name: Name = Field(examples=["survey"])
    kind: Literal["diary"]
    settings: DiarySettings = DiarySettings()


class NewSensorDataset(Options):
    name: Name
    kind: Literal["sensor"]
    settings: SensorSettings = SensorSettings()


class DatasetHead(Document):
    name: str
    kind: Kind
    version: int
    """Goes up by one with each batch or erasure."""
    created_at: datetime


class DatasetView(DatasetSummary, DatasetHead):
    settings: DiarySettings | SensorSettings


class DaysQuery(TableQuery):
    status: Literal["observed", "missing", "rejected", "all"] = "observed"
    """Which of a diary's days to list."""


@router.post("/datasets", status_code=201, response_model=DatasetView)
def create_dataset(
    caller: Submitter,
    body: Annotated[NewDiaryDataset | NewSensorDataset, Field(discriminator="kind")],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Any:
    dataset = Dataset(
        **body.model_dump(mode="json"),
        tenant_id=caller.tenant_id,
        idempotency_key=idempotency_key,
        fingerprint=fingerprint(body.model_dump_json()),
    )
    with caller.store.database.exclusive(caller.tenant_id) as session:
        if earlier := replayed(session, dataset):
            dataset = earlier
        elif session.scalar(owned(Dataset, caller.tenant_id).where(Dataset.name == body.name)):
            raise ConflictError(f"A dataset named {body.name!r} exists already. Send it batches, or choose a new name.")
        else:
            session.add(dataset)
    response.headers["Location"] = f"/v1/datasets/{dataset.name}"
    return dataset_view(caller, dataset)


@router.get("/datasets", response_model=Page[DatasetHead])
def list_datasets(caller: Member, query: Paged) -> Any:
    return page_of(caller, owned(Dataset, caller.tenant_id), query, dataset_head)


@router.get("/datasets/{name}", response_model=DatasetView)
def get_dataset(caller: Member, name: str) -> Any:
    """Counts and the quality report. Example rows are left out for keys that may not read persons."""
    return dataset_view(caller, caller.dataset(name))


@router.get("/datasets/{name}/days", **TABLE_ROUTE)
def list_dataset_days(caller: PersonReader, name: str, query: Annotated[DaysQuery, Query()]) -> Response:
    """A diary's chains, or the raw features of sensor days."""

    def view(days: pl.DataFrame) -> pl.DataFrame:
        if days.schema.get("chain") != pl.String:
            return days
        days = days.select("person_id", "day", "date", "chain", "weekday", "weight", "status", "reason")
        return days if query.status == "all" else days.filter(status=query.status)

    table = _table(caller, name, DAYS)
    return table_response(replace(table, name="days", part=lambda index: view(table.part(index))), query)


@router.get("/datasets/{name}/persons", **TABLE_ROUTE)
def list_dataset_persons(caller: PersonReader, name: str, query: Tabled) -> Response:
    return table_response(replace(_table(caller, name, PERSONS), name="persons"), query)


@router.delete("/datasets/{name}", status_code=204)
def delete_dataset(caller: Admin, name: str, cascade: bool = False) -> None:
    """With `cascade`, also deletes the results that rest on it and dismisses its jobs."""
    deletion.delete_dataset(caller.store, caller.tenant_id, name, cascade=cascade)


def _table(caller: Caller, name: str, table: str) -> Table:
    dataset = caller.dataset(name)
    caller.read_persons(dataset.name)
    if table not in dataset.objects:
        return Table.of(table, pl.DataFrame(schema={"person_id": pl.String}))
    return replace(Table.stored(caller.store.contents(dataset.objects), table), version=dataset.version)
