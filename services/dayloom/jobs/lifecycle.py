"""A job's row is the truth. Every change to a claimed job is guarded by its attempt, so a stale worker is harmless."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from dayloom.errors import DayloomError, Problem, StoppedError
from dayloom.store.rows import UNFINISHED, Job, now
from dayloom.store.store import Store

RESEND_AFTER = timedelta(seconds=10)
_RESENT_PER_TENANT = 10


def ended(job: Job, status: str) -> dict[str, Any]:
    """The columns of a job that is over. It lets go of its uploads, and of any names of persons or their files."""
    spec = {name: value for name, value in job.spec.items() if name not in ("person_ids", "files")}
    return {"status": status, "stage": status, "finished_at": now(), "lease_until": None, "objects": {}, "spec": spec}


def failed(job: Job, error: DayloomError) -> dict[str, Any]:
    return ended(job, "failed") | {"error": Problem.of(error).model_dump(mode="json")}


def requeued(stage: str, sent_at: datetime | None = None) -> dict[str, Any]:
    return {"status": "accepted", "stage": stage, "progress": 0.0, "lease_until": None, "sent_at": sent_at}


def leased(store: Store) -> dict[str, Any]:
    return {"lease_until": now() + timedelta(seconds=store.settings.lease_seconds)}


def change(session: Session, job: Job, values: dict[str, Any], *conditions: Any) -> bool:
    """Whether the row still had this job's status and attempt, and so was changed."""
    unchanged = update(Job).where(Job.id == job.id, Job.status == job.status, Job.attempt == job.attempt, *conditions)
    return session.connection().execute(unchanged.values(values)).rowcount == 1


def claim(store: Store, job_id: str) -> Job | None:
    """None if the job is taken, is over, or must wait its turn."""
    with store.database.session() as session:
        job = session.scalar(select(Job).where(Job.id == job_id, Job.status == "accepted"))
        if job is None:
            return None
        if job not in _runnable(session, Job.tenant_id == job.tenant_id, Job.number <= job.number):
            change(session, job, requeued("waiting for an earlier job"))
            return None
        start = {"status": "running", "stage": "starting", "attempt": job.attempt + 1, "started_at": now()}
        if not change(session, job, start | leased(store)):
            return None
        session.refresh(job)
        return job


def due(store: Store) -> list[str]:
    """Jobs to announce to the workers: those not yet sent, and the oldest of those whose message may be lost."""
    job_ids, resent = [], dict[str, int]()
    with store.database.session() as session:
        for job in _runnable(session):
            if job.sent_at:
                resent[job.tenant_id] = resent.get(job.tenant_id, 0) + 1
                if job.sent_at > now() - RESEND_AFTER or resent[job.tenant_id] > _RESENT_PER_TENANT:
                    continue
            if change(session, job, {"sent_at": now()}, Job.sent_at == job.sent_at):
                job_ids.append(job.id)
    return job_ids


def recover_expired(store: Store) -> None:
    """Requeues jobs whose worker went silent, and fails one that keeps doing that to its workers."""
    expired = Job.lease_until < now()
    with store.database.session() as session:
        for job in session.scalars(select(Job).where(Job.status == "running", expired).order_by(Job.number)).all():
            crashes = job.crashes + 1
            values = requeued("queued again after its worker was lost")
            if crashes >= store.settings.max_crashes:
                detail = f"The job's worker died {crashes} times while running it, perhaps for lack of memory."
                values = failed(job, StoppedError(detail))
            change(session, job, values | {"crashes": crashes}, expired)


def _runnable(session: Session, *conditions: Any) -> Iterator[Job]:
    """Accepted jobs with nothing to wait for.

    A job waits for earlier batches to its datasets, so batches land in order and a fit sees what was sent before it.
    An erasure runs alone in its tenant, so that nothing is computed from the days that it is removing.
    """
    busy, erasing, loading = set[str](), set[str](), set[tuple[str, str]]()
    for job in session.scalars(select(Job).where(Job.status.in_(UNFINISHED), *conditions).order_by(Job.number)).all():
        datasets = {(job.tenant_id, name) for name in job.dataset_versions}
        waits = job.tenant_id in (busy if job.kind == "erase" else erasing) or datasets & loading
        if job.status == "accepted" and not waits:
            yield job
        busy.add(job.tenant_id)
        if job.kind == "erase":
            erasing.add(job.tenant_id)
        if job.kind == "batch":
            loading |= datasets
