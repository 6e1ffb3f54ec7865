"""Objects that no row owns: old dataset versions, lost attempts, and whatever was deleted or erased.

A key is TENANT/uploads/JOB.FILE or TENANT/outputs/JOB.ATTEMPT.NAME. It is flat so that no empty folders pile up.
"""

from datetime import timedelta

from sqlalchemy import select

from dayloom.store.objects import keys_of
from dayloom.store.rows import UNFINISHED, Dataset, Job, Result, Shard, now
from dayloom.store.store import Store

# An upload is stored before its job's row exists.
_UPLOAD_GRACE = timedelta(hours=1)


def upload_prefix(job: Job) -> str:
    return f"{job.tenant_id}/uploads/{job.id}."


def attempt_prefix(job: Job) -> str:
    return f"{job.tenant_id}/outputs/{job.id}.{job.attempt}."


def find_orphans(store: Store, tenant_id: str, *, old_versions: bool = True) -> set[str]:
    """`old_versions` are those of datasets that still exist. A job or a download may be halfway through one."""
    # The order matters. A job that wrote a listed object is either still seen running, or it finished before that
    # check and the rows read after it own the object.
    written = store.objects.written_at(tenant_id)
    uploaders = {_writer(key) for key in written if "/uploads/" in key}
    with store.database.session() as session:
        ended = set(session.scalars(select(Job.id).where(Job.id.in_(uploaders), Job.status.not_in(UNFINISHED))))
        jobs = session.scalars(select(Job).where(Job.tenant_id == tenant_id, Job.status.in_(UNFINISHED))).all()
        owned = keys_of(job.objects for job in jobs)
        for shard in session.scalars(select(Shard).where(Shard.job_id.in_([job.id for job in jobs]))):
            owned |= keys_of([shard.inputs, shard.outputs])
        for table in (Dataset, Result):
            owned |= keys_of(session.scalars(select(table.objects).where(table.tenant_id == tenant_id)))
        names = select(Dataset.name).where(Dataset.tenant_id == tenant_id)
        batches = select(Job.id).where(Job.tenant_id == tenant_id, Job.kind == "batch", Job.result_id.in_(names))
        spared = set() if old_versions else set(session.scalars(batches))
    busy = tuple(attempt_prefix(job) for job in jobs if job.status == "running")
    arriving, recent = uploaders - ended, now() - _UPLOAD_GRACE

    def is_wanted(key: str) -> bool:
        if "/uploads/" in key:
            return _writer(key) in arriving and written[key] > recent
        return key.startswith(busy) or _writer(key) in spared

    return {key for key in written.keys() - owned if not is_wanted(key)}


def _writer(key: str) -> str:
    return key.rpartition("/")[2].partition(".")[0]
