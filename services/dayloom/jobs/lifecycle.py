"""A job's row is the truth. Every change to a claimed job is guarded by its attempt, so a stale worker is harmless."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Update, delete, select, update
from sqlalchemy.orm import Session

from dayloom.errors import DayloomError, Problem, StoppedError
from dayloom.store.rows import UNFINISHED, Job, Shard, now
from dayloom.store.store import Store

RESEND_AFTER = timedelta(seconds=10)
_RESENT_PER_TENANT = 10


def without_inputs(job: Job) -> dict[str, Any]:
    """The columns of a job that lets go of its uploads, and of all that may name a person."""
    spec = {name: value for name, value in job.spec.items() if name not in ("person_ids", "files", "layout")}
    return {"objects": {}, "spec": spec}


def ended(job: Job, status: str) -> dict[str, Any]:
    return {"status": status, "stage": status, "finished_at": now(), "lease_until": None} | without_inputs(job)


def failed(job: Job, error: DayloomError) -> dict[str, Any]:
    return ended(job, "failed") | {"error": Problem.of(error).model_dump(mode="json")}


def requeued(stage: str, sent_at: datetime | None = None) -> dict[str, Any]:
    return {"status": "accepted", "stage": stage, "progress": 0.0, "lease_until": None, "sent_at": sent_at}


def leased(store: Store) -> dict[str, Any]:
    return {"lease_until": now() + timedelta(seconds=store.settings.lease_seconds)}


def change(session: Session, job: Job, values: dict[str, Any], *conditions: Any) -> bool:
    """Whether the row still had this job's status and attempt, and so was changed."""
    unchanged = update(Job).where(Job.id == job.id, Job.status == job.status, Job.attempt == job.attempt, *conditions)
    return _update(session, job, unchanged.values(values), lets_go="objects" in values)


def dismiss(session: Session, job: Job) -> None:
    """Under the tenant's lock, whoever has claimed the job meanwhile."""
    unfinished = update(Job).where(Job.id == job.id, Job.status.in_(UNFINISHED))
    _update(session, job, unfinished.values(ended(job, "dismissed")), lets_go=True)


def _update(session: Session, job: Job, statement: Update, *, lets_go: bool) -> bool:
    changed = session.connection().execute(statement).rowcount == 1
    # Shards go with the uploads, and for the same reason: they name persons.
    if changed and lets_go:
        session.execute(delete(Shard).where(Shard.job_id == job.id))
    return changed


def claim(store: Store, job_id: str, runner: str) -> Job | None:
    """None if the job is taken, is over, or must wait its turn."""
    with store.database.session() as session:
        job = session.scalar(select(Job).where(Job.id == job_id, Job.status == "accepted"))
        if job is None:
            return None
        if job not in _runnable(session, Job.tenant_id == job.tenant_id, Job.number <= job.number):
            change(session, job, requeued("waiting for an earlier job"))
            return None
        start = {"status": "running", "stage": "starting", "attempt": job.attempt + 1, "started_at": now()}
        if not change(session, job, start | leased(store) | {"runner": runner}):
            return None
        session.refresh(job)
        return job


def due(store: Store, *, resend: bool) -> list[str]:
    """Jobs to announce: those not yet sent and, with `resend`, the oldest of those whose message may be lost."""
    job_ids, resent = [], dict[str, int]()
    with store.database.session() as session:
        for job in _runnable(session):
            if job.sent_at:
                resent[job.tenant_id] = resent.get(job.tenant_id, 0) + 1
                if not resend or job.sent_at > now() - RESEND_AFTER or resent[job.tenant_id] > _RESENT_PER_TENANT:
                    continue
            if change(session, job, {"sent_at": now()}, Job.sent_at == job.sent_at):
                job_ids.append(job.id)
    return job_ids


def running(store: Store, *conditions: Any) -> Sequence[Job]:
    with store.database.session() as session:
        return session.scalars(select(Job).where(Job.status == "running", *conditions)).all()


def recover(store: Store, job: Job, *conditions: Any) -> bool:
    """Requeues a job whose process was lost, and fails one that keeps doing that to its processes."""
    crashes = job.crashes + 1
    values = requeued("queued again after its worker was lost")
    if crashes >= store.settings.max_crashes:
        detail = f"The job's worker died {crashes} times while running it, perhaps for lack of memory."
        values = failed(job, StoppedError(detail))
    with store.database.session() as session:
        return change(session, job, values | {"crashes": crashes}, *conditions)


def hand_back(store: Store, job: Job) -> None:
    """For a job that was stopped through no fault of its own."""
    with store.database.session() as session:
        change(session, job, requeued("queued again after its worker was shut down"))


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
