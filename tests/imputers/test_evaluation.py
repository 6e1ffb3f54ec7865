import json
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from dayloom.diaries.evaluation import paper_tables
from dayloom.diaries.evaluation.evaluate import evaluate, score_folds
from dayloom.diaries.evaluation.folds import deal, fit_folds
from dayloom.diaries.evaluation.resampling import by_household, ratio
from dayloom.diaries.evaluation.schema import EvaluateOptions
from dayloom.errors import InvalidInputError
from dayloom.progress import silent
from tests.imputers.surveys import GRID, QUICK, arrays, brier, tiny

OPTIONS = EvaluateOptions(**QUICK, effort=0.1, folds=2)


@cache
def evaluated():
    diary = tiny(60)
    folds = list(fit_folds(diary, OPTIONS, silent))
    with pytest.MonkeyPatch.context() as patch:
        # The whole week's tables take over a hundred fits.
        patch.setattr(paper_tables, "LAST_DAY", 4)
        return diary, folds, score_folds(folds, diary, OPTIONS)


def score(task, method):
    found = next(one for one in evaluated()[2].tasks if one.name == task)
    return next(one for one in found.scores if one.method == method)


def test_each_household_is_held_out_once_and_whole():
    diary, folds, _ = evaluated()
    households = diary.observed.join(diary.persons, "person_id", maintain_order="left")["household_id"]
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(len(households)))
    for fold in folds:
        assert not set(households[fold.training]) & set(households[fold.held_out])


def test_nothing_is_fitted_on_held_out_households():
    diary, (fold, _), _ = evaluated()
    held_out = pl.col("person_id").is_in(diary.observed["person_id"][fold.held_out].implode())
    altered = replace(
        diary,
        days=diary.days.with_columns(chain=pl.when(held_out).then(pl.col("chain").str.reverse()).otherwise("chain")),
        persons=diary.persons.with_columns(income=pl.when(held_out).then(pl.lit("secret")).otherwise("income")),
    )
    again = next(fit_folds(altered, OPTIONS, silent)).model
    assert arrays(again.to_state()) == arrays(fold.model.to_state())
    assert again.attributes == fold.model.attributes


def test_scores_equal_those_of_really_withholding_the_days():
    diary, folds, _ = evaluated()
    profiles, hidden = [], []
    for fold in folds:
        days = diary.observed[fold.held_out]
        first = pl.col("person_id").is_first_distinct()
        profiles.append(fold.model.complete(days.with_columns(chain=pl.when(first).then("chain")), diary.persons))
        hidden.append(days.filter(~first).join(diary.persons, "person_id", maintain_order="left"))
    profiles, hidden = np.concatenate([one.profiles for one in profiles]), pl.concat(hidden)
    codes, reported = GRID.encode(hidden["chain"]), score("first_day", "contextual")
    gaps = 100 * (profiles - GRID.one_hot(codes))
    within = sum(np.abs(gaps[hidden["gender"] == one].sum(axis=0)).mean() for one in hidden["gender"].unique())
    assert reported.brier.value == pytest.approx(brier(profiles, codes), rel=1e-4)
    assert reported.skill.value == pytest.approx(
        1 - reported.brier.value / score("first_day", "weekday_mean").brier.value
    )
    assert reported.time_use_error == pytest.approx(np.abs(gaps.mean(axis=0)).mean(), rel=1e-3)
    assert reported.time_use_error_within["gender"] == pytest.approx(within / len(gaps), rel=1e-3)
    top = reported.calibration[-1]
    assert top.observed.value == pytest.approx(GRID.one_hot(codes)[profiles >= 0.9].mean(), abs=1e-3)


def test_baselines_on_day_7_equal_a_direct_calculation():
    weeks = evaluated()[0].observed.filter(pl.len().over("person_id") == 7)
    codes = GRID.encode(weeks["chain"]).reshape(-1, 7, GRID.slots)
    days = GRID.one_hot(codes)
    assert score("day_7", "yesterday").brier.value == pytest.approx(brier(days[:, 5], codes[:, 6]), rel=1e-5)
    assert score("day_7", "own_mean").brier.value == pytest.approx(brier(days[:, :6].mean(1), codes[:, 6]), rel=1e-5)


def test_the_papers_tables_cover_every_run_and_later_day():
    diary, _, evaluation = evaluated()
    cells = {(tuple(cell.input_days), cell.target_day): cell for cell in evaluation.paper_tables}
    runs = [tuple(range(first, last + 1)) for first in range(1, 4) for last in range(first, 4)]
    assert set(cells) == {(run, target) for run in runs for target in range(run[-1] + 1, 5)}
    reporting = diary.observed.filter(pl.col("day").is_in([2, 3, 4]))["person_id"].value_counts()["count"]
    assert cells[(2, 3), 4].person_count == (reporting == 3).sum()
    assert {"random_forest", "neural_network", "paper_layer"} <= {one.method for one in cells[(1, 2), 3].scores}
    json.dumps(evaluation.model_dump(), allow_nan=False)


def test_non_consecutive_inputs_are_every_set_of_earlier_days():
    cells = list(paper_tables._cells(non_consecutive=True))
    assert ((2, 4), 6) in cells
    assert len(set(cells)) == sum(2 ** (target - 1) - 1 for target in range(2, 8))


def test_a_survey_of_single_days_is_scored_on_what_it_has():
    reports = []
    options = OPTIONS.model_copy(update={"non_consecutive": True})
    evaluation = evaluate(tiny(60, days=1), options, lambda stage, done: reports.append(done))
    assert [(task.name, task.days_reported) for task in evaluation.tasks] == [
        ("all_other_days", None),
        ("some_days", 0),
    ]
    assert evaluation.paper_tables == []
    assert (np.diff(reports) > -1e-9).all()


def test_intervals_count_households_and_not_days():
    means = np.random.default_rng(0).normal(size=200)
    household = np.repeat(np.arange(200), 7)
    estimate = ratio(by_household(household, means[household]), by_household(household))
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * means.std() / 200**0.5, rel=0.15)


def test_a_large_survey_is_sampled_and_a_tiny_one_refused():
    diary = tiny(60)
    sample = diary.observed.join(deal(diary, EvaluateOptions(max_days=150)), "person_id")
    assert 120 < len(sample) <= 150
    with pytest.raises(InvalidInputError, match="5 folds need at least 10 households"):
        evaluate(tiny(6), EvaluateOptions())
