"""Runs a gateway."""

import atexit
import os
import socket
from contextlib import suppress

import uvicorn

from dayloom.jobs.warm_up import start_warming
from dayloom.memory import share_one_heap
from dayloom.settings import Settings
from dayloom_api.app import create_app
from dayloom_api.gateway import Gateway

_GRACE_SECONDS = 10


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, gateway: Gateway) -> None:
        super().__init__(config)
        self._gateway = gateway

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._gateway.stopping = True
        await super().shutdown(sockets)


def run_gateway(settings: Settings, listener: socket.socket) -> None:
    """On SIGTERM or SIGINT, requests in flight get a few seconds to finish."""
    share_one_heap()
    gateway = Gateway(settings)
    config = uvicorn.Config(
        create_app(gateway),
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
        _Server(config, gateway).run([listener])
    # Tearing the interpreter down takes seconds with torch, and can crash while the warm-up thread is compiling.
    atexit.register(os._exit, 0)
