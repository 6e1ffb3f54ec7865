"""One attempt at one job, from claim to result."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog
from sqlalchemy.orm import Session

from dayloom.errors import DayloomError, StoppedError, UnavailableError
from dayloom.jobs import lifecycle
from dayloom.jobs.lease import Host, Lease, LeaseLostError
from dayloom.jobs.shards import help_with
from dayloom.jobs.specs import parse_spec
from dayloom.jobs.work import CRASHES, Work
from dayloom.logs import crash_site
from dayloom.store.objects import keys_of
from dayloom.store.orphans import attempt_prefix, find_orphans, upload_prefix
from dayloom.store.rows import Job, now
from dayloom.store.store import Store

log = structlog.get_logger()


def run_job(store: Store, job_id: str, host: Host) -> None:
    job = lifecycle.claim(store, job_id, host.name)
    if job is None:
        help_with(store, job_id, host)
        return
    context = {"job_id": job.id, "request_id": job.request_id, "kind": job.kind, "attempt": job.attempt}
    with structlog.contextvars.bound_contextvars(**context), Lease(store, job, host) as lease:
        log.info("job started")
        started, work = time.perf_counter(), Work(store, job, host, lease.progress)
        try:
            status = _attempt(work)
        except LeaseLostError:
            status = "abandoned"
        log.info("job ended", status=status, seconds=round(time.perf_counter() - started, 3))
    # Left for the orphan sweep if the storage is down.
    with suppress(UnavailableError):
        _clean_up(work, status)


def _clean_up(work: Work, status: str) -> None:
    store, job = work.store, work.job
    if status == "successful":
        store.objects.delete(keys_of([job.objects]) | work.scratch)
    else:
        # The rows decide, because an attempt whose commit was never acknowledged may have landed all the same.
        own = (upload_prefix(job), attempt_prefix(job))
        store.objects.delete([key for key in find_orphans(store, job.tenant_id) if key.startswith(own)])


def _attempt(work: Work) -> str:
    job = work.job
    try:
        return _succeed(work)
    except LeaseLostError:
        raise
    except UnavailableError:
        values = lifecycle.requeued("waiting for the database or storage", sent_at=now())
    except DayloomError as error:
        values = lifecycle.failed(job, error)
    except MemoryError:
        values = lifecycle.failed(job, StoppedError("The job needed more memory than its worker has."))
    except CRASHES as error:
        log.error("job crashed", site=crash_site(error))
        values = lifecycle.failed(job, DayloomError(f"Dayloom failed unexpectedly. The log has more under {job.id}."))
    return _record(work, values)


def _succeed(work: Work) -> str:
    job = work.job
    if job.kind != "erase":
        work.run(parse_spec(job.spec))
        return _record(work, work.outcome() | _successful(job), work.apply)
    # An erasure is not done until the old objects are gone, so its rows land first and a retry resumes from there.
    if job.result_id is None:
        work.run(parse_spec(job.spec))
        landed = work.outcome() | lifecycle.without_inputs(job) | {"status": "running"}
        _record(work, landed, work.apply, Job.result_id.is_(None))
    work.store.objects.delete(find_orphans(work.store, job.tenant_id))
    work.store.database.drop_old_pages()
    return _record(work, _successful(job))


def _successful(job: Job) -> dict[str, Any]:
    return lifecycle.ended(job, "successful") | {"progress": 1.0}


def _record(
    work: Work, values: dict[str, Any], apply: Callable[[Session], None] | None = None, *conditions: Any
) -> str:
    """Changes the job's row and applies its work in one transaction, waiting out a short outage."""
    deadline = time.monotonic() + work.store.settings.lease_seconds
    while time.monotonic() < deadline:
        try:
            with work.store.database.exclusive(work.job.tenant_id) as session:
                if not lifecycle.change(session, work.job, values, *conditions):
                    break
                if apply:
                    apply(session)
            return str(values["status"])
        except UnavailableError:
            time.sleep(0.5)
    raise LeaseLostError
