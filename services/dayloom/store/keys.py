"""Tenants and their API keys."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Literal

from pydantic import Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from dayloom.errors import ConflictError, NotFoundError
from dayloom.schema import Name, Options
from dayloom.settings import Settings
from dayloom.store.database import owned
from dayloom.store.migrate import setting_up
from dayloom.store.rows import Key, Tenant, new_id, now
from dayloom.store.store import Store

Scope = Literal["operator", "monitor", "admin", "submit", "read-persons", "read-aggregates"]
_IMPLIED: dict[str, set[str]] = {
    "operator": {"monitor", "admin", "submit", "read-persons", "read-aggregates"},
    "admin": {"submit", "read-persons", "read-aggregates"},
    "read-persons": {"read-aggregates"},
}
DEFAULT_TENANT = "default"
_FIRST_KEY_PREFIX = "firstkey"


class NewKey(Options):
    name: str = Field(pattern=r"^[^\x00-\x1f]{1,100}$", examples=["traffic model"])
    """What the key is for."""
    scopes: list[Scope] = Field(min_length=1, max_length=10)


class NewTenant(Options):
    name: Name


def granted(key: Key) -> frozenset[str]:
    return frozenset(key.scopes).union(*(_IMPLIED.get(scope, ()) for scope in key.scopes))


def create_tenant(session: Session, name: str) -> Tenant:
    if session.scalar(select(Tenant).where(Tenant.name == name)):
        raise ConflictError(f"A tenant named {name!r} exists already.")
    tenant = Tenant(id=new_id("tenant"), name=name)
    session.add(tenant)
    session.flush()
    return tenant


def find_tenant(session: Session, name: str) -> Tenant:
    tenant = session.scalar(select(Tenant).where(Tenant.name == name))
    if tenant is None:
        raise NotFoundError(f"There is no tenant named {name!r}.")
    return tenant


def create_key(session: Session, tenant_id: str, name: str, scopes: Iterable[Scope]) -> tuple[Key, str]:
    """The row, and the secret, which cannot be had again."""
    secret = _new_secret()
    key = Key(id=new_id("key"), tenant_id=tenant_id, name=name, digest=_digest(secret), scopes=sorted(set(scopes)))
    session.add(key)
    session.flush()
    return key, secret


def find_key(session: Session, tenant_id: str, key_id: str) -> Key:
    key = session.scalar(owned(Key, tenant_id).where(Key.id == key_id))
    if key is None:
        raise NotFoundError(f"There is no key {key_id!r}.")
    return key


def revoke(key: Key) -> None:
    key.revoked_at = key.revoked_at or now()


def live_key(session: Session, secret: str) -> Key | None:
    return session.scalar(select(Key).where(Key.digest == _digest(secret), Key.revoked_at.is_(None)))


def install_first_key(store: Store) -> None:
    """Makes DAYLOOM_API_KEY, or else the key in the key file, the operator's. A new one retires the one before."""
    with setting_up(store) as session:
        digest = _digest(_first_secret(store.settings))
        if session.scalar(select(Key).where(Key.digest == digest)):
            return
        tenant = session.scalar(select(Tenant).where(Tenant.name == DEFAULT_TENANT))
        tenant = tenant or create_tenant(session, DEFAULT_TENANT)
        earlier = update(Key).where(Key.id.startswith(_FIRST_KEY_PREFIX), Key.revoked_at.is_(None))
        # A retired key's digest is forgotten, so it works if it is set again. One that was revoked never does.
        session.execute(earlier.values(revoked_at=now(), digest=Key.id))
        session.add(
            Key(id=new_id(_FIRST_KEY_PREFIX), tenant_id=tenant.id, name="first", digest=digest, scopes=["operator"])
        )


def _first_secret(settings: Settings) -> str:
    if settings.api_key:
        return settings.api_key.get_secret_value().strip()
    file = settings.private_file(settings.key_file.name)
    if not file.read_text().strip():
        file.write_text(_new_secret() + "\n")
    return file.read_text().strip()


def _new_secret() -> str:
    return f"dlk_{secrets.token_urlsafe(32)}"


def _digest(secret: str) -> str:
    # Generated keys hold 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
