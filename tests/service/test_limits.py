"""One gateway with low limits. It has no worker but those that a test starts, so jobs stay queued until then."""

import gzip
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from dayloom.diaries.simulate import simulate_diaries
from tests.service.backstage import Backstage
from tests.service.processes import wait_until
from tests.service.server import Server, problem

pytestmark = pytest.mark.xdist_group("embedded")

HOME = "H" * 38
LIMITS = {
    "max_upload_bytes": 200_000,
    "max_json_bytes": 50_000,
    "max_json_values": 1000,
    "max_batch_json_values": 2000,
    "max_unpacked_bytes": 300_000,
    "max_rows": 2000,
    "max_items": 20,
    "max_queued_jobs": 3,
    "max_requests_per_second": 25,
}


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("strict"), concurrency=1, **LIMITS)
    server.run("migrate")
    with server.gateway():
        yield server


@pytest.fixture
def api(strict):
    with strict.new_tenant() as caller:
        caller.new_dataset("d")
        yield caller
        for job in caller.read("/v1/jobs", status="accepted")["items"]:
            caller.post(f"/v1/jobs/{job['id']}/cancel")


def send_file(api, content):
    return api.post("/v1/datasets/d/batches", files={"chains": ("chains.csv", content)})


def chains(rows, person="p"):
    return ("person_id,day,chain\n" + "".join(f"{person}{row},1,{HOME}\n" for row in range(rows))).encode()


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(strict, api):
    head = (
        f"POST /v1/datasets/d/batches HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {api.key}\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {10**10}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", strict.port), timeout=60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_upload_of_unstated_length_is_refused_at_the_limit(strict, api):
    parts = [b'--b\r\nContent-Disposition: form-data; name="chains"; filename="c"\r\n\r\n', *[b"H" * 1000] * 300]
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "200,000 bytes" in problem(api.post("/v1/datasets/d/batches", content=iter(parts), headers=headers), 413)
    assert Backstage(strict).keys(api) == set()


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/jobs", f'"{"x" * 60_000}"', 413, "50,000 bytes"),
        ("/v1/jobs", str([0] * 1001), 413, "1,000 JSON values"),
        ("/v1/datasets/d/batches", str([0] * 2001), 413, "2,000 JSON values"),
        ("/v1/jobs", "[" * 300 + "]" * 300, 422, "200 levels"),
        ("/v1/datasets/d/batches", "[" * 300 + "]" * 300, 422, "200 levels"),
        ("/v1/models/any/predict", str({"chains": [HOME] * 21}), 413, "20 days"),
        ("/v1/models/any/impute", str({"persons": [{"person_id": "a", "days": [{"day": 1}]}] * 21}), 413, "20 days"),
        ("/v1/jobs", str({"kind": "fit", "dataset": "d", "epochs": 10**6}), 422, "epochs"),
        ("/v1/jobs", str({"kind": "impute", "dataset": "d", "model": "any", "draws": 10**6}), 422, "draws"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_body_past_a_limit_is_refused(api, path, body, status, cause):
    response = api.post(path, content=body.replace("'", '"'), headers={"Content-Type": "application/json"})
    assert cause in problem(response, status)


def test_a_full_queue_refuses_jobs_until_there_is_room(strict, api):
    queued = [send_file(api, chains(1)) for _ in range(3)]
    for refused in (api.submit("fit", dataset="d"), send_file(api, chains(1))):
        assert "3 jobs" in problem(refused, 429)
        assert refused.headers["Retry-After"]
    api.post(f"{queued[0].headers['Location']}/cancel").raise_for_status()
    assert len(Backstage(strict).keys(api)) == 2
    assert api.submit("fit", dataset="d").status_code == 202


def test_a_key_that_is_too_fast_is_slowed_and_others_are_not(api):
    with api.new_key("submit") as eager, ThreadPoolExecutor(8) as pool:

        def refusals():
            return [each for each in pool.map(eager.get, ["/v1/keys/current"] * 40) if each.status_code != 200]

        assert "25 requests a second" in problem(wait_until(refusals, "a refusal", seconds=20)[0], 429)
        api.read("/v1/keys/current")
        wait_until(lambda: eager.get("/v1/keys/current").is_success, "the allowance to come back")


def test_a_worker_enforces_sizes_sweeps_orphans_and_gives_up_on_a_job_that_kills_it(strict, api):
    backstage = Backstage(strict)
    with strict.command("worker", max_crashes=2, orphan_sweep_seconds=0.2) as worker:
        for content, cause in (
            (chains(2001), "2,000 rows"),
            (gzip.compress(chains(400, "p" * 900)), "300,000 unpacked"),
        ):
            error = api.ended(send_file(api, content))["error"]
            assert (error["type"], cause in error["detail"]) == ("urn:dayloom:too-large", True), error

        api.result_of(api.upload("d", **simulate_diaries(30).tables))
        old = backstage.keys(api)
        # What a process leaves when it is killed in the middle of a write.
        half_written = strict.home / "objects" / backstage.tenant_id(api) / "outputs" / "job_lost.1.0.days-0.parquet#1"
        half_written.write_text(HOME)
        api.result_of(send_file(api, chains(1)))
        wait_until(lambda: not (old & backstage.keys(api) or half_written.exists()), "orphans to be swept")
        assert api.read("/v1/datasets/d/days")["items"]

        fit = api.submit("fit", dataset="d", effort=10)
        for attempt in (1, 2):
            api.watch(fit, lambda job, attempt=attempt: (job["status"], job["attempt"]) == ("running", attempt))
            worker.pool_children()[0].kill()
        assert "died 2 times" in api.ended(fit)["error"]["detail"]

        # An idle child of the embedded pool dies holding a lock, so the worker must end rather than hang.
        api.result_of(send_file(api, chains(2)))
        worker.pool_children()[0].kill()
        assert worker.popen.wait(60) == 1


@pytest.mark.parametrize(
    ("limit", "cause"), [({"job_seconds": 0.5}, "time limit"), ({"job_memory_bytes": 50 * 2**20}, "memory limit")]
)
def test_a_job_past_its_limit_is_stopped(strict, api, limit, cause):
    # A new worker takes longer to load the numerical code than this allows, and is larger.
    fit = api.submit("fit", dataset="d")
    with strict.command("worker", **limit):
        error = api.ended(fit)["error"]
    assert (error["type"], cause in error["detail"]) == ("urn:dayloom:stopped", True), error
