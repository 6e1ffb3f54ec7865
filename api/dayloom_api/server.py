"""Runs a gateway."""

import socket
from contextlib import suppress

import uvicorn

from dayloom.jobs.warm_up import start_warming
from dayloom.settings import Settings
from dayloom_api.app import create_app
from dayloom_api.gateway import Gateway

_GRACE_SECONDS = 10


def run_gateway(settings: Settings, listener: socket.socket) -> None:
    """On SIGTERM or SIGINT, requests in flight get a few seconds to finish."""
    config = uvicorn.Config(
        create_app(Gateway(settings)),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    config.load()
    start_warming(settings)
    # uvicorn raises the signal again once it has shut down.
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
