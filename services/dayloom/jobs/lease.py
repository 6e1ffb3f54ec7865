"""The thread that keeps a running job's claim alive, reports its progress and enforces its limits."""

import threading
import time
from contextlib import suppress
from typing import Any, Protocol, Self

import psutil

from dayloom.errors import StoppedError, UnavailableError
from dayloom.jobs import lifecycle
from dayloom.settings import MEBIBYTE
from dayloom.store.rows import Job
from dayloom.store.store import Store

_TICK_SECONDS = 0.25
_RENEW_SECONDS = 1
_GRACE_SECONDS = 15
# Short, since memory may still be growing.
_LIMIT_GRACE_SECONDS = 1


class Host(Protocol):
    """The process that a job runs in."""

    name: str

    def ask_for_help(self, job_id: str) -> None:
        """Wakes another worker to take shards of a running job, best effort."""

    def abort(self) -> None:
        """Ends the process: the only way to stop work that never reports progress."""


class LeaseLostError(Exception):
    """The job was cancelled, taken over or ended by a limit, so this attempt must stop."""


class Lease:
    def __init__(self, store: Store, job: Job, host: Host) -> None:
        self._store, self._job, self._host = store, job, host
        self._state = {"stage": job.stage, "progress": 0.0}
        self._lost = False
        self._left = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._thread.join()

    def progress(self, stage: str, done: float) -> None:
        if self._lost:
            raise LeaseLostError
        self._state = {"stage": stage, "progress": round(min(float(done), 0.99), 3)}

    def _watch(self) -> None:
        started = renewed = time.monotonic()
        reported = self._state
        while not self._lost and not self._left.wait(_TICK_SECONDS):
            if ending := self._ending(time.monotonic() - started):
                with suppress(UnavailableError):
                    self._change(ending)
                self._lost = True
                if not self._left.wait(_LIMIT_GRACE_SECONDS):
                    self._host.abort()
            elif reported is not self._state or time.monotonic() - renewed > _RENEW_SECONDS:
                reported, renewed = self._state, time.monotonic()
                # Through an outage the work goes on; the guard on finishing decides whether it counts.
                with suppress(UnavailableError):
                    self._lost = not self._change(reported | lifecycle.leased(self._store))
        if not self._left.wait(_GRACE_SECONDS):
            self._host.abort()

    def _ending(self, seconds: float) -> dict[str, Any] | None:
        settings = self._store.settings
        if seconds > settings.job_seconds:
            limit = f"time limit of {settings.job_seconds:g} seconds (DAYLOOM_JOB_SECONDS)"
        elif psutil.Process().memory_info().rss > settings.job_memory_bytes:
            limit = f"memory limit of {settings.job_memory_bytes // MEBIBYTE} MiB (DAYLOOM_JOB_MEMORY_BYTES)"
        else:
            return None
        return lifecycle.failed(self._job, StoppedError(f"The job passed its {limit}. Send less, or raise the limit."))

    def _change(self, values: dict[str, Any]) -> bool:
        with self._store.database.session() as session:
            return lifecycle.change(session, self._job, values)
