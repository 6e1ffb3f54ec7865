"""Runs a worker until it is told to stop.

Celery's own ways of stopping wait for the job, for the broker, or for children that are deep in compiled code. The
rows make all that needless, so Celery runs in a thread, and the main thread kills the children and hands their jobs
back.
"""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

import billiard
import structlog
from celery.exceptions import SecurityWarning

from dayloom.errors import UnavailableError
from dayloom.jobs.lifecycle import hand_back
from dayloom.logs import configure_logs
from dayloom.settings import Settings
from dayloom.store.store import Store
from dayloom_worker.broker import announce_due, is_embedded
from dayloom_worker.children import Children
from dayloom_worker.sweeper import LeaseSweep, OrphanSweep, repeat
from dayloom_worker.tasks import app

log = structlog.get_logger()


def run_worker(*, supervised: bool = False) -> NoReturn:
    """On SIGTERM or SIGINT, running jobs go back to the queue. A supervised worker also stops when its input closes."""
    configure_logs()
    exit_codes = SimpleQueue[int]()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: exit_codes.put(0))
    store = Store(Settings())
    children, worker = Children(store), _create_worker(store.settings)

    def consume() -> None:
        # Children inherit the mask, so Ctrl-C in a terminal does not interrupt them halfway through starting.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            worker.start()
        finally:
            exit_codes.put(1)

    def tend() -> None:
        if children.recover_dead() and is_embedded(app):
            # The embedded pool's children share one pipe, and an idle one takes the lock on it to its grave.
            log.error("an idle child was killed, so the worker must be started again")
            exit_codes.put(1)
        # Only a worker with room asks again for queued jobs, so messages do not pile up while none has any.
        announce_due(app, store, resend=len(children.jobs()) < store.settings.concurrency)
        # For health checks, since a worker has no port.
        store.settings.private_file("worker.alive").touch()

    def follow_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)
        exit_codes.put(0)

    consumer = threading.Thread(target=consume, daemon=True)
    consumer.start()
    while consumer.is_alive() and not worker.pool.active:
        time.sleep(0.01)
    repeat(tend, 1)
    repeat(LeaseSweep(store), 1)
    repeat(OrphanSweep(store), store.settings.orphan_sweep_seconds)
    if supervised:
        threading.Thread(target=follow_supervisor, daemon=True).start()
    log.info("worker started", concurrency=store.settings.concurrency)
    exit_code = exit_codes.get()
    try:
        _stop(worker, children, store)
    finally:
        os._exit(exit_code)


def _create_worker(settings: Settings) -> Any:
    class Unsignalled(app.Worker):  # type: ignore[misc]
        def install_platform_tweaks(self, worker: object) -> None:
            """The signals are the main thread's."""

    # The pool's semaphores are left to billiard's tracker, a process that removes them however the worker ends.
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [os.getenv("PYTHONWARNINGS"), "ignore:semaphore_tracker"]))
    # Celery's warning against running as root recommends an option that `dayloom worker` does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    billiard.get_logger().propagate = True
    # Jobs run side by side, and one's idle threads must not spin on the cores that another needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    app.set_current()
    app.set_default()
    return Unsignalled(
        hostname=f"dayloom-{os.getpid()}@{os.uname().nodename}",
        concurrency=settings.concurrency,
        include=["dayloom_worker.tasks"],
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )


def _stop(worker: Any, children: Children, store: Store) -> None:
    # Celery would take the children's deaths for errors, and an open pool would replace them.
    logging.disable()
    worker.pool.close()
    children.kill()
    # Otherwise they are recovered when their leases run out.
    with suppress(UnavailableError):
        for job in children.jobs():
            hand_back(store, job)
            log.info("job handed back", job_id=job.id, attempt=job.attempt)
    log.info("worker stopped")
