import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.imputers import survey
from dayloom.diaries.model import fit_diary_model
from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.grid import Grid
from tests.imputers.surveys import (
    QUICK,
    arrays,
    brier,
    hidden_truth,
    strangers,
    tiny,
    weekday_mean_brier,
    without_attributes,
)

BRIEF = DiaryFitOptions(**QUICK, effort=0.1)


def test_the_same_data_and_seed_give_the_same_state_on_one_thread_or_two():
    before, states = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            states.append(fit_diary_model(tiny(), BRIEF).to_state())
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert arrays(states[0]) == arrays(states[1])
    assert json.dumps(states[0].values) == json.dumps(states[1].values)


def test_progress_can_stop_the_training():
    def cancel(stage, done):
        if "contextual" in stage:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit_diary_model(tiny(), DiaryFitOptions(**QUICK), cancel)


def test_a_survey_of_single_days_says_so_and_still_uses_a_persons_own_days():
    diary, others = without_attributes(tiny(300, days=1, drop_out="none")), strangers()
    model = fit_diary_model(diary, BRIEF)
    assert "assumed, not learned" in model.summary.warnings[0]
    profiles = model.complete(others.diary.days, others.persons).profiles
    assert brier(profiles, hidden_truth(others)) < 0.9 * weekday_mean_brier(diary, others)


def test_another_grid_with_no_weekdays():
    diary, grid = tiny(), Grid(activities="XYZ", slots=4, slot_minutes=240)
    letters = pl.col("chain").str.replace_all("[^HW]", "Z").str.replace_many(["H", "W"], ["X", "Y"])
    days = diary.days.with_columns(
        chain=pl.concat_str(letters.str.slice(slot, 1) for slot in (4, 12, 20, 28)), weekday=pl.lit(None, pl.Int8)
    )
    model = fit_diary_model(replace(diary, days=days, settings=DiarySettings(grid=grid)), BRIEF)
    completed = model.complete(days, diary.persons, draws=2)
    assert "No weekday is known" in model.summary.warnings[0]
    np.testing.assert_allclose(completed.profiles.sum(axis=2), np.ones((days["chain"].null_count(), 4)), atol=1e-5)
    assert set(completed.draws.ravel()) == {0, 1, 2}


def test_a_large_survey_trains_on_a_sample_of_whole_persons(monkeypatch):
    monkeypatch.setattr(survey, "MAX_DAYS", 400)
    diary = strangers().diary
    days = survey.training_days(diary, 1, np.random.default_rng(0))
    assert len(days) == pytest.approx(400, rel=0.15)
    assert days.equals(diary.observed.join(days, "person_id", "semi", maintain_order="left"))
