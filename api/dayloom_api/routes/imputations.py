"""An imputation's days, person by person."""

from typing import Annotated, Literal

import polars as pl
from fastapi import Query, Response

from dayloom.diaries.imputers.export import episodes, wide_sequences
from dayloom.errors import ConflictError, NotFoundError
from dayloom.grid import Grid
from dayloom.jobs.imputations import DAYS, read_person, stacked_draws
from dayloom_api.auth import PersonReader
from dayloom_api.prediction_schema import StoredPerson
from dayloom_api.routing import json_response, resource_router
from dayloom_api.tabular import TABLE_ROUTE, Table, Tabled, TableQuery, table_response

router = resource_router("imputations")


class DrawsQuery(TableQuery):
    shape: Literal["stacked", "wide", "episodes"] = "stacked"
    """A chain to a row, a column for each slot (TraMineR, Sequenzo), or a row for each activity (acteval)."""


@router.get("/imputations/{id}/days", **TABLE_ROUTE)
def list_imputed_days(caller: PersonReader, id: str, query: Tabled) -> Response:
    """Every day of every diarist, marked observed or imputed."""
    result = caller.result("imputation", id)
    caller.read_persons(result.id)
    table = Table.stored(caller.store.contents(result.objects), DAYS, lambda days: days.drop("draws", strict=False))
    return table_response(table, query)


@router.get("/imputations/{id}/draws", **TABLE_ROUTE)
def list_draws(caller: PersonReader, id: str, query: Annotated[DrawsQuery, Query()]) -> Response:
    """One complete survey for each draw. Observed days are the same in all of them."""
    result = caller.result("imputation", id)
    grid, draws = Grid.model_validate(result.document["grid"]), result.document["draws"]
    if not draws:
        raise ConflictError("This imputation has no draws. Submit the impute job again with `draws`.")
    caller.read_persons(result.id)

    def view(days: pl.DataFrame) -> pl.DataFrame:
        stacked = stacked_draws(days, draws)
        reshape = {"wide": wide_sequences, "episodes": episodes}.get(query.shape)
        return reshape(stacked, grid) if reshape else stacked

    return table_response(Table.stored(caller.store.contents(result.objects), DAYS, view), query)


@router.get("/imputations/{id}/persons/{person_id:path}", response_model=StoredPerson)
def get_person(caller: PersonReader, id: str, person_id: str) -> Response:
    """One person's completed days, with their memberships and profiles."""
    result_id = caller.result("imputation", id, whole=False).id
    result = caller.gateway.manifests.get(result_id, lambda: caller.result("imputation", result_id))
    grid = Grid.model_validate(result.document["grid"])
    person = read_person(caller.store.contents(result.objects), grid, person_id)
    if person is None:
        raise NotFoundError("This imputation has no person with that id.")
    caller.read_persons(result.id, person_id)
    return json_response({"activities": grid.activities} | person)
