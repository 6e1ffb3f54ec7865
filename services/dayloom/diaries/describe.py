"""A day type in a few words, read from its mean day."""

from itertools import groupby

import numpy as np

from dayloom.analysis.mixture_terms import Floats
from dayloom.grid import Grid

_MOST_EPISODES = 3
_MOST_EXTRAS = 2
_EXTRA_MINUTES = 30


def describe(profile: Floats, grid: Grid) -> str:
    """For a profile (slots, activities), as in "Work 08:30-17:00, then meal 18:00-19:30; some shopping".

    Times are those at which an activity is the most common. "Some" names other activities away from home that fill
    half an hour of the mean day.
    """
    home = grid.activities.index(grid.home)
    episodes, start = [], 0
    for activity, slots in groupby(profile.argmax(axis=1).tolist()):
        end = start + len(list(slots))
        if activity != home:
            episodes.append((start, end, activity))
        start = end
    longest = sorted(sorted(episodes, key=lambda episode: episode[0] - episode[1])[:_MOST_EPISODES])

    minutes = profile.sum(axis=0) * grid.slot_minutes
    minutes[[home, *(activity for _, _, activity in longest)]] = 0
    others = np.argsort(-minutes, kind="stable")[:_MOST_EXTRAS]
    extras = [grid.names[activity] for activity in others if minutes[activity] >= _EXTRA_MINUTES]

    text = ", then ".join(f"{grid.names[activity]} {_when(start, end, grid)}" for start, end, activity in longest)
    text = text or f"mostly {grid.names[home]}"
    if extras:
        text += f"; some {' and '.join(extras)}"
    return text[0].upper() + text[1:]


def _when(start: int, end: int, grid: Grid) -> str:
    if start == 0:
        return "all day" if end == grid.slots else f"until {grid.clock(end)}"
    return f"from {grid.clock(start)}" if end == grid.slots else f"{grid.clock(start)}-{grid.clock(end)}"
