"""Synthetic raw records that add up to given daily features."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.mixture_terms import Floats
from dayloom.sensors.schema import PART_HOURS, PARTS, SCREEN, STEPS

_USES_PER_PART = (2, 12, 14, 12)


def raw_records(features: pl.DataFrame, random: np.random.Generator) -> dict[str, pl.DataFrame]:
    """Hourly steps, a sleep and 80 screen events for each day, on the local clock."""
    midnights = features["date"].cast(pl.Datetime("us")).to_numpy()

    def times(minutes: Floats) -> NDArray[np.datetime64]:
        """From minutes after each day's midnight, shape (days, records)."""
        return np.ravel(midnights[:, None] + (minutes * 60e3).round().astype("timedelta64[ms]"))

    def persons(records: int) -> pl.Series:
        return features["person_id"].gather(np.arange(features.height, dtype=np.uint32).repeat(records))

    by_part = features.select(STEPS[:-1]).to_numpy().astype(np.int64)
    hourly = random.multinomial(by_part, [1 / PART_HOURS] * PART_HOURS).ravel()
    movement = {"person_id": persons(24), "time": times(np.arange(24.0)[None] * 60), "steps": hourly}
    sleep = {
        "person_id": persons(1),
        "start": times(features.select("bedtime").to_numpy() * 60),
        "end": times(features.select("wake_time").to_numpy() * 60),
        "minutes_asleep": (features["sleep_hours"] * 60).round(),
    }
    # Each use lies somewhere within its own share of a part of the day, so none overlap.
    part = np.arange(len(PARTS)).repeat(_USES_PER_PART)
    uses = np.array(_USES_PER_PART)[part]
    room = PART_HOURS * 60 / uses
    lengths = features.select(SCREEN[:-1]).to_numpy()[:, part] / uses
    unlocks = room.cumsum() - room + (room - lengths) * random.uniform(0.01, 0.99, lengths.shape)
    screen = {
        "person_id": persons(2 * len(part)),
        "time": times(np.stack([unlocks, unlocks + lengths], axis=2).reshape(features.height, -1)),
        "event": pl.Series(["unlock", "off"], dtype=pl.Enum(["off", "unlock"])).gather(
            np.tile(np.array([0, 1], np.uint32), lengths.size)
        ),
    }
    return {"movement": pl.DataFrame(movement), "sleep": pl.DataFrame(sleep), "screen": pl.DataFrame(screen)}
