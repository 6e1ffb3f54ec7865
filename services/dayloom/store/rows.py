"""The database's tables. A change here needs a migration."""

import re
import secrets
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, ForeignKey, Index, Integer, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.types import TypeDecorator

from dayloom.store.objects import Manifest

Json = dict[str, Any]
UNFINISHED = ("accepted", "running")


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def is_id(text: str) -> bool:
    return re.fullmatch("[a-z]+_[0-9a-f]{20}", text) is not None


class _Utc(TypeDecorator[datetime]):
    """SQLite forgets the zone, and Postgres answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {datetime: _Utc, Json: JSON, Manifest: JSON, list[str]: JSON}

    # Creation order, which lists page by and jobs queue by. Only a plain INTEGER counts up in SQLite.
    number: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True, sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Tenant(Row):
    __tablename__ = "tenants"

    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(unique=True)
    disclosure: Mapped[Json] = mapped_column(default=dict)


class Owned(Row):
    __abstract__ = True

    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), index=True)


class Replayable(Owned):
    """Made by a request that can safely be sent again."""

    __abstract__ = True

    idempotency_key: Mapped[str | None]
    fingerprint: Mapped[str | None]


class Key(Owned):
    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    scopes: Mapped[list[str]]
    revoked_at: Mapped[datetime | None]


class Dataset(Replayable):
    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("tenant_id", "name"), UniqueConstraint("tenant_id", "idempotency_key"))

    name: Mapped[str]
    kind: Mapped[str]
    settings: Mapped[Json]
    version: Mapped[int] = mapped_column(default=0)
    document: Mapped[Json] = mapped_column(default=dict)
    objects: Mapped[Manifest] = mapped_column(default=dict)


class Result(Owned):
    """A model, or anything else that a job computes."""

    __tablename__ = "results"

    id: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    job_id: Mapped[str]
    spec: Mapped[Json]
    """The job as it was submitted, so that it can be run again when a person is erased."""
    dataset_versions: Mapped[Json]
    model_id: Mapped[str | None]
    document: Mapped[Json] = mapped_column(deferred=True)
    objects: Mapped[Manifest] = mapped_column(deferred=True)
    erased_at: Mapped[datetime | None]
    successor_id: Mapped[str | None]


class Alias(Owned):
    __tablename__ = "aliases"
    __table_args__ = (UniqueConstraint("tenant_id", "name"),)

    name: Mapped[str]
    target: Mapped[str] = mapped_column(ForeignKey("results.id", ondelete="CASCADE"))


class Job(Replayable):
    __tablename__ = "jobs"
    __table_args__ = (UniqueConstraint("tenant_id", "idempotency_key"), Index(None, "status"))

    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[str]
    request_id: Mapped[str]
    kind: Mapped[str]
    spec: Mapped[Json]
    dataset_versions: Mapped[Json]
    """Each dataset that the job names, and the version that it read or wrote once that is known."""
    objects: Mapped[Manifest] = mapped_column(default=dict)
    """Uploads, until the job ends."""
    status: Mapped[str] = mapped_column(default="accepted")
    stage: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    runner: Mapped[str | None]
    """The worker and the child process of the latest attempt."""
    sent_at: Mapped[datetime | None]
    lease_until: Mapped[datetime | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    result_id: Mapped[str | None]
    result_kind: Mapped[str | None]
    error: Mapped[Json | None]


class Shard(Row):
    """A piece of an unfinished job."""

    __tablename__ = "shards"
    __table_args__ = (UniqueConstraint("job_id", "name"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    name: Mapped[str]
    kind: Mapped[str]
    inputs: Mapped[Manifest]
    options: Mapped[Json]
    outputs: Mapped[Manifest] = mapped_column(default=dict)
    done: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]


class AuditEntry(Owned):
    __tablename__ = "audit_entries"

    key_id: Mapped[str]
    request_id: Mapped[str]
    route: Mapped[str]
    resource: Mapped[str]
    person_id: Mapped[str | None]
