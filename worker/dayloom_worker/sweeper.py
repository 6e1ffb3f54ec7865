"""Housekeeping that every worker runs. Its updates are conditional, so several can run at once."""

import threading
import time
from collections.abc import Callable

import structlog
from sqlalchemy import select

from dayloom.errors import UnavailableError
from dayloom.jobs import lifecycle
from dayloom.logs import crash_site
from dayloom.store.orphans import find_orphans
from dayloom.store.rows import Job, Tenant, now
from dayloom.store.store import Store

# After an outage of the database every lease has run out, and healthy workers need a moment to renew theirs.
_SETTLING_SECONDS = 5

log = structlog.get_logger()


class LeaseSweep:
    """Recovers the jobs of workers that have gone silent."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._settled_at = 0.0

    def __call__(self) -> None:
        expired = Job.lease_until < now()
        try:
            jobs = lifecycle.running(self._store, expired)
        except UnavailableError:
            self._settled_at = time.monotonic() + _SETTLING_SECONDS
            raise
        for job in jobs:
            if time.monotonic() > self._settled_at and lifecycle.recover(self._store, job, expired):
                log.warning("job lost its worker", job_id=job.id, attempt=job.attempt)


class OrphanSweep:
    """An object goes only when two sweeps agree, so a reader of a dataset's last version has time to finish."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._suspects: set[str] = set()

    def __call__(self) -> None:
        with self._store.database.session() as session:
            tenant_ids = session.scalars(select(Tenant.id)).all()
        found = set[str]().union(*(find_orphans(self._store, tenant_id) for tenant_id in tenant_ids))
        self._store.objects.delete(found & self._suspects)
        self._suspects = found


def repeat(sweep: Callable[[], None], seconds: float) -> None:
    """In the background, for as long as the process lives."""

    def loop() -> None:
        was_down = False
        while True:
            try:
                sweep()
                was_down = False
            except UnavailableError as error:
                if not was_down:
                    log.warning("sweep postponed", cause=error.detail)
                was_down = True
            except Exception as error:
                log.error("sweep crashed", site=crash_site(error))
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()
