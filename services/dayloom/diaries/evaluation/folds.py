"""Deals households into folds, and fits a whole model without each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from dayloom.diaries.diary import Diary
from dayloom.diaries.evaluation.schema import FEWEST_PERSONS, EvaluateOptions
from dayloom.diaries.imputers.panel import Panel, Rows, with_weekdays
from dayloom.diaries.model import DiaryModel, fit_diary_model, panel_of
from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.errors import InvalidInputError
from dayloom.progress import Progress, span

FIT_SHARE = 0.6


@dataclass(frozen=True)
class Fold:
    model: DiaryModel
    """Fitted on the training rows alone, day types and attribute categories included."""
    panel: Panel
    """All observed days, as that model sees them."""
    training: Rows
    held_out: Rows
    household: Rows
    """For each row of the panel."""
    persons: pl.DataFrame
    """In the panel's order."""
    progress: Progress
    """For the work of scoring this fold."""


def deal(diary: Diary, options: EvaluateOptions) -> pl.DataFrame:
    """person_id and `household`, a number in random order, for the diarists to evaluate on."""
    counts = diary.observed.group_by("person_id", maintain_order=True).len()
    persons = counts.join(diary.persons.select("person_id", "household_id"), "person_id", "left", maintain_order="left")
    named = persons.select(pl.coalesce("h" + pl.col("household_id"), "p" + pl.col("person_id"))).to_series()
    count = named.n_unique()
    needed = max(2 * options.folds, FEWEST_PERSONS)
    if count < needed:
        remedy = f", or ask for {count // 2} folds or fewer" * (count >= FEWEST_PERSONS)
        raise InvalidInputError(
            f"{options.folds} folds need at least {needed} households with an observed day, and there are "
            f"{count}. Add households{remedy}."
        )
    household = np.random.default_rng(options.seed).permutation(count)[named.rank("dense").to_numpy() - 1]
    days_so_far = np.bincount(household, persons["len"].to_numpy()).cumsum()
    kept = max(int((days_so_far <= options.max_days).sum()), needed)
    return persons.select("person_id", household=household).filter(pl.col("household") < kept)


def fit_folds(diary: Diary, options: EvaluateOptions, progress: Progress) -> Iterator[Fold]:
    dealt = deal(diary, options)
    days = with_weekdays(diary.days.join(dealt, "person_id", maintain_order="left"))
    days = days.filter(pl.col("status") == "observed")
    persons = dealt.select("person_id").join(diary.persons, "person_id", "left", maintain_order="left")
    household = days["household"].to_numpy()
    fit = DiaryFitOptions(**options.model_dump(include=set(DiaryFitOptions.model_fields), exclude_unset=True))
    for number in range(options.folds):
        own = span(progress, number / options.folds, (number + 1) / options.folds)
        held_out = household % options.folds == number
        training = replace(diary, days=days.filter(~held_out).drop("household"), persons=persons)
        try:
            model = fit_diary_model(training, fit, span(own, 0, FIT_SHARE))
        except InvalidInputError as error:
            raise InvalidInputError(f"In the days left to fit on in fold {number + 1}: {error.detail}") from error
        panel = panel_of(days, persons, model.day_types, model.attributes)
        rows = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        yield Fold(model, panel, *rows, household, persons, span(own, FIT_SHARE, 1))
