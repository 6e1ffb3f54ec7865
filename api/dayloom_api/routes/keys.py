"""Keys, and the tenants that they belong to."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict
from sqlalchemy import select

from dayloom.errors import ConflictError
from dayloom.jobs.deletion import delete_tenant
from dayloom.schema import Document
from dayloom.store import keys
from dayloom.store.database import owned
from dayloom.store.rows import Key, Tenant
from dayloom_api.auth import Admin, AnyKey, Operator
from dayloom_api.paging import Page, Paged, page_of
from dayloom_api.routing import resource_router

router = resource_router("keys")


class KeyView(Document):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    scopes: list[keys.Scope]
    created_at: datetime
    revoked_at: datetime | None


class CreatedKey(KeyView):
    key: str
    """The secret. It is stored hashed and cannot be shown again."""

    @classmethod
    def of(cls, row: Key, secret: str) -> "CreatedKey":
        return cls(key=secret, **dict(KeyView.model_validate(row)))


class CurrentKey(Document):
    id: str
    name: str
    scopes: list[str]
    """Those that it was given, and those that they imply."""


class TenantView(Document):
    model_config = ConfigDict(from_attributes=True)

    name: str
    created_at: datetime


class CreatedTenant(TenantView):
    admin_key: CreatedKey


@router.post("/keys", status_code=201)
def create_key(caller: Admin, body: keys.NewKey) -> CreatedKey:
    """A key for the caller's tenant, with scopes that the caller holds."""
    for scope in body.scopes:
        caller.require(scope)
    with caller.store.database.session() as session:
        return CreatedKey.of(*keys.create_key(session, caller.tenant_id, body.name, body.scopes))


@router.get("/keys", response_model=Page[KeyView])
def list_keys(caller: Admin, query: Paged) -> Any:
    return page_of(caller, owned(Key, caller.tenant_id), query, KeyView.model_validate)


@router.get("/keys/current")
async def get_current_key(caller: AnyKey) -> CurrentKey:
    """The key that this request was sent with."""
    return CurrentKey(id=caller.key.id, name=caller.key.name, scopes=sorted(keys.granted(caller.key)))


@router.delete("/keys/{id}", status_code=204)
def revoke_key(caller: Admin, id: str) -> None:
    """Takes effect at once. The key stays listed, since the audit log names it."""
    with caller.store.database.session() as session:
        key = keys.find_key(session, caller.tenant_id, id)
        if "operator" in key.scopes:
            caller.require("operator")
        keys.revoke(key)


@router.post("/tenants", status_code=201)
def create_tenant(caller: Operator, body: keys.NewTenant) -> CreatedTenant:
    """A tenant and its first admin key. The operator's own key cannot read the tenant's data."""
    with caller.store.database.exclusive(caller.tenant_id) as session:
        tenant = keys.create_tenant(session, body.name)
        admin_key = CreatedKey.of(*keys.create_key(session, tenant.id, "first", ["admin"]))
    return CreatedTenant(name=tenant.name, created_at=tenant.created_at, admin_key=admin_key)


@router.get("/tenants", response_model=Page[TenantView])
def list_tenants(caller: Operator, query: Paged) -> Any:
    return page_of(caller, select(Tenant), query, TenantView.model_validate)


@router.delete("/tenants/{name}", status_code=204)
def remove_tenant(caller: Operator, name: str) -> None:
    """Removes a tenant that has no datasets left, with its keys, jobs and audit log."""
    with caller.store.database.session() as session:
        tenant = keys.find_tenant(session, name)
    if tenant.id == caller.tenant_id:
        raise ConflictError("A key cannot remove its own tenant.")
    delete_tenant(caller.store, tenant.id)
