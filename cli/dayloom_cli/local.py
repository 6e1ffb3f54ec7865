"""A server of one's own for the length of a command."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dayloom_cli.errors import ClientError

LISTENING = "Dayloom is listening on "


@contextmanager
def temporary_server() -> Iterator[tuple[str, str]]:
    """Its URL and key. It keeps nothing, and never touches the database or storage that the environment names."""
    key = secrets.token_urlsafe(32)
    with tempfile.TemporaryDirectory(prefix="dayloom-") as home, Path(home, "log").open("w+") as log:
        environment = {name: value for name, value in os.environ.items() if not _is_location(name)}
        environment |= {"DAYLOOM_HOME": home, "DAYLOOM_API_KEY": key}
        command = [sys.executable, "-P", "-m", "dayloom_cli", "serve", "--port", "0"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as server:
            try:
                assert server.stdout
                line = server.stdout.readline()
                if not line.startswith(LISTENING):
                    raise ClientError(f"The temporary server did not start:\n{Path(log.name).read_text()}")
                yield line.removeprefix(LISTENING).strip(), key
            finally:
                server.terminate()


def _is_location(name: str) -> bool:
    return name.upper().startswith("DAYLOOM_") and name.upper().endswith("_URL")
