from itertools import groupby

import numpy as np
import polars as pl
import pytest

from dayloom.diaries.imputers.export import episodes, wide_sequences
from dayloom.grid import Grid
from tests.imputers.surveys import GRID, fitted, hidden_truth, strangers


@pytest.mark.parametrize("imputer", ["contextual", "lagrangian"])
def test_the_mean_of_the_draws_is_the_profile(imputer):
    diary = strangers().diary
    completed = fitted()[1].complete(diary.days.head(70), diary.persons, imputer=imputer, draws=1000)
    error = np.sqrt(completed.profiles * (1 - completed.profiles).clip(0) / 1000)
    assert (np.abs(GRID.one_hot(completed.draws).mean(axis=1) - completed.profiles) < 5 * error + 0.005).all()


def test_even_a_profile_of_moves_never_seen_is_followed():
    day = np.random.default_rng(0).integers(0, 11, (20, 38))
    drawn = fitted()[1].sampler.draw(GRID.one_hot(day), 20, 0, [("a", number) for number in range(20)])
    assert (drawn == day[:, None]).mean() > 0.995


def test_draws_change_activity_and_take_part_as_real_days_do():
    survey = strangers(30)
    drawn = fitted()[1].complete(survey.diary.days, survey.persons, draws=5).draws.reshape(-1, GRID.slots)
    real = hidden_truth(survey)
    assert (np.diff(drawn) != 0).mean() == pytest.approx((np.diff(real) != 0).mean(), rel=0.1)
    np.testing.assert_allclose(*(GRID.one_hot(days).max(axis=1).mean(axis=0) for days in (drawn, real)), atol=0.06)


def test_seeds_persons_and_days_each_draw_apart():
    sampler, profile = fitted()[1].sampler, np.full((3, 38, 11), 1 / 11, np.float32)
    keys = [("a", 1), ("a", 2), ("b", 1)]
    drawn = np.concatenate([sampler.draw(profile, 2, seed, keys) for seed in (0, 1)])
    assert GRID.decode(drawn.reshape(-1, 38)).n_unique() == 12


def test_episodes_are_the_runs_of_each_chain():
    days = strangers().truth.head(40).drop("weekday").with_columns(draw=1, source=pl.lit("imputed"))
    names, expected = dict(zip(GRID.activities, GRID.names, strict=True)), []
    for person, day, chain in days.select("person_id", "day", "chain").rows():
        start = 0
        for letter, run in groupby(chain):
            minutes = 30 * len(list(run))
            expected.append((f"{person}/{day}/1", names[letter], start, start + minutes, minutes))
            start += minutes
    assert episodes(days, GRID).select("pid", "act", "start", "end", "duration").rows() == expected
    assert episodes(days.clear(), GRID).is_empty()


def test_wide_sequences_have_a_column_for_each_slot():
    row = {"person_id": "007", "day": 2, "draw": 3, "source": "observed"}
    wide = wide_sequences(pl.DataFrame([row | {"chain": "HWH"}]), Grid(start_minute=1410, slots=3))
    assert wide.to_dicts() == [{"id": "007/2/3", **row, "t2330": "H", "t2400": "W", "t2430": "H"}]
