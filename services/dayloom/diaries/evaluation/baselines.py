"""The plain guesses that an imputer has to beat."""

import numpy as np

from dayloom.diaries.evaluation.schema import Method
from dayloom.diaries.imputers.panel import Cases, Floats, Panel, Rows
from dayloom.grid import Grid


class Baselines:
    def __init__(self, panel: Panel, training: Rows, grid: Grid) -> None:
        self._grid = grid
        by_weekday = [training[panel.weekday[training] == weekday] for weekday in range(1, 8)]
        # An unknown weekday, or one that training never saw, takes the mean of all days.
        groups = [training, *(rows if len(rows) else training for rows in by_weekday)]
        activities = range(len(grid.activities))
        shares = [[(panel.codes[rows] == activity).mean(axis=0) for activity in activities] for rows in groups]
        self._profiles = np.array(shares, np.float32).transpose(0, 2, 1)
        self._memberships = np.stack([panel.memberships[rows].mean(axis=0) for rows in groups])

    def predict(self, cases: Cases) -> dict[Method, tuple[Floats, Floats]]:
        """Yesterday is the latest earlier day that was reported. With no day to go on, a guess is the weekday mean."""
        earlier = cases.seen & (cases.lags < 0)
        latest = np.where(earlier, cases.lags, np.iinfo(np.int64).min).max(axis=1, keepdims=True)
        return {
            "weekday_mean": (self._profiles[cases.weekday], self._memberships[cases.weekday]),
            "own_mean": self._mean_of(cases, cases.seen.astype(np.float32)),
            "yesterday": self._mean_of(cases, (earlier & (cases.lags == latest)).astype(np.float32)),
        }

    def _mean_of(self, cases: Cases, chosen: Floats) -> tuple[Floats, Floats]:
        count = chosen.sum(axis=1, keepdims=True)
        weights, none = chosen / np.maximum(count, 1), count == 0
        profiles = self._profiles[cases.weekday] * none[..., None]
        for place in range(chosen.shape[1]):
            profiles += weights[:, place, None, None] * self._grid.one_hot(cases.codes[:, place])
        memberships = np.einsum("nc,nck->nk", weights, cases.memberships) + self._memberships[cases.weekday] * none
        return profiles, memberships
