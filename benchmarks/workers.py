"""One large impute job on one and on two workers of one thread each."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import heading, row, seconds, timed, warm
from benchmarks.scale import write_survey
from dayloom_cli.client import Client
from tests.service.backends import Backends
from tests.service.server import Server

DAYS = 400_000
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")} | {"POLARS_MAX_THREADS": "1"}


def run():
    heading(f"Imputing a synthetic survey of {DAYS:,} observed days, on Postgres, Redis and S3")
    with tempfile.TemporaryDirectory() as folder, Backends() as backends, ExitStack() as running:
        server = Server(Path(folder), backends, concurrency=1)
        server.environment |= ONE_THREAD
        server.run("migrate")
        running.callback(server.gateway().start().stop)
        client = running.enter_context(Client(server.url, server.key))
        running.callback(server.command("worker").start().stop)
        warm(client)
        client.create_dataset("large")
        client.upload("large", write_survey(server.folder, DAYS)[0])
        model = client.run("fit", dataset="large", effort=0.1)

        def impute():
            return client.run("impute", dataset="large", model=model.id)

        one, alone = timed(impute)
        running.callback(server.command("worker").start().stop)
        for job in [client.submit("fit", dataset="warm-up") for _ in range(3)]:
            client.wait(job)
        two, shared = timed(impute)
        same = client.frame(f"{alone.url}/days").equals(client.frame(f"{shared.url}/days"))
        figure = f"{seconds(two)}, with {'the same' if same else 'DIFFERENT'} days"
        row("two workers", figure, f"one worker {seconds(one)}", one / two, "1.7 or more")
