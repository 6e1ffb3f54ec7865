"""The evaluation: every method on the same held-out days."""

from collections.abc import Iterable

import numpy as np

from dayloom.diaries.attributes import choose_attributes
from dayloom.diaries.diary import Diary
from dayloom.diaries.evaluation.baselines import Baselines
from dayloom.diaries.evaluation.folds import Fold, fit_folds
from dayloom.diaries.evaluation.paper_tables import PaperTables
from dayloom.diaries.evaluation.schema import FEWEST_PERSONS, EvaluateOptions, Evaluation
from dayloom.diaries.evaluation.tasks import TaskKey, TaskScores, hidings
from dayloom.diaries.imputers.panel import Rows
from dayloom.progress import Progress, silent, span

HELD_OUT_WARNING = (
    "Scores are on days that were reported. If days go missing for a reason, such as staying at home, "
    "imputations of them are less accurate than this."
)


def evaluate(diary: Diary, options: EvaluateOptions, progress: Progress = silent) -> Evaluation:
    return score_folds(fit_folds(diary, options, progress), diary, options)


def score_folds(folds: Iterable[Fold], diary: Diary, options: EvaluateOptions) -> Evaluation:
    rng = np.random.default_rng(options.seed)
    tasks: dict[TaskKey, TaskScores] = {}
    tables = PaperTables(options)
    for fold in folds:
        baselines, groups = Baselines(fold.panel, fold.training, diary.grid), _groups(fold, options)
        hidden = list(hidings(fold.panel, fold.held_out, rng))
        for number, (key, targets, context) in enumerate(hidden):
            if len(targets):
                task = tasks.setdefault(key, TaskScores(key, diary.grid, {} if key[0] == "some_days" else groups))
                task.add(fold, baselines, targets, context, done=number / len(hidden) / 2)
        tables.add(fold, span(fold.progress, 0.5, 1))

    return Evaluation(
        settings=options,
        activities=diary.grid.activities,
        day_count=len(fold.household),
        person_count=len(fold.persons),
        household_count=len(np.unique(fold.household)),
        sampled=len(fold.household) < len(diary.observed),
        tasks=[
            tasks[key].result() for key, _, _ in hidden if key in tasks and tasks[key].person_count >= FEWEST_PERSONS
        ],
        paper_tables=tables.result(),
        warnings=[HELD_OUT_WARNING, *fold.model.summary.warnings],
    )


def _groups(fold: Fold, options: EvaluateOptions) -> dict[str, Rows]:
    """Formed from all persons, so that they are the same in every fold. They only sort errors; nothing is fitted."""
    attributes, _ = choose_attributes(fold.persons, options.attributes)
    codes = attributes.encode(fold.persons)
    return {attribute.name: codes[:, column] for column, attribute in enumerate(attributes.used)}
