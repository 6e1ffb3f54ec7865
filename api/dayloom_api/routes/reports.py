"""Each result as one HTML page, built from what its reader may see.

The report modules are imported where they are used, since the gateway should not wait for Altair to start.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from math import ceil
from typing import Annotated, Any, Literal

import anyio
import polars as pl
from fastapi import Depends, Query, Response
from fastapi.responses import HTMLResponse

from dayloom.analysis.population.dimensions import usable_attributes
from dayloom.analysis.population.schema import Comparison, SummaryQuery, TimeUse, TimeUseQuery
from dayloom.analysis.population.summary import survey_summary
from dayloom.analysis.population.time_use import time_use
from dayloom.analysis.selection_schema import Selection
from dayloom.analysis.signatures.schema import SignatureSummary
from dayloom.diaries.evaluation.schema import Evaluation
from dayloom.diaries.model_schema import DiaryModelSummary
from dayloom.errors import TooManyError
from dayloom.jobs.datasets import DAYS
from dayloom.jobs.erasures import ErasureSummary
from dayloom.jobs.imputations import ImputationSummary
from dayloom.jobs.models import MODEL
from dayloom.jobs.specs import is_diary_model
from dayloom.jobs.warm_up import wait_for_imports
from dayloom.reports.drawing import draw_apart
from dayloom.reports.outline import Report, Source
from dayloom.schema import ColumnName
from dayloom.sensors.schema import SensorModelSummary
from dayloom.store.catalogue import ResultKind
from dayloom.store.database import owned
from dayloom.store.rows import Dataset, Result
from dayloom_api.auth import AggregateReader, Caller, Member
from dayloom_api.routes.populations import load_population
from dayloom_api.routing import resource_router
from dayloom_api.views import Json, dataset_view, result_view, rules_for

_AT_ONCE, _MOST_WAITING = 2, 50
_turns = anyio.Semaphore(_AT_ONCE)


async def _take_turn() -> AsyncIterator[None]:
    """Reports take seconds. They wait here, where they hold none of the threads that other requests need."""
    if _turns.statistics().tasks_waiting >= _MOST_WAITING:
        raise TooManyError(f"{_MOST_WAITING} reports are waiting to be drawn. Try again shortly.")
    async with _turns:
        yield


router = resource_router("reports")
router.dependencies += [Depends(_take_turn, scope="function"), Depends(wait_for_imports)]

_SYNTHETIC = "synthetic-"
_DEFAULT_BREAKDOWNS, _MOST_TRIED = 4, 8
_MOST_DEFAULT_GROUPS = 10
_MOST_PERSON_PARTS = 4
_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}
_IMAGES: dict[int | str, Any] = {
    200: {"content": {each: {"schema": {"type": "string", "format": "binary"}} for each in _MEDIA_TYPES.values()}}
}


def _model(caller: AggregateReader, id: str) -> Report:
    from dayloom.diaries.day_types import DayTypes
    from dayloom.reports.day_map import DayMap, binned_map, point_map
    from dayloom.reports.diary_model import diary_model_report
    from dayloom.reports.sensor_model import sensor_model_report

    result, view, source = _read(caller, "model", id)
    view["day_types"] = _open_types(view)
    if not is_diary_model(result):
        return sensor_model_report(SensorModelSummary.model_validate(view), source)
    summary, rules = DiaryModelSummary.model_validate(view), rules_for(caller)
    # The day types alone, which load without torch.
    fitted = DayTypes.from_state(caller.store.contents(result.objects).state(MODEL).parts["day_types"])
    codes = summary.grid.encode(fitted.chains)
    day_map = DayMap(fitted.positions, fitted.memberships.argmax(axis=1), fitted.counts, codes)
    if caller.can("read-persons"):
        # The view has put this read in the audit log.
        return diary_model_report(summary, source, point_map(day_map, summary.grid))
    summary.attributes = [name for name in summary.attributes if name in (rules.published or ())]
    summary.attributes_left_out = []
    # A model does not know whose days it holds, so a cell needs as many days as that many whole diaries have.
    fewest_days = max(rules.min_persons, rules.min_households) * max(7, ceil(summary.day_count / summary.person_count))
    shown = [each.day_type for each in summary.day_types]
    return diary_model_report(summary, source, binned_map(day_map, shown, fewest_days))


def _imputation(
    caller: AggregateReader,
    id: str,
    by: Annotated[
        list[ColumnName] | None,
        Query(max_length=8, description="What to break time use down by. By default weekend and three attributes."),
    ] = None,
) -> Report:
    from dayloom.reports.imputation import Completion, imputation_report

    result, view, source = _read(caller, "imputation", id)
    summary, population, rules = (
        ImputationSummary.model_validate(view),
        load_population(caller, result.id),
        rules_for(caller),
    )

    def ask(**query: Any) -> TimeUse:
        return time_use(population, TimeUseQuery(**query), rules)

    usable = usable_attributes(population, rules)
    coarse = [name for name, attribute in usable.items() if 2 <= len(attribute.labels) <= _MOST_DEFAULT_GROUPS]
    answers = (
        (name, ask(by=[name]))
        for name in by or ["weekend"] * bool(population.days.weekday.any()) + coarse[:_MOST_TRIED]
    )
    # One that was not asked for must have two groups to set side by side.
    telling = (pair for pair in answers if sum(not group.withheld for group in pair[1].groups) >= 2)
    completion = Completion(
        **{
            name: getattr(summary, name)
            for name in ("grid", "imputer", "person_count", "observed_day_count", "imputed_day_count")
        },
        days_completed=survey_summary(
            population, SummaryQuery(), rules.model_copy(update={"published": []})
        ).days_completed,
        completed=ask(intervals=True),
        observed=ask(source="observed") if summary.observed_day_count else None,
        imputed=ask(source="imputed") if summary.imputed_day_count else None,
        breakdowns=dict(answers if by else islice(telling, _DEFAULT_BREAKDOWNS)),
    )
    return _warning_of(summary.warnings, imputation_report(completion, source))


def _signature(caller: AggregateReader, id: str) -> Report:
    from dayloom.reports.signature import DISTANCE_COLUMNS, signature_report

    result, view, source = _read(caller, "signature", id)
    summary = SignatureSummary.model_validate(view)
    if not caller.may_see_persons(result.id):
        return signature_report(summary, source)
    contents, parts = caller.store.contents(result.objects), len(result.objects["persons"])
    spread = range(0, parts, ceil(parts / _MOST_PERSON_PARTS))
    return signature_report(
        summary, source, pl.concat(contents.part("persons", at).select(DISTANCE_COLUMNS) for at in spread)
    )


def _evaluation(caller: AggregateReader, id: str) -> Report:
    from dayloom.reports.evaluation import evaluation_report

    _, view, source = _read(caller, "evaluation", id)
    return evaluation_report(Evaluation.model_validate(view), source)


def _selection(caller: AggregateReader, id: str) -> Report:
    from dayloom.reports.selection import selection_report

    _, view, source = _read(caller, "selection", id)
    return selection_report(Selection.model_validate(view), source)


def _comparison(caller: AggregateReader, id: str) -> Report:
    from dayloom.reports.comparison import comparison_report

    result, view, source = _read(caller, "comparison", id)
    first, second = (
        " where ".join(filter(None, [name, " and ".join(result.spec.get(key, ()))]))
        for name, key in ((source.datasets[0], "first_filter"), (source.datasets[-1], "second_filter"))
    )
    report = comparison_report(Comparison.model_validate(view), source, (first, second), _descriptions(caller, result))
    return _warning_of(view["warnings"], report)


def _erasure(caller: AggregateReader, id: str) -> Report:
    from dayloom.reports.records import erasure_report

    _, view, source = _read(caller, "erasure", id)
    summary = ErasureSummary.model_validate(view)
    replacements = [(each.id, each.successor, each.reason) for each in summary.replacements]
    return erasure_report(
        source, person_counts=summary.person_counts, not_found=summary.not_found, replacements=replacements
    )


def _dataset(caller: Member, name: str) -> Report:
    from dayloom.reports.records import quality_report

    view = dataset_view(caller, caller.dataset(name))
    source = _source(caller, [name], f"{name}, version {view['version']}")
    return quality_report(
        view["quality"], source, **{key: view[key] for key in ("person_count", "row_counts", "notes")}
    )


def _read(caller: Caller, kind: ResultKind, name: str) -> tuple[Result, Json, Source]:
    result = caller.result(kind, name)
    view = result_view(caller, result)
    # The spec keeps the order in which datasets were named, which a JSON column may not.
    names = list(dict.fromkeys(result.spec.get("datasets") or view.get("person_counts") or result.dataset_versions))
    versions = [f"{name}, version {version}" for name, version in result.dataset_versions.items()]
    reference = " · ".join(filter(None, [result.id, result.model_id, *versions]))
    return result, view, _source(caller, names, reference, result.created_at)


def _source(caller: Caller, names: Sequence[str], reference: str, created_at: datetime | None = None) -> Source:
    """Simulated data is known by its name, or by the ids that the simulators give."""
    with caller.store.database.session() as session:
        datasets = session.scalars(owned(Dataset, caller.tenant_id).where(Dataset.name.in_(names)))
        first_ids = {row.name: row.objects[DAYS][0].get("first_person", "") for row in datasets if DAYS in row.objects}
    synthetic = [
        name for name in names if name.startswith(_SYNTHETIC) or first_ids.get(name, "").startswith(_SYNTHETIC)
    ]
    return Source(names, synthetic, reference, created_at)


def _warning_of(warnings: Sequence[str], report: Report) -> Report:
    return replace(report, cautions=[*warnings, *report.cautions])


def _open_types(model_view: Json) -> list[Json]:
    return [each for each in model_view["day_types"] if not each.get("withheld")]


def _descriptions(caller: Caller, result: Result) -> dict[str, str]:
    """Of the day types that this caller may see, in the model that a result rests on."""
    model = result_view(caller, caller.result("model", str(result.model_id)))
    return {str(each["day_type"]): each["description"] for each in _open_types(model)}


def _add_routes(kind: str, key: str, build: Callable[..., Report]) -> None:
    def get_report(report: Annotated[Report, Depends(build)]) -> HTMLResponse:
        """One HTML page that opens with its findings and needs no network."""
        from dayloom.reports.render import POLICY, to_html

        return HTMLResponse(to_html(report, draw_apart), headers={"Content-Security-Policy": POLICY})

    def get_chart(
        report: Annotated[Report, Depends(build)],
        chart: str,
        file_format: Annotated[Literal["png", "svg"], Query(alias="format")] = "png",
    ) -> Response:
        """One of the report's charts, by the name under which the page saves it."""
        from dayloom.reports.render import to_image

        image = to_image(report, chart, file_format, draw_apart)
        headers = {
            "Content-Disposition": f'attachment; filename="{chart}.{file_format}"',
            "Content-Security-Policy": "default-src 'none'",
        }
        return Response(image, 200, headers, _MEDIA_TYPES[file_format])

    path = f"/{kind}s/{{{key}}}/report"
    router.get(path, name=f"get_{kind}_report", response_class=HTMLResponse)(get_report)
    router.get(f"{path}/charts/{{chart}}", name=f"get_{kind}_chart", response_class=Response, responses=_IMAGES)(
        get_chart
    )


_add_routes("model", "id", _model)
_add_routes("imputation", "id", _imputation)
_add_routes("signature", "id", _signature)
_add_routes("evaluation", "id", _evaluation)
_add_routes("selection", "id", _selection)
_add_routes("comparison", "id", _comparison)
_add_routes("erasure", "id", _erasure)
_add_routes("dataset", "name", _dataset)
