"""Which of a survey's days the imputers learn from, and what those days cannot teach them."""

import numpy as np
import polars as pl

from dayloom.diaries.diary import Diary
from dayloom.diaries.imputers.panel import SATURDAY, Panel, with_weekdays
from dayloom.diaries.model_schema import NO_WEEKDAYS

MAX_DAYS = 60_000
"""About as many as a network meets in training, so more would only cost time."""
FEWEST_EXAMPLES = 20


def training_days(diary: Diary, effort: float, rng: np.random.Generator) -> pl.DataFrame:
    """The observed days of everyone, or in a large survey of a random sample of persons."""
    days = diary.days
    share = MAX_DAYS * effort / len(diary.observed)
    if share < 1:
        person = days["person_id"].rle_id().to_numpy()
        diarists = np.unique(person[days["chain"].is_not_null().to_numpy()])
        days = days.filter(np.isin(person, rng.choice(diarists, int(np.ceil(share * len(diarists))), replace=False)))
    return with_weekdays(days).filter(pl.col("status") == "observed")


def blind_spots(panel: Panel) -> list[str]:
    warnings = []
    if (np.diff(panel.person) == 0).sum() < FEWEST_EXAMPLES:
        warnings.append(
            "Few days have another from the same person, so how a person's days are alike is assumed, not learned."
        )
    if not panel.weekday.any():
        warnings.append(NO_WEEKDAYS)
    elif (panel.weekday >= SATURDAY).sum() < FEWEST_EXAMPLES:
        warnings.append("Hardly any weekend day was reported, so imputed weekends look like weekdays.")
    return warnings
