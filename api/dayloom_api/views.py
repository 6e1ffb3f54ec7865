"""Datasets and results as each caller may see them. Routes and reports both go through here."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict

from dayloom.analysis.population.schema import Disclosure
from dayloom.errors import ConflictError, ForbiddenError
from dayloom.jobs.datasets import DatasetSummary, settings_of
from dayloom.jobs.disclosure import tenant_disclosure
from dayloom.jobs.models import TYPE_SUPPORT
from dayloom.schema import Document
from dayloom.store.catalogue import ResultKind
from dayloom.store.rows import Dataset, Result
from dayloom_api.auth import Caller

Json = dict[str, Any]


class ResultHead(Document):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: ResultKind
    job_id: str
    model_id: str | None
    dataset_versions: dict[str, int]
    created_at: datetime


class WithheldType(Document):
    """A day type that rests on too few people for an aggregate key, or would give such a one away."""

    day_type: int
    withheld: Literal[True]


def rules_for(caller: Caller) -> Disclosure:
    rules = tenant_disclosure(caller.store, caller.tenant_id)
    return rules.model_copy(update={"published": None}) if caller.can("read-persons") else rules


def dataset_head(dataset: Dataset) -> Json:
    return {name: getattr(dataset, name) for name in ("name", "kind", "version", "created_at")}


def dataset_view(caller: Caller, dataset: Dataset) -> Json:
    summary = DatasetSummary.model_validate(dataset.document)
    findings = [*summary.quality.rejections, *summary.quality.repairs, *summary.notes]
    if findings and not caller.may_see_persons(dataset.name):
        for finding in findings:
            finding.examples = []
    return dataset_head(dataset) | {"settings": settings_of(dataset)} | dict(summary)


def result_view(caller: Caller, result: Result) -> Json:
    view = ResultHead.model_validate(result).model_dump() | result.document
    support = view.pop(TYPE_SUPPORT, None)
    if result.kind == "comparison":
        _check_comparison(result, rules_for(caller))
    elif result.kind == "model":
        if not caller.may_see_persons(result.id):
            view |= _model_in_aggregate(view, support, rules_for(caller))
    elif result.kind == "erasure":
        # A reason is a job's error, and may quote personal data.
        if any(each["reason"] for each in view["replacements"]) and not caller.may_see_persons(result.id):
            view["replacements"] = [each | {"reason": None} for each in view["replacements"]]
    elif not caller.can("read-persons"):
        if view.get("person_count", float("inf")) < (least := rules_for(caller).min_persons):
            raise ForbiddenError(f"This {result.kind} rests on fewer than {least} persons, so it is withheld.")
        if result.kind == "signature":
            # A term may name an unpublished or rare value, and a rare type's transitions may be one person's.
            note = "Regressions and transitions are shown only to keys that may read persons."
            view |= {"regressions": [], "transitions": [], "notes": [note]}
    return view


def _model_in_aggregate(view: Json, support: list[list[int]], rules: Disclosure) -> Json:
    """A medoid is somebody's real day, and so, nearly, is the mean of a type that few people have."""
    small = [persons < rules.min_persons or households < rules.min_households for persons, households in support]
    hidden = {index for index, is_small in enumerate(small) if is_small}
    if hidden:
        # The smallest of the rest goes too, or the small ones could be had from the overall mean.
        hidden.update(sorted(set(range(len(small))) - hidden, key=lambda index: support[index])[:1])
    day_types = [
        {"day_type": index, "withheld": True} if index in hidden else each | {"medoid": None}
        for index, each in enumerate(view["day_types"])
    ]
    return {"day_types": day_types} | ({"transitions": []} if hidden and "transitions" in view else {})


def _check_comparison(result: Result, rules: Disclosure) -> None:
    document = result.document
    if document["min_persons"] < rules.min_persons or document["min_households"] < rules.min_households:
        raise ConflictError("The disclosure thresholds have been raised since this comparison was made. Run it again.")
    if rules.published is not None and not set(document["attributes"]) <= set(rules.published):
        raise ForbiddenError("This comparison uses attributes that an admin has not published.")
