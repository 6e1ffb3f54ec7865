"""Brings the database to the schema that this release needs."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import func, select

from dayloom.store.store import Store

_ADVISORY_LOCK = int.from_bytes(b"dayloom")


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "dayloom_migrations:.")
    return config


def migrate(store: Store) -> None:
    """Safe to call from several processes at once."""
    config = alembic_config()
    with FileLock(store.settings.private_file("migrate.lock")), store.database.session() as session:
        if store.database.engine.name == "postgresql":
            session.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "head")


def is_migrated(store: Store) -> bool:
    with store.database.session() as session:
        return MigrationContext.configure(session.connection()).get_current_revision() == _head()


@cache
def _head() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()
