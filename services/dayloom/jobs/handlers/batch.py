"""Adds uploaded tables to a dataset."""

from dayloom.diaries.diary import DiarySettings
from dayloom.grid import Grid
from dayloom.jobs.datasets import merged, rebuild, settings_of, stored_tables
from dayloom.jobs.specs import BatchSpec
from dayloom.jobs.work import Work
from dayloom.native import Tables
from dayloom.store.rows import Dataset
from dayloom.tables.batch import Batch, ReadLimits, Upload, read_batch


def run(spec: BatchSpec, work: Work) -> None:
    work.progress("reading files", 0.0)
    dataset = work.dataset(spec.dataset)
    stored = stored_tables(work, dataset)
    batch = _read(spec, work, dataset, stored)
    work.progress("merging", 0.4)
    tables, notes = merged(dataset, stored, batch.tables, spec.mode)
    notes = [*batch.notes, *notes]
    del stored, batch  # The merged tables are a copy, and building days needs the memory.
    work.progress("building days", 0.5)
    rebuild(work, dataset, tables, notes)


def _read(spec: BatchSpec, work: Work, dataset: Dataset, stored: Tables) -> Batch:
    settings, limits = settings_of(dataset), work.store.settings
    uploads = [
        Upload(file.name, file.filename, work.store.objects.get(part))
        for file, part in zip(spec.files, work.job.objects["uploads"], strict=True)
    ]
    return read_batch(
        uploads,
        kind="diary" if isinstance(settings, DiarySettings) else "sensor",
        grid=settings.grid if isinstance(settings, DiarySettings) else Grid(),
        layout=spec.layout,
        limits=ReadLimits(unpacked_bytes=limits.max_unpacked_bytes, rows=limits.max_rows),
        stored=stored,
    )
