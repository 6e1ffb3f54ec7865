"""Deleting datasets and results, with whatever rests on them."""

from contextlib import suppress

from sqlalchemy import delete
from sqlalchemy.orm import Session

from dayloom.errors import ConflictError, UnavailableError
from dayloom.jobs.erasures import forget_quotes
from dayloom.jobs.lifecycle import dismiss
from dayloom.store.catalogue import ResultKind, derived_results, find_dataset, find_result
from dayloom.store.database import owned
from dayloom.store.orphans import find_orphans
from dayloom.store.rows import UNFINISHED, Alias, AuditEntry, Dataset, Job, Key, Result, Tenant
from dayloom.store.store import Store


def delete_dataset(store: Store, tenant_id: str, name: str, *, cascade: bool) -> None:
    with store.database.exclusive(tenant_id) as session:
        session.delete(find_dataset(session, tenant_id, name))
        _delete_dependants(session, tenant_id, {name}, set(), cascade)
        forget_quotes(session, tenant_id, name)
    _free(store, tenant_id)


def delete_result(store: Store, tenant_id: str, kind: ResultKind, name: str, *, cascade: bool) -> None:
    with store.database.exclusive(tenant_id) as session:
        result = find_result(session, tenant_id, kind, name, whole=False)
        session.delete(result)
        _delete_dependants(session, tenant_id, set(), {result.id}, cascade)
    _free(store, tenant_id)


def delete_tenant(store: Store, tenant_id: str) -> None:
    with store.database.exclusive(tenant_id) as session:
        if session.scalar(owned(Dataset, tenant_id).limit(1)):
            raise ConflictError("The tenant still has datasets. Its admin must delete them first.")
        for table in (Alias, Result, Job, AuditEntry, Key):
            session.execute(delete(table).where(table.tenant_id == tenant_id))
        session.execute(delete(Tenant).where(Tenant.id == tenant_id))
        # Before the commit, since no sweep will look under this tenant again.
        store.objects.delete(store.objects.written_at(tenant_id))


def _delete_dependants(session: Session, tenant_id: str, datasets: set[str], results: set[str], cascade: bool) -> None:
    """A result never outlives its inputs, or it could not be computed again without an erased person."""
    derived = [result.id for result in derived_results(session, tenant_id, datasets=datasets, results=results)]
    unfinished = session.scalars(owned(Job, tenant_id).where(Job.status.in_(UNFINISHED))).all()
    if any(job.kind == "erase" for job in unfinished):
        raise ConflictError("An erasure is under way. Delete this when it has ended.")
    models = results.union(derived)
    jobs = [job for job in unfinished if job.spec.get("model") in models or datasets & job.dataset_versions.keys()]
    if (dependants := derived + [job.id for job in jobs]) and not cascade:
        raise ConflictError(
            f"Results or jobs rest on this ({len(dependants)}, such as {dependants[0]}). "
            "Delete them first, or add ?cascade=true to delete them with it."
        )
    session.execute(delete(Result).where(Result.id.in_(derived)))
    for job in jobs:
        dismiss(session, job)


def _free(store: Store, tenant_id: str) -> None:
    # The rows are gone, so the periodic sweep finishes the work if the storage is down now.
    with suppress(UnavailableError):
        store.objects.delete(find_orphans(store, tenant_id, old_versions=False))
        store.database.drop_old_pages()
