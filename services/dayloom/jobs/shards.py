"""A large job split into shards that any worker may take.

The job's own worker takes shards too, and in the end any that were lost, so a job never waits for a free worker. A
finished shard is kept if the job starts again.
"""

import hashlib
import time
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import orjson
from sqlalchemy import ColumnElement, or_, select, update

from dayloom.jobs import lifecycle
from dayloom.jobs.lease import Host, LeaseLostError
from dayloom.jobs.warm_up import wait_until_compiled
from dayloom.jobs.work import Work
from dayloom.progress import Progress, span
from dayloom.store.contents import ContentWriter
from dayloom.store.objects import Manifest
from dayloom.store.orphans import attempt_prefix
from dayloom.store.rows import Job, Json, Shard, now
from dayloom.store.store import Store


class Task(NamedTuple):
    kind: str
    """A module of `dayloom.jobs`, with a function `run_shard(inputs, options, writer, progress)`."""
    inputs: Manifest
    options: Json

    @property
    def name(self) -> str:
        """The same for the same work, whichever attempt asks for it."""
        contents = {name: [part["sha256"] for part in parts] for name, parts in self.inputs.items()}
        return hashlib.sha256(
            orjson.dumps([self.kind, contents, self.options], option=orjson.OPT_SORT_KEYS)
        ).hexdigest()


def run_shards(work: Work, tasks: Sequence[Task], stage: str, progress: Progress) -> list[Manifest]:
    """The outputs of each task, in order."""
    store, job, by_name = work.store, work.job, {task.name: task for task in tasks}
    wanted = (Shard.job_id == job.id) & Shard.name.in_(by_name)
    with store.database.exclusive(job.tenant_id) as session:
        if not lifecycle.change(session, job, lifecycle.leased(store)):
            raise LeaseLostError
        known = set(session.scalars(select(Shard.name).where(wanted)))
        new = {name: task for name, task in by_name.items() if name not in known}
        session.add_all(Shard(job_id=job.id, name=name, **task._asdict()) for name, task in new.items())
    while True:
        with store.database.session() as session:
            done = len(session.scalars(select(Shard.number).where(wanted, Shard.done)).all())
            if done == len(by_name):
                outputs = {shard.name: shard.outputs for shard in session.scalars(select(Shard).where(wanted))}
                return [outputs[task.name] for task in tasks]
        step = span(progress, done / len(by_name), (done + 1) / len(by_name))
        step(stage, 0.0)
        if not _do_next(store, job, wanted, work.host, step):
            time.sleep(0.05)


def help_with(store: Store, job_id: str, host: Host) -> None:
    """Takes a running job's shards until none is left, or until another job needs this process."""
    while True:
        with store.database.session() as session:
            job = session.scalar(select(Job).where(Job.id == job_id, Job.status == "running"))
            queued = session.scalar(select(Job.id).where(Job.status == "accepted", Job.sent_at.is_not(None)).limit(1))
        if job is None or queued or not _do_next(store, job, Shard.job_id == job_id, host, None):
            return


def _do_next(store: Store, job: Job, among: ColumnElement[bool], host: Host, progress: Progress | None) -> bool:
    """Whether there was a shard to take."""
    free = or_(Shard.lease_until.is_(None), Shard.lease_until < now())
    with store.database.exclusive(job.tenant_id) as session:
        found = session.scalars(select(Shard).where(among, ~Shard.done, free).order_by(Shard.number).limit(2)).all()
        if not found:
            return False
        shard = found[0]
        shard.attempt, shard.lease_until = shard.attempt + 1, lifecycle.leased(store)["lease_until"]
    if len(found) > 1:
        host.ask_for_help(job.id)

    def renew(stage: str, done: float) -> None:
        if progress:
            progress(stage, done)
        if not _change(store, job, shard, lifecycle.leased(store)):
            raise _ShardLostError

    writer = ContentWriter(store.objects, f"{attempt_prefix(job)}shard-{shard.number}-{shard.attempt}.")
    try:
        wait_until_compiled(renew)
        import_module(f"dayloom.jobs.{shard.kind}").run_shard(
            store.contents(shard.inputs), shard.options, writer, renew
        )
    except _ShardLostError:
        return True
    except BaseException:
        # If the fault is the shard's, the job's own worker will meet it too, and fail the job.
        _change(store, job, shard, {"lease_until": None})
        raise
    _change(store, job, shard, {"done": True, "outputs": writer.manifest})
    return True


class _ShardLostError(Exception):
    """Someone else has the shard now, or its job has moved on."""


def _change(store: Store, job: Job, shard: Shard, values: Json) -> bool:
    """Objects are safe from the orphan sweep only while the attempt that they were written under is running."""
    held = update(Shard).where(Shard.job_id == job.id, Shard.name == shard.name, Shard.attempt == shard.attempt)
    with store.database.exclusive(job.tenant_id) as session:
        running = session.scalar(
            select(Job.id).where(Job.id == job.id, Job.status == "running", Job.attempt == job.attempt)
        )
        changed = session.connection().execute(held.values(values if running else {"lease_until": None}))
    return bool(running and changed.rowcount)
