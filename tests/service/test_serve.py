import json
import os
import signal
import subprocess

import httpx
import psutil
import pytest

from dayloom.diaries.simulate import simulate_diaries
from tests.service.backstage import Backstage
from tests.service.processes import has_ended, wait_until
from tests.service.server import DAYLOOM, Server, problem

pytestmark = pytest.mark.xdist_group("embedded")


def stops_quietly(process, press_ctrl_c):
    family = process.descendants()
    assert family
    press_ctrl_c()
    assert process.popen.wait(40) == 0
    wait_until(lambda: all(map(has_ended, family)), "the worker to end", seconds=10)
    lines = [line for line in process.log.read_text().splitlines() if not line.startswith(("Dayloom is", "The admin"))]
    assert [line for line in lines if not line.startswith("{") or json.loads(line)["level"] != "info"] == []


def test_ctrl_c_in_the_middle_of_a_fit_stops_everything_and_hands_the_job_back(tmp_path):
    server = Server(tmp_path, api_key="", concurrency=1)
    with server:
        key_file = server.home / "admin.key"
        assert key_file.stat().st_mode & 0o077 == server.home.stat().st_mode & 0o077 == 0
        server.key = key_file.read_text().strip()
        assert "Bearer" in problem(httpx.get(f"{server.url}/v1/jobs", trust_env=False), 401)
        sockets = psutil.Process(server.process.popen.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}

        second = subprocess.run(
            [*DAYLOOM, "serve", "--port", str(server.port)], capture_output=True, env=server.environment
        )
        assert (second.returncode, b"Try another --port" in second.stderr) == (1, True)

        with server.caller() as api:
            api.new_dataset("d", **simulate_diaries(50).tables)
            api.watch(api.submit("fit", dataset="d", effort=10), lambda job: job["progress"] > 0)
        stops_quietly(server.process, lambda: server.process.popen.send_signal(signal.SIGINT))
    assert server.key not in server.process.log.read_text()
    assert Backstage(server).sql("SELECT status, attempt, crashes FROM jobs WHERE kind = 'fit'") == [("accepted", 1, 0)]


def test_ctrl_c_reaches_a_workers_children_while_they_start_and_is_still_quiet(tmp_path):
    server = Server(tmp_path, concurrency=1)
    server.run("migrate")
    worker = server.command("worker")
    worker.options["start_new_session"] = True
    with worker:
        wait_until(worker.pool_children, "a child to be spawned")
        # A terminal signals the whole process group.
        stops_quietly(worker, lambda: os.killpg(worker.popen.pid, signal.SIGINT))
