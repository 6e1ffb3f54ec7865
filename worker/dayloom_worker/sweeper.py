"""Housekeeping that every worker runs. Its updates are conditional, so several can run at once."""

import threading
import time
from collections.abc import Callable

import structlog
from sqlalchemy import select

from dayloom.errors import UnavailableError
from dayloom.jobs.lifecycle import recover_expired
from dayloom.logs import crash_site
from dayloom.store.orphans import find_orphans
from dayloom.store.rows import Tenant
from dayloom.store.store import Store

log = structlog.get_logger()


def start_sweeping(store: Store, announce: Callable[[], None]) -> None:
    orphans: set[str] = set()

    def sweep_jobs() -> None:
        recover_expired(store)
        announce()

    def sweep_objects() -> None:
        with store.database.session() as session:
            tenant_ids = session.scalars(select(Tenant.id)).all()
        found = set[str]().union(*(find_orphans(store, tenant_id) for tenant_id in tenant_ids))
        # An object goes only when two sweeps agree, so a reader of a dataset's last version has time to finish.
        store.objects.delete(found & orphans)
        orphans.clear()
        orphans.update(found)

    for sweep, seconds in ((sweep_jobs, 1.0), (sweep_objects, store.settings.orphan_sweep_seconds)):
        threading.Thread(target=_repeat, args=(sweep, seconds), daemon=True).start()


def _repeat(sweep: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            sweep()
        except UnavailableError as error:
            log.warning("sweep postponed", cause=error.detail)
        except Exception as error:
            log.error("sweep crashed", site=crash_site(error))
        time.sleep(seconds)
