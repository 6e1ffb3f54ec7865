"""Fifty clients predict and query, without pause, while fits run one after another. Prints errors, latency and memory.

It starts its own production stack on loopback. The clients share the machine with it.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx
import numpy as np
import psutil

from dayloom.diaries.simulate import simulate_diaries
from tests.service.backends import Backends
from tests.service.server import Server

CLIENTS, PERIODS = 50, 10


def requests(model, imputation, chains, person_ids):
    """Makers of a method, a path and its arguments, by name."""

    def impute(rng):
        days = [{"day": day, "weekday": day, "chain": rng.choice(chains) if day < 3 else None} for day in range(1, 8)]
        return "POST", f"{model}/impute", {"json": {"persons": [{"person_id": "a", "days": days}]}}

    def time_use(rng):
        return "GET", f"{imputation}/time-use", {"params": {"by": rng.choice(["income", "age", "weekend"])}}

    return {
        "predict 10 chains": lambda rng: ("POST", f"{model}/predict", {"json": {"chains": rng.sample(chains, 10)}}),
        "impute one week": impute,
        "time use by group": time_use,
        "one stored person": lambda rng: ("GET", f"{imputation}/persons/{rng.choice(person_ids)}", {}),
    }


def client(api, makers, seed, deadline):
    """The name, status and seconds of each request."""
    rng, calls = random.Random(seed), []
    while (started := time.monotonic()) < deadline:
        name = rng.choice(list(makers))
        method, path, arguments = makers[name](rng)
        try:
            status = api.request(method, path, **arguments).status_code
        except httpx.TransportError as error:
            status = type(error).__name__
        calls.append((name, status, time.monotonic() - started))
    return calls


def keep_fitting(api, deadline):
    """How each fit ended. The last is cancelled when the time is up."""
    statuses = Counter()
    while time.monotonic() < deadline:
        url = api.submit("fit", dataset="survey").raise_for_status().headers["Location"]
        status = "accepted"
        while status in ("accepted", "running") and time.monotonic() < deadline:
            status = api.get(url, headers={"Prefer": "wait=2"}).raise_for_status().json()["status"]
        statuses[status] += 1
        api.post(f"{url}/cancel")
    return dict(statuses)


def prepare(api):
    survey = simulate_diaries(1000)
    api.new_dataset("survey", **survey.tables)
    model = api.run("fit", dataset="survey", effort=0.1)
    imputation = api.run("impute", dataset="survey", model=model["id"])
    # Other people's days, so that many are new to the model.
    chains = simulate_diaries(5000, seed=1).truth["chain"].to_list()
    makers = requests(model["url"], imputation["url"], chains, survey.diary.persons["person_id"].to_list())
    for make in makers.values():
        method, path, arguments = make(random.Random(0))
        api.request(method, path, **arguments).raise_for_status()
    return makers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, Backends() as backends:
        server = Server(Path(folder), backends, concurrency=1)
        server.run("migrate")
        with server.command("worker"), server.gateway() as gateway, ThreadPoolExecutor(CLIENTS + 1) as pool:
            makers, callers = prepare(server.caller()), [server.caller() for _ in range(CLIENTS)]
            process, deadline = psutil.Process(gateway.popen.pid), time.monotonic() + seconds
            memory = [process.memory_info().rss]
            fits = pool.submit(keep_fitting, server.caller(), deadline)
            clients = [pool.submit(client, api, makers, seed, deadline) for seed, api in enumerate(callers)]
            for _ in range(PERIODS):
                wait(clients, seconds / PERIODS)
                memory.append(process.memory_info().rss)
            calls, fitted = [call for each in clients for call in each.result()], fits.result()

    latencies, errors = defaultdict(list), Counter((name, status) for name, status, _ in calls if status != 200)
    for name, _, taken in calls:
        latencies[name].append(1000 * taken)
    print(f"{'request':20}{'count':>8}{'median ms':>11}{'95% ms':>9}{'99% ms':>9}")
    for name in makers:
        median, slow, slowest = np.percentile(latencies[name], [50, 95, 99])
        print(f"{name:20}{len(latencies[name]):8}{median:11.0f}{slow:9.0f}{slowest:9.0f}")
    print(
        f"{CLIENTS} clients, {len(calls) / seconds:.0f} requests a second, errors: {dict(errors) or 0}, fits: {fitted}"
    )
    print(f"Gateway MiB at the start and every {seconds / PERIODS:g} s:", *(each // 2**20 for each in memory))
    sys.exit(bool(errors) or "failed" in fitted)


if __name__ == "__main__":
    main()
