"""Runs 200 jobs on the production stack twice, the second time while killing every part of it, and compares.

It starts its own Postgres, Redis and MinIO on loopback, with two gateways and two workers.
"""

import hashlib
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path

import httpx
import psutil

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.service.backends import Backends
from tests.service.backstage import Backstage
from tests.service.processes import free_port, wait_until
from tests.service.server import Caller, Server

JOBS, JOBS_PER_FAULT, PERSONS_PER_BATCH = 200, 10, 5
FAULTS = ("child", "gateway", "worker", "redis", "postgres", "storage")
VARYING = ("id", "job_id", "model_id", "created_at", "stage_seconds")


def request_for(number):
    """The path and body of a job. Only batches go to `growing`, so no result depends on timing."""
    if number % 5 in (0, 3):
        ids = [f"{number}-{person}" for person in range(PERSONS_PER_BATCH)]
        chains = [
            {"person_id": each, "day": 1, "chain": "H" * (number % 37) + "W" * (38 - number % 37)} for each in ids
        ]
        persons = [{"person_id": each, "batch": number} for each in ids]
        return "/v1/datasets/growing/batches", {"chains": chains, "persons": persons}
    if number % 20 == 1:
        spec = {"kind": "fit", "dataset": "diaries", "effort": 0.1}
    elif number % 5 == 2:
        spec = {"kind": "impute", "dataset": "diaries", "model": "diaries", "draws": 2}
    else:
        spec = {"kind": "fit", "dataset": "sensors", "day_types": 3 + number % 4}
    return "/v1/jobs", spec | {"seed": number}


class Tenant:
    """A client that does what real ones should: it retries under an idempotency key, on either gateway."""

    def __init__(self, server, urls):
        self.api, self.retries, self.half_applied = server.new_tenant(), 0, 0
        self._gateways = cycle([Caller(url, self.api.key) for url in urls])
        self.api.new_dataset("growing")
        self.api.new_dataset("diaries", **simulate_diaries(60).tables)
        self.api.new_dataset("sensors", "sensor", **simulate_sensors(40, days=60).tables)
        model = self.api.run("fit", dataset="diaries", effort=0.1)
        self.api.put("/v1/aliases/diaries", json={"target": model["id"]}).raise_for_status()

    def call(self, method, path, **options):
        def attempt():
            with suppress(httpx.TransportError):
                if (response := next(self._gateways).request(method, path, **options)).status_code != 503:
                    return response.raise_for_status()
            self.retries += 1
            return time.sleep(0.2)

        return wait_until(attempt, path, seconds=300)

    def submit(self, numbers):
        ids = []
        for number in numbers:
            path, body = request_for(number)
            ids.append(self.call("POST", path, json=body, headers={"Idempotency-Key": str(number)}).json()["id"])
            time.sleep(0.1)
        return ids

    def unfinished(self):
        """Also checks that the growing dataset holds both tables of every batch that it counts."""
        dataset = self.call("GET", "/v1/datasets/growing").json()
        counts = {dataset["row_counts"].get(table, 0) for table in ("chains", "persons")}
        self.half_applied += counts != {dataset["version"] * PERSONS_PER_BATCH}
        time.sleep(0.3)
        return sum(job["status"] in ("accepted", "running") for job in self.jobs().values())

    def jobs(self):
        return {job["id"]: job for job in self.call("GET", "/v1/jobs", params={"limit": 1000}).json()["items"]}

    def outcome(self, job):
        """A digest of all that a caller can read of a job's result."""
        if job["status"] != "successful":
            return job["id"]
        url = job["result"]["url"]
        document = {} if job["kind"] == "batch" else self.api.read(url)
        content = json.dumps([job["dataset_versions"], {k: v for k, v in document.items() if k not in VARYING}])
        for table in {"batch": ("days", "persons"), "impute": ("days", "draws")}.get(job["kind"], ()):
            content += self.api.get(f"{url}/{table}", params={"format": "csv"}).raise_for_status().text
        if job["kind"] == "fit" and "grid" in document:
            week = {"person_id": "a", "days": [{"day": 1, "chain": "HW" * 19}, {"day": 2}]}
            content += self.api.post(f"{url}/impute", json={"persons": [week]}).raise_for_status().text
        return hashlib.sha256(content.encode()).hexdigest()


class Stack:
    def __init__(self, server, exits):
        ports = [server.port, free_port()]
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.backstage, self._backends = Backstage(server), server.backends
        server.run("migrate")
        self._workers = [exits.enter_context(server.command("worker")) for _ in range(2)]
        self._gateways = cycle([exits.enter_context(server.gateway(port)) for port in ports])

    def strike(self, fault):
        """With SIGKILL, while a job is running."""
        running = "SELECT runner FROM jobs WHERE status = 'running' AND lease_until > now() ORDER BY started_at DESC"
        pid = int(wait_until(lambda: self.backstage.sql(running), "a running job")[0][0].rpartition("/")[2])
        if fault == "child":
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
            return
        if fault == "worker":
            victim = max(self._workers, key=lambda worker: pid in {child.pid for child in worker.descendants()})
        else:
            victim = next(self._gateways) if fault == "gateway" else getattr(self._backends, fault)
        victim.kill()
        time.sleep(2)
        victim.start()


def run(tenant, strike):
    ids, started = [], time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        for first, fault in zip(range(0, JOBS, JOBS_PER_FAULT), cycle(FAULTS)):
            sending = pool.submit(tenant.submit, range(first, first + JOBS_PER_FAULT))
            strike(fault)
            ids += sending.result()
            wait_until(lambda: tenant.unfinished() <= 2, "the queue to shorten", seconds=600)
    wait_until(lambda: not tenant.unfinished(), "the jobs to end", seconds=600)
    jobs = tenant.jobs()
    return [jobs[each] for each in ids], time.monotonic() - started


def main():
    with tempfile.TemporaryDirectory() as folder, Backends() as backends, ExitStack() as exits:
        server = Server(Path(folder), backends, concurrency=1, lease_seconds=15)
        stack = Stack(server, exits)
        calm, stormy = Tenant(server, stack.urls), Tenant(server, stack.urls)
        set_up = len(stormy.jobs())
        expected, calm_seconds = run(calm, lambda fault: None)
        jobs, seconds = run(stormy, stack.strike)
        results = Counter(job_id for (job_id,) in stack.backstage.sql("SELECT job_id FROM results"))
        failures = {
            "jobs that did not succeed": sum(job["status"] != "successful" for job in jobs),
            "jobs accepted twice": len(stormy.jobs()) - set_up - JOBS,
            "jobs without exactly one result": sum(results[job["id"]] != (job["kind"] != "batch") for job in jobs),
            "results unlike the undisturbed run's": sum(
                stormy.outcome(job) != calm.outcome(twin) for job, twin in zip(jobs, expected, strict=True)
            ),
            "sightings of a half-applied batch": stormy.half_applied,
            "crashes in the logs": sum(log.read_text().count(" crashed") for log in Path(folder).glob("*.log")),
        }
    rows = {
        "jobs": dict(Counter(job["kind"] for job in jobs)),
        "kills": dict(Counter(FAULTS[index % len(FAULTS)] for index in range(JOBS // JOBS_PER_FAULT))),
        "jobs that took more than one attempt": sum(job["attempt"] > 1 for job in jobs),
        "requests that were retried": stormy.retries,
        "seconds, undisturbed and disturbed": f"{calm_seconds:.0f}, {seconds:.0f}",
    }
    for name, value in (rows | failures).items():
        print(f"{name:40}{value}")
    sys.exit(any(failures.values()))


if __name__ == "__main__":
    main()
