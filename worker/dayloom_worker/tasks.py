"""What runs in a worker's child processes."""

import os
from functools import cache

import structlog
from celery import signals

from dayloom.errors import UnavailableError
from dayloom.jobs.runner import run_job
from dayloom.jobs.warm_up import start_warming
from dayloom.logs import configure_logs, crash_site
from dayloom.memory import release_freed_memory
from dayloom.settings import Settings
from dayloom.store.store import Store
from dayloom_worker.broker import TASK, announce, announce_due, create_celery
from dayloom_worker.children import runner_name

app = create_celery(Settings())
log = structlog.get_logger()


class _Child:
    def __init__(self) -> None:
        self.name = runner_name(os.getpid())

    def ask_for_help(self, job_id: str) -> None:
        announce(app, [job_id])

    def abort(self) -> None:
        log.warning("ending the process to stop its job")
        os._exit(1)


@cache
def _store() -> Store:
    return Store(Settings())


def run(job_id: str) -> None:
    try:
        run_job(_store(), job_id, _Child())
    except UnavailableError as error:
        log.warning("job could not be claimed", job_id=job_id, cause=error.detail)
    except Exception as error:
        # Celery would log the message, which may quote data. The job is recovered when its lease runs out.
        log.error("runner crashed", job_id=job_id, site=crash_site(error))
    announce_due(app, _store())
    release_freed_memory()


def _set_up_logs(**_: object) -> None:
    configure_logs()


def _start_child(**_: object) -> None:
    # On a shared machine, answering requests comes before jobs.
    os.nice(10)
    start_warming(_store().settings)


app.task(name=TASK)(run)
signals.setup_logging.connect(_set_up_logs)
signals.worker_process_init.connect(_start_child)
