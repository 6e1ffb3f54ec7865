"""Whether this gateway is alive, whether it can take work, and its metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from dayloom.errors import UnavailableError
from dayloom.schema import Document
from dayloom.store.migrate import is_migrated
from dayloom_api.auth import Monitor
from dayloom_api.problems import DOCUMENTED

router = APIRouter(tags=["health"], responses=DOCUMENTED)


class Health(Document):
    status: str


@router.get("/healthz")
async def check_alive() -> Health:
    return Health(status="alive")


@router.get("/readyz")
def check_ready(request: Request) -> Health:
    """The database is migrated and the storage takes writes. Jobs are accepted without the broker, and run later."""
    store = request.app.state.gateway.store
    if not is_migrated(store):
        raise UnavailableError("The database does not have this release's schema. Run `dayloom migrate`.")
    store.objects.put("ready", b"")
    return Health(status="ready")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def read_metrics(caller: Monitor) -> Response:
    return Response(generate_latest(caller.gateway.metrics.registry), media_type=CONTENT_TYPE_LATEST)
