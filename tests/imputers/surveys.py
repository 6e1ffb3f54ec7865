"""Synthetic surveys and models, each fitted once for all of these tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from dayloom.diaries.model import fit_diary_model
from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.diaries.simulate import simulate_diaries
from dayloom.grid import Grid

GRID = Grid()
QUICK = {"day_types": 8, "starts": 1, "epochs": 20}
TUESDAY = 2


@cache
def fitted():
    """Everyone starts on a Tuesday, so in training a day's number gives away its weekday."""
    diary = simulate_diaries(200, seed=1, start_weekday=TUESDAY).diary
    return diary, fit_diary_model(diary, DiaryFitOptions(**QUICK, effort=0.4))


@cache
def strangers(days=7):
    """Other people, who start on any weekday."""
    return simulate_diaries(250, days=days, seed=2)


def tiny(persons=30, **options):
    return simulate_diaries(persons, seed=3, **options).diary


def without_attributes(diary):
    return replace(diary, persons=diary.persons.select("person_id", "household_id", "weight"))


def hidden_truth(survey):
    """The real chains of the days that were not reported, as codes."""
    return GRID.encode(survey.truth.filter(survey.diary.days["chain"].is_null())["chain"])


def brier(profiles, codes):
    return np.square(profiles - GRID.one_hot(codes)).sum(axis=-1).mean()


def weekday_mean_brier(training, survey):
    means = {
        weekday: GRID.one_hot(GRID.encode(days["chain"])).mean(axis=0)
        for (weekday,), days in training.observed.group_by("weekday")
    }
    weekdays = survey.diary.days.filter(pl.col("chain").is_null())["weekday"]
    return brier(np.stack([means[weekday] for weekday in weekdays]), hidden_truth(survey))


def arrays(state, path=""):
    found = {f"{path}/{name}": array.tobytes() for name, array in state.arrays.items()}
    for name, part in state.parts.items():
        found |= arrays(part, f"{path}/{name}")
    return found
