"""How long work is accepted, and how a job is shown."""

import asyncio
import hashlib
import re
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from fastapi import Depends, Header, Response
from starlette.concurrency import run_in_threadpool

from dayloom.errors import Problem
from dayloom.jobs.specs import Spec
from dayloom.schema import Document
from dayloom.store.catalogue import find_job
from dayloom.store.rows import UNFINISHED, Job, new_id
from dayloom_api.auth import Caller

MAX_WAIT_SECONDS = 60

Status = Literal["accepted", "running", "successful", "failed", "dismissed"]
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=200, description="Sending it again gives the first answer")
]


class ResultLink(Document):
    id: str
    url: str


class JobView(Document):
    id: str
    kind: str
    status: Status
    stage: str
    progress: float
    """From 0 to 1."""
    result: ResultLink | None
    error: Problem | None
    dataset_versions: dict[str, int | None]
    """The version of each dataset that the job read or wrote, once it has succeeded."""
    attempt: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


def job_view(caller: Caller, job: Job, *, listed: bool = False) -> JobView:
    """Reading why another key's job failed is a read of personal data, so a list never shows it."""
    values = {name: getattr(job, name, None) for name in JobView.model_fields}
    if job.status == "successful":
        values["result"] = {"id": job.result_id, "url": f"/v1/{job.result_kind}s/{job.result_id}"}
    if job.error and job.key_id != caller.key.id and (listed or not caller.may_see_persons(job.id)):
        detail = f"The cause may quote personal data. GET /v1/jobs/{job.id} shows it to a key with read-persons."
        values["error"] = job.error | {"detail": detail, "errors": []}
    return JobView.model_validate(values)


def fingerprint(*request: Any) -> str:
    return hashlib.sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


def new_job(caller: Caller, spec: Spec, idempotency_key: str | None) -> Job:
    return Job(
        id=new_id("job"),
        tenant_id=caller.tenant_id,
        key_id=caller.key.id,
        request_id=caller.request.state.request_id,
        idempotency_key=idempotency_key,
        fingerprint=fingerprint(spec.model_dump_json()) if idempotency_key else None,
    )


@dataclass
class Waiter:
    response: Response
    seconds: int

    async def accepted(self, caller: Caller, job: Job) -> JobView:
        caller.gateway.wake_workers()
        self.response.headers["Location"] = f"/v1/jobs/{job.id}"
        return await self.until_done(caller, job)

    async def until_done(self, caller: Caller, job: Job) -> JobView:
        """Holds no thread and no connection between looks."""
        started = time.monotonic()
        while job.status in UNFINISHED and (waited := time.monotonic() - started) < self.seconds:
            if caller.gateway.stopping:
                break
            await asyncio.sleep(min(0.02 + waited / 50, 0.5))
            job = await run_in_threadpool(load_job, caller, job.id)
        if self.seconds:
            self.response.headers["Preference-Applied"] = f"wait={self.seconds}"
        return await run_in_threadpool(job_view, caller, job)


def load_job(caller: Caller, job_id: str) -> Job:
    with caller.store.database.session() as session:
        return find_job(session, caller.tenant_id, job_id)


async def _waiter(
    response: Response,
    prefer: Annotated[str, Header(description=f"`wait=N` waits for the job, up to {MAX_WAIT_SECONDS} s")] = "",
) -> Waiter:
    asked = re.search(r'\bwait\s*=\s*"?([0-9]{1,9})', prefer, re.IGNORECASE)
    return Waiter(response, min(int(asked[1]), MAX_WAIT_SECONDS) if asked else 0)


Waits = Annotated[Waiter, Depends(_waiter)]
