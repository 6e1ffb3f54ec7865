"""What an erasure does to rows, and the record that it leaves, which does not say who was erased."""

from collections.abc import Collection

from sqlalchemy import delete, or_, update
from sqlalchemy.orm import Session

from dayloom.errors import InvalidInputError, TooLargeError
from dayloom.schema import Document
from dayloom.store.database import owned
from dayloom.store.rows import Alias, AuditEntry, Job, Result, now

_QUOTING_ERRORS = tuple(f":{error.code}" for error in (InvalidInputError, TooLargeError))
_REMOVED = "The details of this failure were removed when a person was erased or their dataset was deleted."


class Replacement(Document):
    id: str
    successor: str | None
    reason: str | None = None
    """Why there is no successor."""


class ErasureSummary(Document):
    person_counts: dict[str, int]
    """How many persons were removed from each dataset."""
    not_found: int
    """How many of the ids were in no dataset."""
    replacements: list[Replacement]


def supersede(session: Session, result_id: str, successor_id: str | None) -> None:
    """Empties a result. Its id, its aliases and the ids that it had itself replaced all lead to the successor."""
    session.execute(
        update(Result).where(Result.id == result_id).values(erased_at=now(), document={}, objects={}, spec={})
    )
    replaced = or_(Result.id == result_id, Result.successor_id == result_id)
    session.execute(update(Result).where(replaced).values(successor_id=successor_id))
    named = Alias.target == result_id
    session.execute(
        update(Alias).where(named).values(target=successor_id) if successor_id else delete(Alias).where(named)
    )


def forget_mentions(session: Session, tenant_id: str, person_ids: Collection[str]) -> None:
    reads = update(AuditEntry).where(AuditEntry.tenant_id == tenant_id, AuditEntry.person_id.in_(person_ids))
    session.execute(reads.values(person_id=None))
    forget_quotes(session, tenant_id)


def forget_quotes(session: Session, tenant_id: str, dataset: str | None = None) -> None:
    """A failed job's error may quote rows or the names of files. Removes that from one dataset's jobs, or from all."""
    # Not filtered in SQL, where Postgres refuses to look into JSON that holds a NUL.
    for job in session.scalars(owned(Job, tenant_id).where(Job.status == "failed")).all():
        if dataset in (None, *job.dataset_versions) and job.error and job.error["type"].endswith(_QUOTING_ERRORS):
            job.error = job.error | {"detail": _REMOVED, "errors": []}
