"""Draws whole days whose mean is a predicted profile, and whose episodes run as real ones do.

Days are generated slot by slot, so no respondent's day is stored or handed out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dayloom.diaries.imputers.coupling import couple, walk
from dayloom.diaries.imputers.panel import Floats, Rows
from dayloom.grid import Codes
from dayloom.state import State

REMEMBERED = 3
"""How many activities a state remembers having done. Without memory, too many days would hold a little work."""
ROUNDS = 6
PROFILES = 1280
"""How many predictions `fit_sampler` should be given."""


@dataclass(frozen=True)
class DaySampler:
    affinity: Floats
    successors: Rows
    """Both of shape (activities, states), as `coupling` describes."""

    def draw(self, profiles: Floats, draws: int, seed: int, keys: Iterable[tuple[str, int]]) -> Codes:
        """Shape (days, draws, slots). A day's draws follow from its profile, the seed and its (person id, day)."""
        days = np.empty((len(profiles), draws, profiles.shape[1]), np.uint8)
        for row, (person_id, day) in enumerate(keys if draws else ()):
            digest = blake2b(f"{seed} {day} {person_id}".encode(), digest_size=16).digest()
            luck = np.random.default_rng(int.from_bytes(digest)).random(days.shape[1:])
            weights, _ = couple(profiles[row], self.affinity, self.successors)
            days[row] = walk(weights, self.affinity, self.successors, luck)
        return days

    def to_state(self) -> State:
        return State(arrays=dict(vars(self)))

    @classmethod
    def from_state(cls, state: State) -> Self:
        # Copies are writable, and numba would compile a second time for arrays that are not.
        return cls(state.arrays["affinity"].copy(), state.arrays["successors"].copy())


def fit_sampler(days: Codes, profiles: Floats) -> DaySampler:
    """Scales the affinities until days drawn from these predictions make each move as often as the real days do.

    Raw transition rates would not do: part of their persistence is differences between people, which the profiles
    hold already.
    """
    activities = profiles.shape[2]
    successors, present = _states(activities, _most_resumed(days, activities))
    real = np.zeros(successors.shape)
    states = np.zeros(len(days), np.int64)
    for column in days.T:
        np.add.at(real, (column, states), 1)
        states = successors[column, states]

    same_activity = present[:, None] == present
    affinity = _columns_to_one(real + 5 * _columns_to_one(real @ same_activity + 0.05))
    for some in np.array_split(profiles, ROUNDS):
        drawn = np.zeros(real.shape)
        for profile in some:
            weights, reach = couple(profile, affinity, successors)
            drawn += affinity * np.einsum("ta,ts->as", weights, reach)
        drawn *= len(days) / len(some)
        # A rarely seen move follows the moves between the same two activities.
        by_pair = (real @ same_activity + 1) / (drawn @ same_activity + 1)
        affinity = _columns_to_one(affinity * by_pair * (real + 5) / (drawn * by_pair + 5))
    return DaySampler(affinity, successors)


def _columns_to_one(table: NDArray[np.floating]) -> Floats:
    scaled: Floats = np.maximum(table / table.sum(axis=0), 1e-6).astype(np.float32)
    return scaled


def _most_resumed(days: Codes, activities: int) -> list[int]:
    """The activities that people most often return to within a day."""
    begins = np.column_stack([np.ones(len(days), bool), days[:, 1:] != days[:, :-1]])
    episodes = np.stack([(begins & (days == activity)).sum(axis=1) for activity in range(activities)])
    returns = np.maximum(episodes - 1, 0).sum(axis=1)
    return [int(activity) for activity in np.argsort(-returns, kind="stable")[:REMEMBERED]]


def _states(activities: int, remembered: list[int]) -> tuple[Rows, Rows]:
    """The table of successors, and each state's present activity.

    A state is the activity, whether it has only just begun, and which of the remembered activities have been done.
    """
    states: list[tuple[int, bool, frozenset[int]]] = [(-1, False, frozenset())]
    numbers = {states[0]: 0}
    successors = []
    for present, _, done in states:
        row = []
        for activity in range(activities):
            state = (activity, present not in (activity, -1), done.union({activity}.intersection(remembered)))
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
            row.append(numbers[state])
        successors.append(row)
    return np.array(successors).T.copy(), np.array([state[0] for state in states])
