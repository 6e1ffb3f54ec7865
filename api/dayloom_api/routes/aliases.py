"""Names for models and other results, so that callers need not change when a result is replaced."""

from typing import Any

from sqlalchemy.orm import Session

from dayloom.errors import InvalidInputError, NotFoundError
from dayloom.schema import Document, Name, Options
from dayloom.store.catalogue import find_result
from dayloom.store.database import owned
from dayloom.store.rows import Alias, is_id
from dayloom_api.auth import Admin, Caller, Member, Submitter
from dayloom_api.paging import Page, Paged, page_of
from dayloom_api.routing import resource_router

router = resource_router("aliases")


class AliasTarget(Options):
    target: Name
    """A result's id, or another alias whose present target is taken."""


class AliasView(Document):
    name: str
    target: str


def _view(alias: Alias) -> AliasView:
    return AliasView(name=alias.name, target=alias.target)


def _find(session: Session, caller: Caller, name: str) -> Alias:
    alias = session.scalar(owned(Alias, caller.tenant_id).where(Alias.name == name))
    if alias is None:
        raise NotFoundError(f"There is no alias {name!r}.")
    return alias


@router.put("/aliases/{name}")
def set_alias(caller: Submitter, name: Name, body: AliasTarget) -> AliasView:
    """Creates the alias or moves it. Jobs already submitted keep the id that it had then."""
    if is_id(name):
        raise InvalidInputError("An alias must not look like an id. Choose another name.")
    with caller.store.database.exclusive(caller.tenant_id) as session:
        target = find_result(session, caller.tenant_id, None, body.target, whole=False).id
        try:
            _find(session, caller, name).target = target
        except NotFoundError:
            session.add(Alias(tenant_id=caller.tenant_id, name=name, target=target))
    return AliasView(name=name, target=target)


@router.get("/aliases", response_model=Page[AliasView])
def list_aliases(caller: Member, query: Paged) -> Any:
    return page_of(caller, owned(Alias, caller.tenant_id), query, _view)


@router.get("/aliases/{name}")
def get_alias(caller: Member, name: str) -> AliasView:
    with caller.store.database.session() as session:
        return _view(_find(session, caller, name))


@router.delete("/aliases/{name}", status_code=204)
def delete_alias(caller: Admin, name: str) -> None:
    with caller.store.database.exclusive(caller.tenant_id) as session:
        session.delete(_find(session, caller, name))
