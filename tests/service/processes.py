"""Real processes on loopback that a test can stop, kill and start again."""

import contextlib
import signal
import socket
import subprocess
import time

import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, seconds=180):
    """Returns the condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Process:
    def __init__(self, command, log, *, ready=lambda: True, stop_signal=signal.SIGTERM, **options):
        self.command, self.log, self.options = [str(part) for part in command], log, options
        self._ready, self._stop_signal = ready, stop_signal
        self.popen = None

    def start(self):
        with self.log.open("a") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.log.parent, **self.options
            )

        def ready():
            assert self.popen.poll() is None, f"{self.command[0]} exited:\n{self.log.read_text()[-3000:]}"
            return self._ready()

        wait_until(ready, f"{self.command[0]} to start")
        return self

    def descendants(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(self.popen.pid).children(recursive=True)
        return []

    def pool_children(self):
        """The processes that run jobs, if this is a worker or a server."""
        found = []
        for process in self.descendants():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [process] * ("spawn_main" in " ".join(process.cmdline()))
        return found

    @contextlib.contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Returns the exit code."""
        if self.popen is None:
            return None
        self.popen.send_signal(self._stop_signal)
        try:
            return self.popen.wait(40)
        finally:
            self.kill()

    def kill(self):
        """As a power cut would: the process and all that it started."""
        family = self.descendants() if self.popen.poll() is None else []
        self.popen.kill()
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.popen.wait()
        wait_until(lambda: all(map(has_ended, family)), "killed processes to end")
