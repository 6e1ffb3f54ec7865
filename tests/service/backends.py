"""Throwaway Postgres, Redis and S3 servers."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.service.processes import Process, free_port, listens


def program(name):
    # Debian keeps Postgres's servers off the PATH.
    places = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    found = shutil.which(name, path=os.pathsep.join(places))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed, and these tests need it")
    return found


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


class Backends:
    def __init__(self):
        initdb, postgres, redis, minio = map(program, ("initdb", "postgres", "redis-server", "minio"))
        # Not under pytest's own folder, which the postgres user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="dayloom-backends-"))
        self.folder.chmod(0o755)
        self.postgres = self._postgres(initdb, postgres)
        port = free_port()
        self.broker_url = f"redis://127.0.0.1:{port}/0"
        command = [redis, "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.redis = Process(command, self.folder / "redis.log", ready=lambda: listens(port))
        self.storage = self._storage(minio)

    def __enter__(self):
        try:
            for server in (self.postgres, self.redis, self.storage):
                server.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for server in (self.postgres, self.redis, self.storage):
            server.stop()
        shutil.rmtree(self.folder)

    @property
    def environment(self):
        urls = {"DATABASE": self.database_url, "BROKER": self.broker_url, "STORAGE": "s3://dayloom"}
        return {f"DAYLOOM_{name}_URL": url for name, url in urls.items()} | self.credentials

    def _postgres(self, initdb, postgres):
        data, port = self.folder / "postgres", free_port()
        data.mkdir()
        # Postgres refuses to run as root.
        owner = {"user": "postgres"} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(data, "postgres")
        setup = [initdb, "--no-sync", "--auth=trust", "--username=dayloom", "--encoding=UTF8", "--locale=C", data]
        subprocess.run(setup, check=True, capture_output=True, cwd=self.folder, **owner)
        self.database_url = f"postgresql://dayloom@127.0.0.1:{port}/postgres"

        def ready():
            try:
                psycopg.connect(self.database_url).close()
            except psycopg.OperationalError:
                return False
            return True

        command = [postgres, "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        return Process(command, self.folder / "postgres.log", ready=ready, stop_signal=signal.SIGINT, **owner)

    def _storage(self, minio):
        address, secret = f"127.0.0.1:{free_port()}", secrets.token_hex(16)
        # MinIO takes a folder for a bucket.
        (self.folder / "s3" / "dayloom").mkdir(parents=True)
        self.credentials = {
            "AWS_ENDPOINT_URL": f"http://{address}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dayloom",
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        switches = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        login = {"MINIO_ROOT_USER": "dayloom", "MINIO_ROOT_PASSWORD": secret}
        return Process(
            [minio, "server", "--quiet", "--address", address, self.folder / "s3"],
            self.folder / "minio.log",
            ready=lambda: answers(f"http://{address}/minio/health/cluster"),
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder)} | switches | login,
        )
