"""Runs on the connection that dayloom.store.migrate passes in."""

from alembic import context

from dayloom.store.rows import Row

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Row.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
