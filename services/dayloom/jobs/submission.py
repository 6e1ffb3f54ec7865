"""Accepting and cancelling jobs."""

from contextlib import suppress

from sqlalchemy import func
from sqlalchemy.orm import Session

from dayloom.errors import ConflictError, TooManyError, UnavailableError
from dayloom.jobs.lifecycle import dismiss
from dayloom.jobs.specs import Spec
from dayloom.store.catalogue import find_dataset, find_job, find_result, replayed
from dayloom.store.database import owned
from dayloom.store.objects import keys_of
from dayloom.store.rows import UNFINISHED, Job
from dayloom.store.store import Store


def submit(store: Store, job: Job, spec: Spec) -> Job:
    """Checks the spec against what it names and commits the row, or returns the job that this one repeats."""
    with store.database.exclusive(job.tenant_id) as session:
        if earlier := replayed(session, job):
            return earlier
        check_room(session, job.tenant_id, store.settings.max_queued_jobs)
        datasets = [find_dataset(session, job.tenant_id, name) for name in spec.dataset_names()]
        job.kind, job.spec = spec.kind, spec.model_dump(mode="json", exclude_unset=True) | {"kind": spec.kind}
        model = None
        if "model" in job.spec:
            model = find_result(session, job.tenant_id, "model", job.spec["model"])
            job.spec["model"] = model.id
        spec.check(datasets, model)
        job.dataset_versions = {dataset.name: None for dataset in datasets}
        session.add(job)
    return job


def check_room(session: Session, tenant_id: str, limit: int) -> None:
    queued = owned(Job, tenant_id).where(Job.status.in_(UNFINISHED)).order_by(None)
    if session.scalars(queued.with_only_columns(func.count())).one() >= limit:
        raise TooManyError(f"{limit} jobs are queued already. Wait for some to end.")


def cancel(store: Store, tenant_id: str, job_id: str) -> Job:
    """A worker that is running the job notices at its next heartbeat, and can no longer finish it."""
    with store.database.exclusive(tenant_id) as session:
        job = find_job(session, tenant_id, job_id)
        if job.status == "dismissed":
            return job
        if job.status not in UNFINISHED or job.result_id:
            raise ConflictError("The job has done its work or failed already, so it cannot be cancelled.")
        uploads = keys_of([job.objects])
        dismiss(session, job)
        session.refresh(job)
    # Left for the orphan sweep if the storage is down.
    with suppress(UnavailableError):
        store.objects.delete(uploads)
    return job
