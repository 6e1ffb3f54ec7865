"""Sessions on SQLite or Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import orjson
from sqlalchemy import URL, Engine, Select, create_engine, event, exc, make_url, select, text, update
from sqlalchemy.orm import Session

from dayloom.errors import UnavailableError
from dayloom.settings import Settings
from dayloom.store.rows import Owned, Tenant

OwnedRow = TypeVar("OwnedRow", bound=Owned)
_UNDEFINED_TABLE = "42P01"


def owned(table: type[OwnedRow], tenant_id: str) -> Select[OwnedRow]:
    """The start of every query made for a caller, so that none can reach another tenant's rows."""
    return select(table).where(table.tenant_id == tenant_id).order_by(table.number)


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url:
            self.engine = _engine(make_url(settings.database_url.get_secret_value()))
        else:
            self.engine = _engine(URL.create("sqlite", database=str(settings.private_file("dayloom.db"))))

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction that commits when the block ends. Rows stay readable afterwards."""
        try:
            with Session(self.engine, expire_on_commit=False) as session, session.begin():
                yield session
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if not _is_outage(error):
                raise
            raise UnavailableError("The database cannot be reached, or is not migrated. Try again shortly.") from error

    @contextmanager
    def exclusive(self, tenant_id: str) -> Iterator[Session]:
        """A transaction that runs alone among the tenant's, for changes that depend on what they first read."""
        with self.session() as session:
            # SQLite has no SELECT FOR UPDATE; a write takes the lock in both databases.
            session.execute(update(Tenant).where(Tenant.id == tenant_id).values(created_at=Tenant.created_at))
            yield session

    def drop_old_pages(self) -> None:
        """Empties SQLite's write-ahead log, which would otherwise keep deleted rows until it wraps around."""
        if self.engine.name == "sqlite":
            with self.session() as session:
                session.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _is_outage(error: exc.DBAPIError | exc.TimeoutError) -> bool:
    if isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
        return True
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) == _UNDEFINED_TABLE


def _engine(url: URL) -> Engine:
    options: dict[str, Any] = {
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
        "hide_parameters": True,
        "pool_size": 10,
        "max_overflow": 10,
    }
    if url.get_backend_name() != "sqlite":
        timeouts = {"connect_timeout": 3, "tcp_user_timeout": 15_000}
        engine = create_engine(url, pool_pre_ping=True, connect_args=timeouts, **options)
        event.listen(engine, "connect", _configure_postgres)
        return engine
    engine = create_engine(url, connect_args={"timeout": 30}, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_postgres(connection: Any, _record: object) -> None:
    # A host that vanished in the middle of a transaction would otherwise hold its tenant's lock for hours.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # secure_delete overwrites what is deleted, so that an erased person does not linger in free pages.
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;")
