"""Measures routines, in sensor days or in observed diary days."""

import polars as pl

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.measure import measure_signatures
from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.jobs.datasets import load_diary, load_sensor_days
from dayloom.jobs.models import load_diary_model, load_sensor_model
from dayloom.jobs.specs import SignatureSpec
from dayloom.jobs.work import Work
from dayloom.progress import span
from dayloom.sensors.signatures import sensor_signatures
from dayloom.store.rows import Result


def run(spec: SignatureSpec, work: Work) -> None:
    model, options = work.model(spec.model), spec.options(SignatureOptions)
    if work.dataset(spec.dataset).kind == "diary":
        signatures = measure_signatures(*_typed_days(work, spec.dataset, model), options, span(work.progress, 0.2, 1))
    else:
        data = load_sensor_days(work, spec.dataset)
        signatures = sensor_signatures(data, load_sensor_model(work.store, model), options, work.progress)
    writer = work.writer()
    writer.add_sorted("days", signatures.days, rows=50_000)
    writer.add_sorted("persons", signatures.persons, rows=2000)
    work.save_result("signature", spec, signatures.summary, writer)


def _typed_days(work: Work, name: str, model: Result) -> tuple[pl.DataFrame, Floats, pl.DataFrame]:
    """Observed days, their memberships and the persons. The chains are let go, since signatures need the memory."""
    diary, day_types = load_diary(work, name), load_diary_model(work.store, model).day_types
    observed = diary.observed
    memberships = day_types.memberships_of(observed["chain"], span(work.progress, 0, 0.2))
    return observed.select("person_id", "day"), memberships, diary.persons
