"""A worker as the child of another process."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

_GRACE_SECONDS = 10

log = structlog.get_logger()


@contextmanager
def supervised_worker() -> Iterator[None]:
    """A worker that is started again if it dies, and that stops with this process however that ends."""
    leaving, lock = threading.Event(), threading.Lock()

    def start() -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-m", "dayloom_worker", "--supervised"]
        # In a session of its own, so that Ctrl-C does not interrupt its children halfway through starting.
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True)

    worker = start()

    def supervise() -> None:
        nonlocal worker
        while not leaving.wait(2):
            with lock:
                if worker.poll() is not None and not leaving.is_set():
                    log.error("the worker died and is being started again", exit_code=worker.returncode)
                    worker = start()

    threading.Thread(target=supervise, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            leaving.set()
        try:
            worker.communicate(timeout=_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            worker.kill()
            worker.wait()
