"""Compares two datasets, or two filters of one, under one model."""

from dayloom.analysis.population.build import build_routine_population
from dayloom.analysis.population.compare import compare
from dayloom.analysis.population.dimensions import DAY_DIMENSIONS, Condition
from dayloom.analysis.population.population import Population
from dayloom.analysis.population.schema import CompareOptions
from dayloom.jobs.completion import Completion, complete_dataset, completion_warnings
from dayloom.jobs.datasets import load_sensor_days
from dayloom.jobs.disclosure import StoredComparison, tenant_disclosure
from dayloom.jobs.models import load_sensor_model
from dayloom.jobs.specs import CompareSpec
from dayloom.jobs.work import Work
from dayloom.progress import Progress, span
from dayloom.store.rows import Result


def run(spec: CompareSpec, work: Work) -> None:
    model, names = work.model(spec.model), spec.dataset_names()
    share = 0.7 / len(names)
    sides = [
        _population(work, name, model, span(work.progress, index * share, (index + 1) * share))
        for index, name in enumerate(names)
    ]
    # Whether its attributes are published is asked of each reader, since that can change.
    rules = tenant_disclosure(work.store, work.job.tenant_id).model_copy(update={"published": None})
    comparison = compare(sides[0], sides[-1], spec.options(CompareOptions), rules, span(work.progress, 0.7, 1))
    filtered = [Condition.parse(text).name for text in (*spec.first_filter, *spec.second_filter)]
    warnings = [
        warning
        for name, side in zip(names, sides, strict=True)
        for warning in completion_warnings(work.dataset(name), model, side)
    ]
    stored = StoredComparison(
        **dict(comparison),
        min_persons=rules.min_persons,
        min_households=rules.min_households,
        attributes=sorted({*spec.by, *filtered, *comparison.adjusted_for} - set(DAY_DIMENSIONS)),
        warnings=[] if comparison.source == "observed" else list(dict.fromkeys(warnings)),
    )
    work.save_result("comparison", spec, stored)


def _population(work: Work, name: str, model: Result, progress: Progress) -> Population:
    if work.dataset(name).kind == "diary":
        return complete_dataset(work, work.dataset(name), model, Completion(keep_days=False), progress)[0]
    data = load_sensor_days(work, name)
    return build_routine_population(*load_sensor_model(work.store, model).label(data), data.persons)
