"""What the benchmarks that go through HTTP share: servers, clocks, memory and the printed table."""

import statistics
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from dayloom.diaries.simulate import simulate_diaries
from dayloom_cli.client import Client
from tests.service.server import Server


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def median_seconds(work, repeats):
    """`work` takes the number of the repeat."""
    return statistics.median(timed(lambda repeat=repeat: work(repeat))[0] for repeat in range(repeats))


def row(work, figure, peer="", ratio=None, target=""):
    print(f"| {work} | {figure} | {peer} | {'' if ratio is None else f'{ratio:.3g}'} | {target} |", flush=True)


def heading(title):
    print(f"\n### {title}\n\n| work | Dayloom | beside | ratio | target |\n| --- | --- | --- | --- | --- |", flush=True)


def seconds(value):
    return f"{value * 1000:.1f} ms" if value < 0.1 else f"{value:.3g} s"


@contextmanager
def warm_server(**settings):
    """A server whose gateway and worker children have each done a fit or a prediction."""
    with (
        tempfile.TemporaryDirectory(prefix="dayloom-bench-") as folder,
        Server(Path(folder), max_requests_per_second=10**6, **settings) as server,
        Client(server.url, server.key) as client,
    ):
        warm(client)
        yield server, client


def warm(client):
    client.create_dataset("warm-up")
    client.upload("warm-up", simulate_diaries(60, seed=99).tables)
    for job in [client.submit("fit", dataset="warm-up", effort=0.1) for _ in range(2)]:
        model = client.wait(job)
    for job in [client.submit("impute", dataset="warm-up", model=model.id) for _ in range(2)]:
        imputation = client.wait(job)
    client.predict(model.id, ["ON" * 19])
    client.get(f"{imputation.url}/time-use", by="gender")


class PeakMemory:
    """The largest resident size that the gateway, and any one worker process, reach within the block.

    `gateway_own` leaves out pages that are mapped from files, which the system takes back when it needs them.
    """

    def __init__(self, server):
        self._gateway, self._done = psutil.Process(server.process.popen.pid), threading.Event()
        self._workers = server.process.descendants
        self.gateway = self.gateway_own = self.worker = 0

    def __enter__(self):
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def __str__(self):
        return f"worker {self.worker / 1e9:.2f} GB, gateway {self.gateway / 1e9:.2f} GB"

    def _watch(self):
        while not self._done.wait(0.05):
            held = self._gateway.memory_info()
            self.gateway, self.gateway_own = max(self.gateway, held.rss), max(self.gateway_own, held.rss - held.shared)
            for process in self._workers():
                with suppress(psutil.NoSuchProcess):
                    self.worker = max(self.worker, process.memory_info().rss)
