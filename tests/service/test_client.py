import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import polars as pl
import pytest

from dayloom.sensors.simulate import simulate_sensors
from dayloom_cli.client import Client
from dayloom_cli.errors import ClientError, JobError, ProblemError
from tests.service.processes import free_port
from tests.service.server import DAYLOOM

pytestmark = pytest.mark.only_on("embedded")
CHAINS = pl.DataFrame({"person_id": ["a/../b?c#d"], "day": 1, "chain": "H" * 38})


@pytest.fixture
def command(server, api, tmp_path):
    def run(*arguments, **variables):
        environment = server.environment | {"DAYLOOM_API_KEY": api.key} | variables
        return subprocess.run([*DAYLOOM, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


@contextmanager
def losing_the_first_answer(port):
    """A relay that passes every request on, and hangs up before the first answer."""

    def copy(source, target):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)

    def relay():
        for is_first in (True, False):
            with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
                forward = threading.Thread(target=copy, args=(near, far))
                forward.start()
                if is_first:
                    far.recv(1)
                    near.shutdown(socket.SHUT_RDWR)
                else:
                    while data := far.recv(65536):
                        near.sendall(data)
                forward.join()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.join()


def test_a_batch_whose_answer_was_lost_is_sent_again_and_lands_once(server, api):
    api.new_dataset("d")
    with losing_the_first_answer(server.port) as url, Client(url, api.key) as client:
        assert client.upload("d", {"chains": CHAINS})["day_count"] == 1
    assert len(api.read("/v1/jobs")["items"]) == 1


def test_the_client_pages_and_raises_the_servers_problem(server, survey):
    with Client(server.url, survey.api.key) as client:
        days = client.frame(f"{survey.imputation['url']}/days")
        assert [day["chain"] for day in client.items(f"{survey.imputation['url']}/days", limit=60)] == list(
            days["chain"]
        )
        with pytest.raises(ProblemError, match="needs 38") as refusal:
            client.predict(survey.model["id"], ["HW"])
        assert (refusal.value.status, refusal.value.faults[0]["row"]) == (422, 1)

        client.create_dataset("odd-ids")
        with pytest.raises(JobError, match="has no days"):
            client.run("fit", dataset="odd-ids")
        client.upload("odd-ids", {"chains": CHAINS})
        imputation = client.run("impute", dataset="odd-ids", model=survey.model["id"])
        assert len(client.person(imputation.id, CHAINS["person_id"][0])["days"]) == 7


def test_the_local_key_is_not_sent_to_another_host(tmp_path, monkeypatch):
    (tmp_path / "admin.key").write_text("local")
    monkeypatch.setenv("DAYLOOM_HOME", str(tmp_path))
    monkeypatch.delenv("DAYLOOM_API_KEY", raising=False)
    Client("http://127.0.0.1:1").close()
    with pytest.raises(ClientError, match="no key"):
        Client("https://dayloom.example")


def test_the_client_and_the_command_import_nothing_heavy():
    code = "import sys, dayloom_cli.client, dayloom_cli.main; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "httpx" in imported
    assert not imported & {"torch", "umap", "numpy", "polars", "sqlalchemy"}


def test_one_command_goes_from_files_to_an_export(command, tmp_path):
    (tmp_path / "study").mkdir()
    for name, table in simulate_sensors(12, days=50).tables.items():
        table.write_csv(tmp_path / "study" / f"{name}.csv")
    done = command("run", "study", "--kind", "sensor", "-O", "day_types=3", "-o", "out.parquet", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["result"].startswith("signature_")
    assert "fit: successful (100%)" in done.stderr
    assert set(pl.read_parquet(tmp_path / "out.parquet")["day_type"]) == {0, 1, 2}
    assert "one of the inputs" in command("run", "study", "-o", "study/persons.csv").stderr


def test_failures_have_a_cause_and_an_exit_code(command, tmp_path):
    (tmp_path / "chains.csv").write_text("person_id,day,chain\na,1,\x1b[2J\nb,1,HW\n")
    refused = command("upload", "d", "chains.csv", "--json")
    assert refused.returncode == 1
    assert [fault["row"] for fault in json.loads(refused.stdout)["error"]["errors"]] == [2, 3]
    assert "row 3" in refused.stderr
    assert "\x1b" not in refused.stderr
    assert command("fit").returncode == 2
    unreachable = command("list", "jobs", DAYLOOM_URL=f"http://127.0.0.1:{free_port()}")
    assert (unreachable.returncode, "dayloom serve" in unreachable.stderr) == (3, True)


def test_keys_are_made_and_revoked_by_command(command, server):
    made = json.loads(command("keys", "create", "dashboard", "--scope", "read-aggregates", "--json").stdout)
    with server.caller(made["key"]) as caller:
        assert caller.get("/v1/models").status_code == 200
        assert command("keys", "revoke", made["id"]).returncode == 0
        assert caller.get("/v1/models").status_code == 401
