"""A worker's child processes, as its main process sees them, and the jobs that they hold."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import billiard
import psutil
import structlog

from dayloom.jobs import lifecycle
from dayloom.store.rows import Job, new_id
from dayloom.store.store import Store

_WORKER_ID = "_DAYLOOM_WORKER_ID"

log = structlog.get_logger()


def runner_name(pid: int) -> str:
    return f"{os.environ[_WORKER_ID]}/{pid}"


class Children:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: set[Any] = set()
        self._killed = False
        self._id = os.environ[_WORKER_ID] = new_id("worker")

    def jobs(self) -> Sequence[Job]:
        return lifecycle.running(self._store, Job.runner.startswith(self._id))

    def recover_dead(self) -> bool:
        """Requeues the jobs of dead children without waiting for their leases. True if one was killed while idle."""
        # Rows first: a child that is missing from a later look at the processes is surely dead.
        jobs = self.jobs()
        living = set(billiard.active_children())
        if self._killed:
            return False
        dead, self._seen = self._seen - living, living
        names = {runner_name(child.pid) for child in living}
        for job in jobs:
            if job.runner not in names and lifecycle.recover(self._store, job):
                log.warning("job lost its process", job_id=job.id, attempt=job.attempt)
        busy = {job.runner for job in jobs}
        return any(child.exitcode < 0 and runner_name(child.pid) not in busy for child in dead)

    def kill(self) -> None:
        """Nothing that an attempt does counts until it commits, so a child can be killed at any moment."""
        self._killed = True
        for child in billiard.active_children():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(child.pid).kill()
            child.join(5)
