"""The Python client."""

import io
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self, TypeAlias
from urllib.parse import quote

from pydantic import BaseModel

from dayloom_cli.connection import Connection
from dayloom_cli.errors import JobError
from dayloom_cli.files import named_files

if TYPE_CHECKING:
    import polars as pl

Json: TypeAlias = dict[str, Any]


class Result(BaseModel, frozen=True):
    id: str
    url: str


class Job(BaseModel, frozen=True):
    id: str
    kind: str
    status: Literal["accepted", "running", "successful", "failed", "dismissed"]
    stage: str
    progress: float
    result: Result | None
    error: Json | None

    @property
    def ended(self) -> bool:
        return self.status not in ("accepted", "running")


class Client:
    """By default the URL and key come from DAYLOOM_URL and DAYLOOM_API_KEY, or from this machine's own server.

    `on_progress` is called with each state of a job that is being waited for.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 6,
        on_progress: Callable[[Job], None] | None = None,
    ) -> None:
        self._connection = Connection(url, key, retries)
        self.on_progress = on_progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def create_dataset(self, name: str, kind: Literal["diary", "sensor"] = "diary", **settings: Any) -> Json:
        return self._post("/v1/datasets", {"name": name, "kind": kind, "settings": settings})

    def upload(
        self,
        dataset: str,
        tables: "Iterable[str | Path] | Mapping[str, str | Path | pl.DataFrame]",
        *,
        layout: str | Json | None = None,
        mode: Literal["merge", "replace"] = "merge",
        **layout_options: object,
    ) -> Json:
        """Sends files, folders or polars frames as one batch. Returns the dataset, with its quality report."""
        given = [tables] if isinstance(tables, str | Path) else tables
        named = list(given.items()) if isinstance(given, Mapping) else named_files(given)
        fields = {"mode": mode, "layout": layout, **layout_options}
        data = {name: v if isinstance(v, str) else json.dumps(v) for name, v in fields.items() if v is not None}
        with ExitStack() as stack:
            files = [(name, _file_part(name, table, stack)) for name, table in named]
            job = self._connection.json("POST", f"/v1/datasets/{_segment(dataset)}/batches", data=data, files=files)
        return self.get(self.wait(Job.model_validate(job)).url)

    def submit(self, kind: str, **spec: Any) -> Job:
        """Queues a job and returns at once."""
        return Job.model_validate(self._post("/v1/jobs", {"kind": kind, **spec}))

    def job(self, job_id: str) -> Job:
        return Job.model_validate(self.get(f"/v1/jobs/{_segment(job_id)}"))

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate(self._post(f"/v1/jobs/{_segment(job_id)}/cancel", None))

    def wait(self, job: Job, timeout: float = float("inf")) -> Result:
        """Raises JobError if the job fails or is cancelled, and TimeoutError, leaving it running, after `timeout`."""
        deadline = time.monotonic() + timeout
        while True:
            if self.on_progress:
                self.on_progress(job)
            if job.result:
                return job.result
            if job.ended:
                raise JobError(job.id, job.error)
            if time.monotonic() > deadline:
                raise TimeoutError(f"The job {job.id} is still {job.status}.")
            job = Job.model_validate(self._connection.json("GET", f"/v1/jobs/{job.id}", headers={"Prefer": "wait=1"}))

    def run(self, kind: str, **spec: Any) -> Result:
        """Submits a job of any kind and waits for it."""
        return self.wait(self.submit(kind, **spec))

    def result(self, name: str) -> Result:
        """A result of any kind, by id or alias."""
        head = self.get(f"/v1/results/{_segment(name)}")
        return Result(id=head["id"], url=f"/v1/{head['kind']}s/{head['id']}")

    def set_alias(self, name: str, result_id: str) -> None:
        self.request("PUT", f"/v1/aliases/{_segment(name)}", json={"target": result_id})

    def predict(self, model: str, chains: Sequence[str]) -> list[Json]:
        """The day type, membership and position of each chain."""
        return list(self._post(f"/v1/models/{_segment(model)}/predict", {"chains": list(chains)})["predictions"])

    def predict_days(self, model: str, days: Sequence[Json], dataset: str | None = None) -> list[Json]:
        """The routine type and likelihood of each sensor day. `dataset` holds these persons' earlier days."""
        body = {"days": list(days), "dataset": dataset}
        return list(self._post(f"/v1/models/{_segment(model)}/predict", body)["predictions"])

    def impute(self, model: str, persons: Sequence[Json], **options: Any) -> list[Json]:
        """Fills the days that are listed without a chain."""
        body = {"persons": list(persons), **options}
        return list(self._post(f"/v1/models/{_segment(model)}/impute", body)["persons"])

    def person(self, imputation: str, person_id: str) -> Json:
        return self.get(f"/v1/imputations/{_segment(imputation)}/persons/{_segment(person_id)}")

    def get(self, path: str, **query: Any) -> Json:
        """Any document, such as `result.url` or `f"{result.url}/time-use"`."""
        return dict(self.request("GET", path, params=query))

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        """Every item of a list, fetching pages as they are needed."""
        while True:
            page = self.get(path, **query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def frame(self, path: str, **query: Any) -> "pl.DataFrame":
        """A whole table, such as `f"{result.url}/days"`."""
        import polars as pl

        with self._connection.stream("GET", path, params=query | {"format": "parquet"}) as response:
            return pl.read_parquet(response.read())

    def download(self, path: str, target: str | Path, **query: Any) -> Path:
        """Streams to a file, which appears only once it is whole."""
        target = Path(target)
        partial = target.with_name(f".{target.name}.partial")
        try:
            with self._connection.stream("GET", path, params=query) as response, partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def request(self, method: str, path: str, **request: Any) -> Any:
        """Any other call, with httpx's arguments. A POST made this way is not tried again."""
        if not request.get("params"):
            # An empty mapping would clear a query that the path holds.
            request.pop("params", None)
        return self._connection.json(method, path, repeatable=method != "POST", **request)

    def _post(self, path: str, body: Json | None) -> Json:
        content = json.dumps(body, default=str)
        return dict(self._connection.json("POST", path, content=content, headers={"Content-Type": "application/json"}))


def _segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _file_part(name: str, table: "str | Path | pl.DataFrame", stack: ExitStack) -> tuple[str, IO[bytes]]:
    if isinstance(table, str | Path):
        return Path(table).name, stack.enter_context(Path(table).open("rb"))
    file = io.BytesIO()
    table.write_parquet(file)
    return f"{name}.parquet", file
