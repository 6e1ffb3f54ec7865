"""Who is calling, and what they may see."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from dayloom.errors import ForbiddenError
from dayloom.store.catalogue import ResultKind, find_dataset, find_result
from dayloom.store.keys import Scope, granted
from dayloom.store.rows import AuditEntry, Dataset, Key, Result
from dayloom.store.store import Store
from dayloom_api.gateway import Gateway

# The guard has checked the key already; this puts the scheme in the OpenAPI document.
_BEARER = HTTPBearer(auto_error=False)


@dataclass(frozen=True)
class Caller:
    request: Request

    @property
    def key(self) -> Key:
        key: Key = self.request.state.key
        return key

    @property
    def gateway(self) -> Gateway:
        gateway: Gateway = self.request.app.state.gateway
        return gateway

    @property
    def store(self) -> Store:
        return self.gateway.store

    @property
    def tenant_id(self) -> str:
        return self.key.tenant_id

    def can(self, scope: Scope) -> bool:
        return scope in granted(self.key)

    def require(self, *any_of: Scope) -> None:
        if not any(map(self.can, any_of)):
            raise ForbiddenError(f"This needs a key with the scope {' or '.join(any_of)}.")

    def dataset(self, name: str) -> Dataset:
        with self.store.database.session() as session:
            return find_dataset(session, self.tenant_id, name)

    def result(self, kind: ResultKind | None, name: str, *, whole: bool = True) -> Result:
        with self.store.database.session() as session:
            return find_result(session, self.tenant_id, kind, name, whole=whole)

    def read_persons(self, resource: str, person_id: str | None = None) -> None:
        """The one gate to personal data. The read is recorded before anything is sent."""
        self.require("read-persons")
        entry = AuditEntry(
            tenant_id=self.tenant_id,
            key_id=self.key.id,
            request_id=self.request.state.request_id,
            route=f"{self.request.method} {self.request.scope['route'].path_format}",
            resource=resource,
            person_id=person_id,
        )
        with self.store.database.session() as session:
            session.add(entry)

    def may_see_persons(self, resource: str) -> bool:
        """For documents whose personal parts are left out for other keys."""
        if allowed := self.can("read-persons"):
            self.read_persons(resource)
        return allowed


def _holding(*any_of: Scope) -> Any:
    async def caller(request: Request, _bearer: Annotated[object, Security(_BEARER, scopes=any_of)]) -> Caller:
        found = Caller(request)
        if any_of:
            found.require(*any_of)
        return found

    return Depends(caller)


AnyKey = Annotated[Caller, _holding()]
Operator = Annotated[Caller, _holding("operator")]
Monitor = Annotated[Caller, _holding("monitor")]
Admin = Annotated[Caller, _holding("admin")]
Submitter = Annotated[Caller, _holding("submit")]
PersonReader = Annotated[Caller, _holding("read-persons")]
AggregateReader = Annotated[Caller, _holding("read-aggregates")]
Member = Annotated[Caller, _holding("submit", "read-aggregates")]
# A model's answers show whether a chain is one of those it was fitted on, so aggregate keys cannot ask.
Predictor = Annotated[Caller, _holding("submit", "read-persons")]
