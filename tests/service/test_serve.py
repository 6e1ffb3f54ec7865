import subprocess

import httpx
import psutil

from dayloom.diaries.simulate import simulate_diaries
from tests.service.processes import wait_until
from tests.service.server import DAYLOOM, Server, problem


def test_ctrl_c_stops_everything_and_a_restart_carries_on(tmp_path):
    server = Server(tmp_path, api_key="", concurrency=1)
    question = {"chains": ["HHHOOOCCCNNNSSSAAA" * 2 + "HH"]}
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
            model = api.run("fit", dataset="d", effort=0.1)
            before = api.post(f"{model['url']}/predict", json=question).raise_for_status().json()
            interrupted = api.submit("fit", dataset="d")
            wait_until(lambda: api.read(interrupted.headers["Location"])["status"] == "running", "the fit to start")
        family = server.process.descendants()
        assert server.process.stop() == 0
        assert family
        wait_until(lambda: all(map(has_ended, family)), "the worker to end", seconds=10)
    log = server.process.log.read_text()
    assert "Traceback" not in log
    assert server.key not in log

    with server, server.caller() as api:
        assert api.post(f"{model['url']}/predict", json=question).json() == before
        job = api.ended(interrupted)
        assert (job["status"], job["attempt"]) == ("successful", 2)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
