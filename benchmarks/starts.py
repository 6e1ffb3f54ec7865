"""Cold starts, with the kernels compiled as `make install` leaves them."""

import os
import subprocess
import tempfile

from benchmarks.harness import heading, row, seconds, timed, warm_server
from dayloom_cli.client import Client
from tests.service.server import DAYLOOM


def run():
    heading("Starting")
    with warm_server() as (server, client):
        model = next(client.items("/v1/models"))["id"]
        row("stop the server", seconds(timed(server.process.stop)[0]))
        ready, _ = timed(server.process.start)
        row("start, until ready", seconds(ready))
        with Client(server.url, server.key) as fresh:
            row("then the first prediction", seconds(timed(lambda: fresh.predict(model, ["ON" * 19]))[0]))
    with tempfile.TemporaryDirectory() as folder:
        command = [*DAYLOOM, "demo", "--folder", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as demo:
            first, _ = timed(lambda: next(line for line in demo.stdout if line.startswith("The completed week")))
            rest, _ = timed(demo.stdout.read)
        row("demo: first completed week; all of it", f"{seconds(first)}; {seconds(first + rest)}")
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        took, _ = timed(lambda: subprocess.run([*DAYLOOM, "warm"], env=cold, check=True))
        row("compile, once for an installation", seconds(took))
