"""Tenants and keys, straight in the database, so that they can be managed when no key is at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from dayloom_cli.terminal import AsJson, show

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

commands = typer.Typer()
key_commands = typer.Typer(help="Create, list and revoke keys. Run it where the server's settings are.")
tenant_commands = typer.Typer(help="Create and list tenants. Run it where the server's settings are.")
commands.add_typer(key_commands, name="keys", no_args_is_help=True)
commands.add_typer(tenant_commands, name="tenants", no_args_is_help=True)

_SCOPES = "read-aggregates, read-persons, submit, admin, monitor or operator; repeatable."


@key_commands.command("create")
def create_key(
    name: str, scope: Annotated[list[str], typer.Option(help=_SCOPES)], tenant: str = "default", as_json: AsJson = False
) -> None:
    """Print a new key. It cannot be shown again."""
    from dayloom.errors import validated
    from dayloom.store import keys

    wanted = validated(keys.NewKey, {"name": name, "scopes": scope})
    with _session() as session:
        key, secret = keys.create_key(session, keys.find_tenant(session, tenant).id, wanted.name, wanted.scopes)
    show({"id": key.id, "key": secret}, secret, as_json=as_json)


@key_commands.command("list")
def list_keys(tenant: str = "default", as_json: AsJson = False) -> None:
    from dayloom.store import keys
    from dayloom.store.database import owned
    from dayloom.store.rows import Key

    with _session() as session:
        rows = session.scalars(owned(Key, keys.find_tenant(session, tenant).id)).all()
    listed = [{"id": key.id, "name": key.name, "scopes": key.scopes, "revoked_at": key.revoked_at} for key in rows]
    lines = [f"{key.id}  {'revoked' if key.revoked_at else ','.join(key.scopes)}  {key.name}" for key in rows]
    show(listed, "\n".join(lines), as_json=as_json)


@key_commands.command("revoke")
def revoke_key(key_id: str, tenant: str = "default") -> None:
    from dayloom.store import keys

    with _session() as session:
        keys.revoke(keys.find_key(session, keys.find_tenant(session, tenant).id, key_id))


@tenant_commands.command("create")
def create_tenant(name: str, as_json: AsJson = False) -> None:
    """Print the new tenant's first admin key."""
    from dayloom.errors import validated
    from dayloom.store import keys

    with _session() as session:
        tenant = keys.create_tenant(session, validated(keys.NewTenant, {"name": name}).name)
        key, secret = keys.create_key(session, tenant.id, "first", ["admin"])
    show({"id": key.id, "key": secret}, secret, as_json=as_json)


@tenant_commands.command("list")
def list_tenants(as_json: AsJson = False) -> None:
    from sqlalchemy import select

    from dayloom.store.rows import Tenant

    with _session() as session:
        names = session.scalars(select(Tenant.name).order_by(Tenant.name)).all()
    show(names, "\n".join(names), as_json=as_json)


@contextmanager
def _session() -> Iterator["Session"]:
    from dayloom.errors import UnavailableError
    from dayloom.settings import Settings
    from dayloom.store.migrate import is_migrated
    from dayloom.store.store import Store

    store = Store(Settings())
    if not is_migrated(store):
        raise UnavailableError("The database is not set up. Run `dayloom migrate`, with the server's settings.")
    with store.database.session() as session:
        yield session
