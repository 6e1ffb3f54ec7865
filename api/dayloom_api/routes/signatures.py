"""A signature result's tables."""

from fastapi import Response

from dayloom_api.auth import Caller, PersonReader
from dayloom_api.routing import resource_router
from dayloom_api.tabular import TABLE_ROUTE, Table, Tabled, table_response

router = resource_router("signatures")


@router.get("/signatures/{id}/days", **TABLE_ROUTE)
def list_signature_days(caller: PersonReader, id: str, query: Tabled) -> Response:
    """Each day's type, and how far the person's recent days are from their baseline."""
    return table_response(_table(caller, id, "days"), query)


@router.get("/signatures/{id}/persons", **TABLE_ROUTE)
def list_signature_persons(caller: PersonReader, id: str, query: Tabled) -> Response:
    """Each person's signatures, with their self and reference distances."""
    return table_response(_table(caller, id, "persons"), query)


def _table(caller: Caller, result_id: str, name: str) -> Table:
    result = caller.result("signature", result_id)
    caller.read_persons(result.id)
    return Table.stored(caller.store.contents(result.objects), name)
