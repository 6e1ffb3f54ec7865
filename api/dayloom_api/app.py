"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from dayloom_api.gateway import Gateway
from dayloom_api.guard import Guard
from dayloom_api.problems import handle_errors
from dayloom_api.routes import (
    aliases,
    audit,
    batches,
    console,
    datasets,
    health,
    imputations,
    jobs,
    keys,
    layouts,
    models,
    populations,
    reports,
    results,
    signatures,
)

_RESOURCES = (
    datasets,
    batches,
    layouts,
    jobs,
    models,
    imputations,
    populations,
    signatures,
    results,
    reports,
    aliases,
    keys,
    audit,
    health,
    console,
)


def create_app(gateway: Gateway) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Dayloom",
        summary="Day types, completed travel diaries and routine signatures.",
        version=version("dayloom"),
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    app.add_middleware(Guard, gateway=gateway)
    handle_errors(app)
    for resource in _RESOURCES:
        app.include_router(resource.router)
    return app
