"""Measures routines, in sensor days or in observed diary days."""

from dayloom.analysis.signatures.measure import measure_signatures
from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.jobs.datasets import load_diary, load_sensor_days
from dayloom.jobs.models import load_diary_model, load_sensor_model
from dayloom.jobs.specs import SignatureSpec
from dayloom.jobs.work import Work
from dayloom.progress import span
from dayloom.sensors.signatures import sensor_signatures


def run(spec: SignatureSpec, work: Work) -> None:
    model, options = work.model(spec.model), spec.options(SignatureOptions)
    if work.dataset(spec.dataset).kind == "diary":
        diary = load_diary(work, spec.dataset)
        observed, day_types = diary.observed, load_diary_model(work.store, model).day_types
        memberships = day_types.memberships_of(observed["chain"], span(work.progress, 0, 0.5))
        days = observed.select("person_id", "day")
        signatures = measure_signatures(days, memberships, diary.persons, options, span(work.progress, 0.5, 1))
    else:
        data = load_sensor_days(work, spec.dataset)
        signatures = sensor_signatures(data, load_sensor_model(work.store, model), options, work.progress)
    writer = work.writer()
    writer.add_sorted("days", signatures.days, rows=50_000)
    writer.add_sorted("persons", signatures.persons, rows=2000)
    work.save_result("signature", spec, signatures.summary, writer)
