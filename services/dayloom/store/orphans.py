"""Objects that no row owns: old dataset versions, lost attempts, and whatever was deleted or erased."""

from datetime import timedelta

from sqlalchemy import select

from dayloom.store.objects import keys_of
from dayloom.store.rows import UNFINISHED, Dataset, Job, Result, now
from dayloom.store.store import Store

# An upload is stored before its job's row exists.
_UPLOAD_GRACE = timedelta(hours=1)


def upload_prefix(tenant_id: str, job_id: str) -> str:
    return f"{tenant_id}/uploads/{job_id}"


def attempt_prefix(job: Job) -> str:
    return f"{job.tenant_id}/outputs/{job.id}/{job.attempt}"


def find_orphans(store: Store, tenant_id: str) -> set[str]:
    # The order matters. A job that wrote a listed object is either still seen running, or it finished before that
    # check and the rows read after it own the object.
    written = store.objects.written_at(tenant_id)
    with store.database.session() as session:
        jobs = session.scalars(select(Job).where(Job.tenant_id == tenant_id, Job.status.in_(UNFINISHED))).all()
        owned = keys_of(job.objects for job in jobs)
        for table in (Dataset, Result):
            owned |= keys_of(session.scalars(select(table.objects).where(table.tenant_id == tenant_id)))
        uploaders = {key.split("/")[2] for key in written if key.startswith(upload_prefix(tenant_id, ""))}
        ended = set(session.scalars(select(Job.id).where(Job.id.in_(uploaders), Job.status.not_in(UNFINISHED))))
    busy = tuple(f"{attempt_prefix(job)}/" for job in jobs if job.status == "running")
    arriving = tuple(f"{upload_prefix(tenant_id, job_id)}/" for job_id in uploaders - ended)
    recent = now() - _UPLOAD_GRACE
    return {
        key
        for key, time in written.items()
        if key not in owned and not key.startswith(busy) and not (key.startswith(arriving) and time > recent)
    }


def free_orphans(store: Store, tenant_id: str) -> None:
    store.objects.delete(find_orphans(store, tenant_id))
