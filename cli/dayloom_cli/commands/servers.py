"""Running the service."""

import signal
import socket
from contextlib import nullcontext
from typing import Annotated

import typer

from dayloom_cli.errors import ClientError
from dayloom_cli.local import LISTENING
from dayloom_cli.terminal import say

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Host = Annotated[str, typer.Option(help="Beyond loopback, put a proxy with TLS in front.")]


@commands.command()
def serve(port: Port = 8000, host: Host = "127.0.0.1") -> None:
    """Migrate, then run the gateway and a worker until Ctrl-C."""
    _serve(host, port, with_worker=True)


@commands.command()
def gateway(port: Port = 8000, host: Host = "127.0.0.1") -> None:
    """Run a gateway alone, after `dayloom migrate`."""
    _serve(host, port, with_worker=False)


@commands.command()
def worker() -> None:
    """Run a worker alone, after `dayloom migrate`."""
    from dayloom_worker.main import run_worker

    run_worker()


@commands.command()
def migrate() -> None:
    """Bring the database up to date and install the first key."""
    from dayloom.settings import Settings
    from dayloom.store import keys
    from dayloom.store import migrate as migrations
    from dayloom.store.store import Store
    from dayloom_worker.broker import create_celery, prepare_queue

    store = Store(Settings())
    migrations.migrate(store)
    keys.install_first_key(store)
    prepare_queue(create_celery(store.settings))
    if store.settings.api_key is None:
        say(f"The admin key is in {store.settings.key_file}", err=True)


@commands.command()
def warm() -> None:
    """Compile the numerical kernels now, so that the first job need not. It is needed once for an installation."""
    from dayloom.jobs.warm_up import compile_kernels

    compile_kernels()


def _serve(host: str, port: int, *, with_worker: bool) -> None:
    # Both signals then unwind through the same clean-up, even where a shell started us with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ClientError(f"Cannot listen on port {port} of {host}: {error.strerror}. Try another --port.") from None
    # Accepted connections inherit this. Without it, a small answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    from dayloom.logs import configure_logs
    from dayloom.settings import Settings
    from dayloom_worker.supervisor import supervised_worker

    configure_logs()
    if with_worker:
        migrate()
    with listener, supervised_worker() if with_worker else nullcontext():
        from dayloom_api.server import run_gateway

        say(f"{LISTENING}http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        run_gateway(Settings(), listener)
