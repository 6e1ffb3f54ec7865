"""Fills a dataset's missing days and stores them for queries."""

from dayloom.jobs.completion import Completion, complete_dataset, completion_warnings
from dayloom.jobs.imputations import POPULATION, ImputationSummary
from dayloom.jobs.specs import ImputeSpec
from dayloom.jobs.work import Work


def run(spec: ImputeSpec, work: Work) -> None:
    dataset, model = work.dataset(spec.dataset), work.model(spec.model)
    population, stored = complete_dataset(work, dataset, model, spec.options(Completion), work.progress)
    work.progress("saving", 1.0)
    writer = work.writer()
    writer.manifest |= stored
    writer.add_state(POPULATION, population.to_state())
    days, observed = len(population.days.person), population.observed_count
    summary = ImputationSummary(
        grid=model.document["grid"],
        imputer=spec.imputer or model.document["settings"]["imputer"],
        draws=spec.draws,
        seed=spec.seed,
        person_count=dataset.document["person_count"],
        day_count=days,
        observed_day_count=observed,
        imputed_day_count=days - observed,
        warnings=completion_warnings(dataset, model, population),
    )
    work.save_result("imputation", spec, summary, writer)
