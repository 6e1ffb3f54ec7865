"""A running Dayloom, and a plain HTTP caller that shares no code with the client."""

import os
import secrets
import signal
import subprocess
import sys

import httpx

from tests.service.backends import answers
from tests.service.processes import Process, free_port, wait_until

DAYLOOM = [sys.executable, "-m", "dayloom_cli"]


def _variables(settings):
    return {f"DAYLOOM_{name.upper()}": str(value) for name, value in settings.items()}


class Server:
    """`settings` are DAYLOOM_* variables, by their names in `Settings`."""

    def __init__(self, folder, backends=None, **settings):
        self.folder, self.home, self.backends = folder, folder / "home", backends
        self.port, self.key = free_port(), secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"home": self.home, "api_key": self.key, "url": self.url} | settings
        self.environment = (
            {name: value for name, value in os.environ.items() if not name.startswith(("DAYLOOM_", "AWS_"))}
            | (backends.environment if backends else {})
            | _variables(settings)
        )
        self.process = self.command("serve", "--port", self.port, ready=lambda: answers(f"{self.url}/readyz"))

    def __enter__(self):
        self.process.start()
        return self

    def __exit__(self, *_):
        self.process.stop()

    def command(self, *arguments, ready=lambda: True, **settings):
        log, environment = self.folder / f"{arguments[0]}.log", self.environment | _variables(settings)
        return Process([*DAYLOOM, *arguments], log, ready=ready, env=environment, stop_signal=signal.SIGINT)

    def run(self, *arguments):
        """A command that ends by itself. Returns its output."""
        done = subprocess.run([*DAYLOOM, *arguments], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def gateway(self, port=None):
        """A gateway with no worker, for use after `migrate`."""
        port = port or self.port
        return self.command("gateway", "--port", port, ready=lambda: answers(f"http://127.0.0.1:{port}/readyz"))

    def caller(self, key=None):
        return Caller(self.url, key or self.key)

    def new_tenant(self):
        """A caller with the admin key of a tenant that no other test sees."""
        with self.caller() as operator:
            tenant = operator.post("/v1/tenants", json={"name": f"tenant-{secrets.token_hex(4)}"}).raise_for_status()
        return self.caller(tenant.json()["admin_key"]["key"])


class Caller(httpx.Client):
    def __init__(self, url, key):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=240, trust_env=False)
        self.key = key

    def read(self, path, **query):
        response = self.get(path, params=query or None)
        assert response.status_code == 200, response.text
        return response.json()

    def new_key(self, *scopes):
        key = self.post("/v1/keys", json={"name": "test", "scopes": scopes}).raise_for_status().json()["key"]
        return Caller(self.base_url, key)

    def new_dataset(self, name, kind="diary", settings=None, **tables):
        """With polars frames as its first batch, if any are given."""
        body = {"name": name, "kind": kind, "settings": settings or {}}
        response = self.post("/v1/datasets", json=body)
        assert response.status_code == 201, response.text
        if tables:
            self.result_of(self.upload(name, **tables))
        return name

    def upload(self, dataset, **tables):
        files = {name: (f"{name}.csv", table.write_csv()) for name, table in tables.items()}
        return self.post(f"/v1/datasets/{dataset}/batches", files=files)

    def submit(self, kind, **spec):
        return self.post("/v1/jobs", json={"kind": kind, **spec})

    def ended(self, accepted):
        """The job of a 202 answer, once it is over."""
        assert accepted.status_code == 202, accepted.text

        def look():
            job = self.get(accepted.headers["Location"], headers={"Prefer": "wait=5"}).json()
            return job if job["status"] not in ("accepted", "running") else None

        return wait_until(look, "the job to end", seconds=400)

    def watch(self, accepted, condition):
        """The job of a 202 answer, once the condition holds of it."""

        def look():
            job = self.read(accepted.headers["Location"])
            assert condition(job) or job["status"] in ("accepted", "running"), job
            return condition(job) and job

        return wait_until(look, "the job to get there")

    def result_of(self, accepted):
        job = self.ended(accepted)
        assert job["status"] == "successful", job
        return job["result"]

    def run(self, kind, **spec):
        return self.result_of(self.submit(kind, **spec))


def problem(response, status):
    """The detail of a well-formed problem with this status."""
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["type"].startswith("urn:dayloom:")
    return body["detail"]
