"""Finding a tenant's datasets, jobs and results, and what was derived from them."""

from collections.abc import Collection
from typing import Literal, TypeVar

from sqlalchemy import or_, select
from sqlalchemy.orm import Session, undefer

from dayloom.errors import GoneError, InvalidInputError, NotFoundError
from dayloom.store.database import owned
from dayloom.store.rows import Alias, Dataset, Job, Replayable, Result

ResultKind = Literal["model", "imputation", "signature", "evaluation", "selection", "comparison", "erasure"]
ReplayableRow = TypeVar("ReplayableRow", bound=Replayable)


def find_dataset(session: Session, tenant_id: str, name: str) -> Dataset:
    dataset = session.scalar(owned(Dataset, tenant_id).where(Dataset.name == name))
    if dataset is None:
        raise NotFoundError(f"There is no dataset named {name!r}. Create it with POST /v1/datasets.")
    return dataset


def find_job(session: Session, tenant_id: str, job_id: str) -> Job:
    job = session.scalar(owned(Job, tenant_id).where(Job.id == job_id))
    if job is None:
        raise NotFoundError(f"There is no job {job_id!r}.")
    return job


def find_result(session: Session, tenant_id: str, kind: ResultKind | None, name: str, *, whole: bool = True) -> Result:
    """By id or alias. Unless `whole` is set, the large columns are not read."""
    aliased = select(Alias.target).where(Alias.tenant_id == tenant_id, Alias.name == name).scalar_subquery()
    query = owned(Result, tenant_id).where(or_(Result.id == name, Result.id == aliased))
    result = session.scalar(query.options(undefer("*")) if whole else query)
    if result is None or kind not in (None, result.kind):
        raise NotFoundError(f"There is no {kind or 'result'} with the id or alias {name!r}.")
    if result.erased_at:
        sequel = f"Use its successor, {result.successor_id}." if result.successor_id else "It has no successor."
        raise GoneError(f"This {result.kind} drew on a person who was erased. {sequel}", result.successor_id)
    return result


def derived_results(
    session: Session, tenant_id: str, *, datasets: Collection[str] = (), results: Collection[str] = ()
) -> list[Result]:
    """Every live result that rests on these, directly or through a model, oldest first."""
    sources, derived = set(results), []
    # The record of an erasure holds nothing of a dataset, and outlives it.
    for result in session.scalars(owned(Result, tenant_id).where(Result.erased_at.is_(None), Result.kind != "erasure")):
        if result.model_id in sources or any(name in datasets for name in result.dataset_versions):
            sources.add(result.id)
            derived.append(result)
    return derived


def replayed(session: Session, row: ReplayableRow) -> ReplayableRow | None:
    """The row that an earlier request made under this new row's idempotency key."""
    if row.idempotency_key is None:
        return None
    table = type(row)
    earlier = session.scalar(owned(table, row.tenant_id).where(table.idempotency_key == row.idempotency_key))
    if earlier and earlier.fingerprint != row.fingerprint:
        raise InvalidInputError("This Idempotency-Key was used for a different request. Send a new key.")
    return earlier
