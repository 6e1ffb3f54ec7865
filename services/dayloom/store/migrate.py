"""Brings the database to the schema that this release needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from dayloom.errors import ConflictError
from dayloom.store.store import Store

_ADVISORY_LOCK = int.from_bytes(b"dayloom")


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "dayloom_migrations:.")
    return config


@contextmanager
def setting_up(store: Store) -> Iterator[Session]:
    """A transaction that runs alone, however many processes start at once."""
    with store.database.session() as session:
        if store.database.engine.name == "postgresql":
            session.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        else:
            # Left to itself the driver commits each CREATE TABLE, and a crash would leave half a schema.
            session.execute(text("BEGIN IMMEDIATE"))
        yield session


def migrate(store: Store) -> None:
    config = alembic_config()
    with setting_up(store) as session:
        config.attributes["connection"] = session.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise ConflictError("The database was migrated by a later release. Upgrade Dayloom.") from error


def is_migrated(store: Store) -> bool:
    with store.database.session() as session:
        return MigrationContext.configure(session.connection()).get_current_revision() == _head()


@cache
def _head() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()
