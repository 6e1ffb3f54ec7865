"""Runs a worker until it is told to stop."""

import os
import signal
import sys
import tempfile
import threading
from pathlib import Path

from celery import signals

from dayloom.logs import configure_logs
from dayloom.settings import Settings
from dayloom.store.store import Store
from dayloom_worker.broker import announce_due
from dayloom_worker.sweeper import start_sweeping
from dayloom_worker.tasks import ALIVE_FILE_VARIABLE, app


def run_worker(*, supervised: bool = False) -> None:
    """On SIGTERM or SIGINT, running jobs go back to the queue. A supervised worker also stops when its input closes."""
    configure_logs()
    store = Store(Settings())
    with tempfile.TemporaryDirectory(prefix="dayloom-worker-") as folder:
        alive = Path(folder, "alive")
        alive.touch()
        os.environ[ALIVE_FILE_VARIABLE] = str(alive)
        signals.worker_shutting_down.connect(lambda **_: alive.unlink(missing_ok=True), weak=False)
        start_sweeping(store, lambda: announce_due(app, store))
        if supervised:
            threading.Thread(target=_stop_with_supervisor, daemon=True).start()
        app.set_current()
        worker = app.Worker(
            hostname=f"dayloom-{os.getpid()}@{os.uname().nodename}",
            concurrency=store.settings.concurrency,
            include=["dayloom_worker.tasks"],
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker.start()


def _stop_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
