"""The Celery application. A message carries a job's id and only wakes a worker."""

from contextlib import suppress

import structlog
from celery import Celery
from kombu.transport.sqlalchemy import Transport as SqlTransport

from dayloom.errors import UnavailableError
from dayloom.jobs.lifecycle import due
from dayloom.settings import Settings
from dayloom.store.store import Store

QUEUE = "dayloom"
TASK = "dayloom.run"

# The transport option of the same name crashes this transport.
SqlTransport.polling_interval = 0.04

log = structlog.get_logger()


def create_celery(settings: Settings) -> Celery:
    app = Celery("dayloom", set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # With late acknowledgement Redis would start a healthy long job again. Leases recover lost ones instead.
        task_acks_late=False,
        # It applies only to late acknowledgement, but Celery warns at every reconnection unless it is set.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        broker_connection_timeout=2,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # After a fork, numba, polars and obstore hang.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=120,
        worker_lost_wait=1,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        # In KiB. A child that a large job has bloated is replaced, so that the next job gets its whole limit.
        worker_max_memory_per_child=settings.job_memory_bytes // 2 // 1024,
    )
    if settings.broker_url:
        app.conf.broker_url = settings.broker_url.get_secret_value()
    else:
        app.conf.broker_url = f"sqla+sqlite:///{settings.private_file('broker.db')}"
    if is_embedded(app):
        # This transport acknowledges only between polls, so a limit on prefetching would stall a burst of jobs.
        app.conf.update(worker_prefetch_multiplier=0, broker_transport_options={"max_retries": 0})
    else:
        timeouts = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
        app.conf.update(worker_prefetch_multiplier=1, worker_disable_prefetch=True, broker_transport_options=timeouts)
    return app


def is_embedded(app: Celery) -> bool:
    return bool(app.conf.broker_url.startswith("sqla"))


def prepare_queue(app: Celery) -> None:
    """Two processes that both create the embedded queue collide, and it never drops delivered messages itself."""
    if is_embedded(app):
        with app.connection_for_write() as connection:
            connection.default_channel.queue_declare(QUEUE)
            connection.default_channel.queue_purge(QUEUE)


def announce_due(app: Celery, store: Store, *, resend: bool = False) -> None:
    # The sweeper reports the outage, and announces these jobs after it.
    with suppress(UnavailableError):
        announce(app, due(store, resend=resend))


def announce(app: Celery, job_ids: list[str]) -> None:
    """Best effort: an idle worker sends again for a job whose message was lost."""
    try:
        for job_id in job_ids:
            app.send_task(TASK, args=[job_id])
    # Each transport raises errors of its own.
    except Exception as error:
        log.warning("jobs could not be announced", cause=type(error).__name__)
