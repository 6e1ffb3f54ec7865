"""Submitting, polling and cancelling jobs."""

from typing import Annotated, Any

from fastapi import Body, Query
from starlette.concurrency import run_in_threadpool

from dayloom.errors import ConflictError
from dayloom.jobs import submission
from dayloom.jobs.specs import EraseSpec, SubmittedSpec
from dayloom.store.catalogue import find_job
from dayloom.store.database import owned
from dayloom.store.rows import UNFINISHED, Job
from dayloom_api.accepting import IdempotencyKey, JobView, Status, Waits, job_view, load_job, new_job
from dayloom_api.auth import Admin, Member, Submitter
from dayloom_api.paging import Page, PageQuery, page_of
from dayloom_api.routing import resource_router

router = resource_router("jobs")

_EXAMPLES = [
    {"kind": "fit", "dataset": "survey", "day_types": 20},
    {"kind": "impute", "dataset": "survey", "model": "current", "draws": 5},
]


class JobQuery(PageQuery):
    status: Status | None = None


@router.post("/jobs", status_code=202)
async def submit_job(
    caller: Submitter,
    spec: Annotated[SubmittedSpec, Body(examples=_EXAMPLES)],
    waiter: Waits,
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Queues a job. It runs after any batches that were sent to its datasets before it."""
    if isinstance(spec, EraseSpec):
        caller.require("admin")
    job = await run_in_threadpool(submission.submit, caller.store, new_job(caller, spec, idempotency_key), spec)
    return await waiter.accepted(caller, job)


@router.get("/jobs", response_model=Page[JobView])
def list_jobs(caller: Member, query: Annotated[JobQuery, Query()]) -> Any:
    jobs = owned(Job, caller.tenant_id)
    if query.status:
        jobs = jobs.where(Job.status == query.status)
    return page_of(caller, jobs, query, lambda job: job_view(caller, job, listed=True))


@router.get("/jobs/{id}")
async def get_job(caller: Member, id: str, waiter: Waits) -> JobView:
    return await waiter.until_done(caller, await run_in_threadpool(load_job, caller, id))


@router.post("/jobs/{id}/cancel")
def cancel_job(caller: Submitter, id: str) -> JobView:
    """Dismisses a queued or running job. Nothing that it did is kept."""
    if load_job(caller, id).kind == "erase":
        caller.require("admin")
    job = submission.cancel(caller.store, caller.tenant_id, id)
    caller.gateway.wake_workers()
    return job_view(caller, job)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(caller: Admin, id: str) -> None:
    """Forgets a job that has ended. Its result stays."""
    with caller.store.database.exclusive(caller.tenant_id) as session:
        job = find_job(session, caller.tenant_id, id)
        if job.status in UNFINISHED:
            raise ConflictError("The job has not ended. Cancel it first.")
        session.delete(job)
