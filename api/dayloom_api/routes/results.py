"""Listing, reading and deleting, which work alike for every kind of result."""

from typing import Annotated, Any

from fastapi import Query

from dayloom.analysis.population.frames import to_frame
from dayloom.analysis.selection_schema import Selection
from dayloom.analysis.signatures.schema import SignatureSummary
from dayloom.diaries.day_type_schema import DayType
from dayloom.diaries.evaluation.schema import Evaluation
from dayloom.diaries.model_schema import DiaryModelSummary
from dayloom.jobs import deletion
from dayloom.jobs.disclosure import StoredComparison
from dayloom.jobs.erasures import ErasureSummary
from dayloom.jobs.imputations import ImputationSummary
from dayloom.sensors.schema import SensorDayType, SensorModelSummary
from dayloom.store.catalogue import ResultKind
from dayloom.store.database import owned
from dayloom.store.rows import Result
from dayloom_api.auth import Admin, AggregateReader, Member
from dayloom_api.paging import Page, Paged, page_of
from dayloom_api.routing import resource_router
from dayloom_api.tabular import DOWNLOADS, Format, Table, download
from dayloom_api.views import ResultHead, WithheldType, result_view

router = resource_router("results")


class DiaryModelView(DiaryModelSummary, ResultHead):
    day_types: list[DayType | WithheldType]  # type: ignore[assignment]


class SensorModelView(SensorModelSummary, ResultHead):
    day_types: list[SensorDayType | WithheldType]  # type: ignore[assignment]


class ImputationView(ImputationSummary, ResultHead): ...


class SignatureView(SignatureSummary, ResultHead): ...


class EvaluationView(Evaluation, ResultHead): ...


class SelectionView(Selection, ResultHead): ...


class ComparisonView(StoredComparison, ResultHead): ...


class ErasureView(ErasureSummary, ResultHead): ...


@router.get("/results/{id}")
def identify_result(caller: Member, id: str) -> ResultHead:
    """What an id or alias stands for."""
    return ResultHead.model_validate(caller.result(None, id, whole=False))


@router.get("/comparisons/{id}", response_model=ComparisonView, responses=DOWNLOADS)
def get_comparison(
    caller: AggregateReader, id: str, file_format: Annotated[Format, Query(alias="format")] = "json"
) -> Any:
    view = ComparisonView.model_validate(result_view(caller, caller.result("comparison", id)))
    return view if file_format == "json" else download(Table.of("comparison", to_frame(view)), file_format)


def _add_routes(kind: ResultKind, view: Any) -> None:
    def list_results(caller: Member, query: Paged) -> Any:
        live = owned(Result, caller.tenant_id).where(Result.kind == kind, Result.erased_at.is_(None))
        return page_of(caller, live, query, ResultHead.model_validate)

    def get_result(caller: AggregateReader, id: str) -> Any:
        """By id or alias. One that drew on an erased person answers 410 with its successor."""
        return result_view(caller, caller.result(kind, id))

    def delete_result(caller: Admin, id: str, cascade: bool = False) -> None:
        """With `cascade`, also deletes the results that rest on it and dismisses its jobs."""
        deletion.delete_result(caller.store, caller.tenant_id, kind, id, cascade=cascade)

    router.get(f"/{kind}s", name=f"list_{kind}s", response_model=Page[ResultHead])(list_results)
    router.delete(f"/{kind}s/{{id}}", name=f"delete_{kind}", status_code=204)(delete_result)
    if view:
        router.get(f"/{kind}s/{{id}}", name=f"get_{kind}", response_model=view)(get_result)


_add_routes("model", DiaryModelView | SensorModelView)
_add_routes("imputation", ImputationView)
_add_routes("signature", SignatureView)
_add_routes("evaluation", EvaluationView)
_add_routes("selection", SelectionView)
_add_routes("comparison", None)
_add_routes("erasure", ErasureView)
