"""A Markov chain over a day's slots whose share of each activity in each slot is a given profile.

A state is the present activity and a little memory of the day so far. `successors[a, s]` is the state after doing
activity a in state s, and `affinity[a, s]` says how readily that happens. State 0 is the start of the day.
At each slot the activities are given weights that carry the states' distribution onto the profile's next row.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dayloom.diaries.imputers.panel import Floats, Rows
from dayloom.grid import Codes

TOLERANCE = 5e-4
MAX_STEPS = 500
FLOOR = 1e-6


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator]
def couple(profile: Floats, affinity: Floats, successors: Rows) -> tuple[Floats, Floats]:
    """Weights (slots, activities) and reach (slots, states). A move's chance is their product with its affinity."""
    activities, states = affinity.shape
    weights, reach = np.empty(profile.shape, np.float32), np.empty((len(profile), states), np.float32)
    weight, change = np.ones(activities, np.float32), np.empty(activities, np.float32)
    mass, inverse = np.zeros(states, np.float32), np.empty(states, np.float32)
    mass[0] = 1
    for slot in range(len(profile)):
        for step in range(MAX_STEPS):
            gap = _measure(profile[slot], affinity, mass, weight, inverse, change)
            if gap < TOLERANCE or step == MAX_STEPS - 1:
                break
            # Full steps can swing to and fro for ever, so their bound shrinks.
            bound, largest = 1 + 30 / (10 + step), np.float32(0)
            for activity in range(activities):
                weight[activity] *= min(max(change[activity], 1 / bound), bound)
                largest = max(largest, weight[activity])
            for activity in range(activities):
                weight[activity] = max(weight[activity] / largest, 1e-12)

        for state in range(states):
            reach[slot, state], mass[state] = inverse[state] * mass[state], 0
        for activity in range(activities):
            weights[slot, activity] = weight[activity]
        # State by state, so that one addition seldom waits for the last.
        for state in range(states):
            reached = reach[slot, state]
            for activity in range(activities):
                mass[np.uint64(successors[activity, state])] += reached * affinity[activity, state] * weight[activity]
    return weights, reach


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _measure(shares: Floats, affinity: Floats, mass: Floats, weight: Floats, inverse: Floats, change: Floats) -> float:
    """The largest gap from the wanted shares. Fills each state's `inverse` total, and the `change` for each weight."""
    activities, states = affinity.shape
    inverse[:] = 0
    for activity in range(activities):
        for state in range(states):
            inverse[state] += affinity[activity, state] * weight[activity]
    for state in range(states):
        inverse[state] = np.float32(1) / inverse[state]
    worst = 0.0
    for activity in range(activities):
        share, square = np.float32(0), np.float32(0)
        for state in range(states):
            chance = affinity[activity, state] * weight[activity] * inverse[state]
            share += mass[state] * chance
            square += mass[state] * chance * chance
        gap = max(shares[activity], FLOOR) - share
        worst = max(worst, abs(float(gap)))
        # Plain rescaling (Sinkhorn) crawls when most stay put, so the step is divided by the share that moves.
        moving = max(share - square, 0.02 * share) + 1e-30
        step = min(max(0.35 * gap / moving, -0.6), 0.6)
        change[activity] = (1 + step) / (1 - step)
    return worst


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def walk(weights: Floats, affinity: Floats, successors: Rows, luck: NDArray[np.float64]) -> Codes:
    """One day for each row of `luck`, which is uniform and of shape (draws, slots)."""
    days = np.empty(luck.shape, np.uint8)
    running = np.empty(len(affinity))
    for draw in range(len(luck)):
        state = 0
        for slot in range(len(weights)):
            total = 0.0
            for activity in range(len(affinity)):
                total += affinity[activity, state] * weights[slot, activity]
                running[activity] = total
            chosen = 0
            while running[chosen] < luck[draw, slot] * total:
                chosen += 1
            days[draw, slot] = chosen
            state = successors[chosen, state]
    return days
