"""A tenant's rules for aggregates."""

from sqlalchemy import select, update

from dayloom.analysis.population.schema import Comparison, Disclosure
from dayloom.store.rows import Tenant
from dayloom.store.store import Store


class StoredComparison(Comparison):
    min_persons: int
    """With `min_households`, the thresholds under which groups were withheld."""
    min_households: int
    attributes: list[str]
    """Those that it was grouped, filtered or adjusted by."""
    warnings: list[str]
    """What the imputer could not know or learn."""


def tenant_disclosure(store: Store, tenant_id: str) -> Disclosure:
    """Until an admin publishes attributes, none is published."""
    with store.database.session() as session:
        stored = session.scalars(select(Tenant.disclosure).where(Tenant.id == tenant_id)).one()
    return Disclosure.model_validate({"published": []} | stored)


def change_disclosure(store: Store, tenant_id: str, changes: Disclosure) -> None:
    """What was not given stays as it is."""
    with store.database.exclusive(tenant_id) as session:
        stored = session.scalars(select(Tenant.disclosure).where(Tenant.id == tenant_id)).one()
        changed = stored | changes.model_dump(exclude_unset=True)
        session.execute(update(Tenant).where(Tenant.id == tenant_id).values(disclosure=changed))
