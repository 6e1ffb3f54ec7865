"""From spells of activity to chains: each slot takes its longest activity, and a tie goes to the earlier one."""

import numpy as np
from numpy.typing import NDArray

from dayloom.grid import Codes, Grid

_BLOCK_DAYS = 20_000


def fill_slots(day: NDArray[np.integer], second: NDArray[np.integer], activity: Codes, grid: Grid) -> Codes:
    """Chains of shape (days, slots) from spells, given as three arrays sorted by day and start.

    Days count from 0 with none left out. A spell starts `second` seconds after its day's midnight and lasts until the
    next one does; a day's first spell must start no later than the grid.
    """
    days = int(day[-1]) + 1 if len(day) else 0
    chains = np.empty((days, grid.slots), np.uint8)
    span = grid.slots * grid.slot_minutes * 60
    for first in range(0, days, _BLOCK_DAYS):
        block = chains[first : first + _BLOCK_DAYS]
        spells = slice(*np.searchsorted(day, np.array([first, first + len(block)], day.dtype)))
        within = np.clip(second[spells].astype(np.int64) - grid.start_minute * 60, 0, span)
        # The block's days are laid end to end, so that one day's last spell stops where the next day begins.
        edges = np.append((day[spells].astype(np.int64) - first) * span + within, len(block) * span)
        block[:] = _longest(edges, activity[spells], grid).reshape(block.shape)
    return chains


def _longest(edges: NDArray[np.int64], activity: Codes, grid: Grid) -> Codes:
    width = grid.slot_minutes * 60
    slots = np.repeat(activity, np.diff(-(-edges // width)))

    # So far each slot has the activity that opens it. Only those in which a spell starts need a vote.
    inner = np.flatnonzero((edges[:-1] % width > 0) & (np.diff(edges) > 0))
    slot, offset = np.divmod(edges[inner], width)
    opens = np.diff(slot, prepend=-1) > 0
    firsts, mixed = np.flatnonzero(opens), slot[opens]
    lengths = np.insert(np.minimum(edges[inner + 1] - edges[inner], width - offset), firsts, offset[opens])
    candidates = np.insert(activity[inner], firsts, slots[mixed])
    ballot = np.insert(np.cumsum(opens) - 1, firsts, np.arange(len(mixed)))

    cell = ballot * len(grid.activities) + candidates
    totals = np.bincount(cell, lengths)[cell]
    leading = np.flatnonzero(totals == np.maximum.reduceat(totals, firsts + np.arange(len(mixed)))[ballot])
    slots[mixed] = candidates[leading[np.diff(ballot[leading], prepend=-1) > 0]]
    return slots
