"""Who read personal data, and when."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict

from dayloom.schema import Document
from dayloom.store.database import owned
from dayloom.store.rows import AuditEntry
from dayloom_api.auth import Admin
from dayloom_api.paging import Page, Paged, page_of
from dayloom_api.routing import resource_router

router = resource_router("keys")


class AuditView(Document):
    model_config = ConfigDict(from_attributes=True)

    created_at: datetime
    key_id: str
    request_id: str
    route: str
    resource: str
    """A dataset's name, or the id of a result or of a failed job."""
    person_id: str | None
    """Where one person was asked for, until that person is erased."""


@router.get("/audit", response_model=Page[AuditView])
def list_audit_entries(caller: Admin, query: Paged) -> Any:
    return page_of(caller, owned(AuditEntry, caller.tenant_id), query, AuditView.model_validate)
