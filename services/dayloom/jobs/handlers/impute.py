"""Fills a dataset's missing days and stores them for queries."""

from collections.abc import Iterator

from dayloom.analysis.completed import Completed
from dayloom.analysis.population.build import build_population
from dayloom.jobs.completion import completed_blocks
from dayloom.jobs.datasets import load_diary
from dayloom.jobs.imputations import POPULATION, ImputationSummary, write_block
from dayloom.jobs.models import load_diary_model
from dayloom.jobs.specs import ImputeSpec
from dayloom.jobs.work import Work


def run(spec: ImputeSpec, work: Work) -> None:
    diary = load_diary(work, spec.dataset)
    model = load_diary_model(work.store, work.model(spec.model))
    writer = work.writer()

    def stored_blocks() -> Iterator[Completed]:
        blocks = completed_blocks(model, diary, work.progress, imputer=spec.imputer, draws=spec.draws, seed=spec.seed)
        for block in blocks:
            write_block(writer, block, diary.grid, spec.draws)
            yield block

    population = build_population(stored_blocks(), diary.persons, diary.grid, absent_days=diary.settings.absent_days)
    work.progress("saving", 1.0)
    writer.add_state(POPULATION, population.to_state())
    observed = diary.days["chain"].count()
    summary = ImputationSummary(
        grid=diary.grid,
        imputer=spec.imputer or model.summary.settings.imputer,
        draws=spec.draws,
        seed=spec.seed,
        person_count=diary.persons.height,
        day_count=diary.days.height,
        observed_day_count=observed,
        imputed_day_count=diary.days.height - observed,
    )
    work.save_result("imputation", spec, summary, writer)
