"""Draws in the shapes that other tools read. Both take a frame with person_id, day, draw, source and chain."""

import numpy as np
import polars as pl

from dayloom.grid import Grid


def wide_sequences(draws: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """A row for each day and a column for each slot (`t0500`, `t0530`, ...), as TraMineR and Sequenzo take them."""
    slots = {f"t{grid.clock(slot).replace(':', '')}": pl.col("chain").str.slice(slot, 1) for slot in range(grid.slots)}
    return draws.select(_key().alias("id"), pl.exclude("chain"), **slots)


def episodes(draws: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """A row for each run of one activity, with acteval's columns: pid, act, start, end and duration.

    `pid` names one drawn day. Times are minutes from the start of the first slot, since acteval's days begin at 0.
    """
    codes = grid.encode(draws["chain"])
    rows, starts = np.nonzero(np.diff(codes.astype(np.int16), axis=1, prepend=-1))
    following = np.roll(starts, -1)
    ends = np.where(following == 0, grid.slots, following)
    return draws[rows].select(
        _key().alias("pid"),
        pl.Series("act", grid.names).gather(codes[rows, starts]),
        pl.Series("start", starts * grid.slot_minutes),
        pl.Series("end", ends * grid.slot_minutes),
        pl.Series("duration", (ends - starts) * grid.slot_minutes),
        pl.exclude("chain"),
    )


def _key() -> pl.Expr:
    return pl.concat_str("person_id", "day", "draw", separator="/")
