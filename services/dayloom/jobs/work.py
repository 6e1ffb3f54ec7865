"""What a handler reads and writes. Its writes are staged, and land in one transaction or not at all."""

from dataclasses import dataclass, field
from importlib import import_module
from itertools import count

from polars.exceptions import PanicException
from pydantic import BaseModel
from sqlalchemy.orm import Session

from dayloom.errors import GoneError
from dayloom.jobs.erasures import forget_mentions, supersede
from dayloom.jobs.lease import Host
from dayloom.jobs.specs import Spec
from dayloom.jobs.warm_up import wait_until_compiled
from dayloom.progress import Progress
from dayloom.store.catalogue import ResultKind, find_dataset, find_result
from dayloom.store.contents import Contents, ContentWriter
from dayloom.store.orphans import attempt_prefix
from dayloom.store.rows import Dataset, Job, Json, Result, new_id
from dayloom.store.store import Store

# A panic in polars is not an Exception.
CRASHES = (Exception, PanicException)


@dataclass
class Work:
    store: Store
    job: Job
    host: Host
    progress: Progress
    datasets: dict[str, Dataset] = field(default_factory=dict)
    """Each dataset as this job sees it, its own changes included."""
    results: list[Result] = field(default_factory=list)
    """The last is the job's own."""
    successors: dict[str, Result | None] = field(default_factory=dict)
    """Results to erase, by id, and what replaces each."""
    erased_persons: list[str] = field(default_factory=list)
    scratch: set[str] = field(default_factory=set)
    """Objects to delete once the job has succeeded."""
    _changed: set[str] = field(default_factory=set)
    _writers: "count[int]" = field(default_factory=count)

    def run(self, spec: Spec) -> None:
        if spec.kind != "batch":
            wait_until_compiled(self.progress)
        import_module(f"dayloom.jobs.handlers.{spec.kind}").run(spec, self)

    def dataset(self, name: str) -> Dataset:
        if name not in self.datasets:
            with self.store.database.session() as session:
                self.datasets[name] = find_dataset(session, self.job.tenant_id, name)
        return self.datasets[name]

    def model(self, model_id: str) -> Result:
        """The model, or its successor if an erasure has replaced it since the job was submitted."""
        if model_id in self.successors:
            if successor := self.successors[model_id]:
                return successor
            raise GoneError("The model drew on a person who was erased, and could not be fitted again.", None)
        try:
            with self.store.database.session() as session:
                return find_result(session, self.job.tenant_id, "model", model_id)
        except GoneError as gone:
            if gone.successor is None:
                raise
            return self.model(gone.successor)

    def contents(self, row: Dataset | Result) -> Contents:
        return self.store.contents(row.objects)

    def writer(self) -> ContentWriter:
        return ContentWriter(self.store.objects, f"{attempt_prefix(self.job)}{next(self._writers)}.")

    def save_dataset(self, dataset: Dataset, document: BaseModel, writer: ContentWriter) -> None:
        dataset.version += 1
        dataset.document, dataset.objects = document.model_dump(mode="json"), writer.manifest
        self._changed.add(dataset.name)

    def drop_examples(self, dataset: Dataset) -> None:
        dataset.document = dataset.document | {"notes": [note | {"examples": []} for note in dataset.document["notes"]]}
        self._changed.add(dataset.name)

    def save_result(
        self,
        kind: ResultKind,
        spec: Spec,
        document: BaseModel,
        writer: ContentWriter | None = None,
        more: Json | None = None,
    ) -> None:
        values = spec.model_dump(mode="json", exclude_unset=True, exclude={"person_ids"})
        if "model" in values:
            values["model"] = self.model(values["model"]).id
        result = Result(
            id=new_id(kind),
            tenant_id=self.job.tenant_id,
            kind=kind,
            job_id=self.job.id,
            spec=values,
            dataset_versions={name: self.dataset(name).version for name in spec.dataset_names()},
            model_id=values.get("model"),
            document=document.model_dump(mode="json") | (more or {}),
            objects=writer.manifest if writer else {},
        )
        self.results.append(result)

    def outcome(self) -> dict[str, object]:
        """The job's columns once this work has landed."""
        result = self.results[-1] if self.results else None
        return {
            "result_id": result.id if result else next(iter(self._changed)),
            "result_kind": result.kind if result else "dataset",
            "dataset_versions": {name: dataset.version for name, dataset in self.datasets.items()},
        }

    def apply(self, session: Session) -> None:
        # Merging leaves these objects untouched, so a transaction that fails can be tried again.
        for row in (*(self.datasets[name] for name in self._changed), *self.results):
            session.merge(row)
        session.flush()
        for result_id, successor in self.successors.items():
            supersede(session, result_id, successor.id if successor else None)
        if self.erased_persons:
            forget_mentions(session, self.job.tenant_id, self.erased_persons)
