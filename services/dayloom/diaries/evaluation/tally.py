"""Running totals of one task's predictions against the real days, and the scores that they give."""

from collections import defaultdict

import numpy as np

from dayloom.diaries.evaluation.folds import Fold
from dayloom.diaries.evaluation.resampling import CLUSTERS, Sums, by_household, membership_sums, ratio, root_ratio
from dayloom.diaries.evaluation.schema import CalibrationBin, Estimate, Method, MethodScore
from dayloom.diaries.imputers.panel import Floats, Rows
from dayloom.grid import Grid

BINS = 10


class Tally:
    """For one method. `groups` maps an attribute to each person's group, counted from 0."""

    def __init__(self, grid: Grid, groups: dict[str, Rows]) -> None:
        self._grid, self._groups = grid, groups
        shape = (grid.slots, len(grid.activities))
        self.predicted, self.real = np.zeros(shape), np.zeros(shape)
        self.squared_error, self._right_slots = np.zeros(CLUSTERS), np.zeros(CLUSTERS)
        self._memberships = np.zeros((3, CLUSTERS))
        self._bins = np.zeros((3, BINS * CLUSTERS))
        self._gaps: dict[str, Sums] = defaultdict(lambda: np.zeros(1))

    @property
    def day_count(self) -> int:
        return int(self._memberships[0].sum())

    def add(self, fold: Fold, targets: Rows, profiles: Floats, memberships: Floats) -> None:
        household, codes = fold.household[targets], fold.panel.codes[targets]
        real = self._grid.one_hot(codes)
        gaps = (profiles - real).reshape(len(targets), -1)
        self.predicted += profiles.sum(axis=0)
        self.real += real.sum(axis=0)
        self.squared_error += by_household(household, np.square(gaps).sum(axis=1) / self._grid.slots)
        self._right_slots += by_household(household, (profiles.argmax(axis=2) == codes).mean(axis=1))
        self._memberships += membership_sums(household, memberships, fold.panel.memberships[targets])

        bins = np.minimum(profiles * BINS, BINS - 1).astype(np.int64)
        cells = (bins * CLUSTERS + household[:, None, None] % CLUSTERS).ravel()
        self._bins += [np.bincount(cells, values, BINS * CLUSTERS) for values in (None, profiles.ravel(), real.ravel())]
        for name, groups in self._groups.items():
            members = groups[fold.panel.person[targets]] == np.arange(groups.max() + 1)[:, None]
            self._gaps[name] = self._gaps[name] + members.astype(np.float32) @ gaps

    def score(self, method: Method, weekday_mean: "Tally") -> MethodScore:
        days, membership_error, right_types = self._memberships
        cells, predicted, real = self._bins.reshape(3, BINS, CLUSTERS)
        points = 100 / self.day_count
        gaps = points * np.abs(self.predicted - self.real)
        return MethodScore(
            method=method,
            brier=ratio(self.squared_error, days),
            skill=_skill(self.squared_error, weekday_mean.squared_error),
            slot_accuracy=ratio(self._right_slots, days),
            membership_rmse=root_ratio(membership_error, days),
            day_type_accuracy=ratio(right_types, days),
            calibration_error=np.abs((predicted - real).sum(axis=1)).sum() / (2 * real.sum()),
            calibration=[
                CalibrationBin(cell_count=count.sum(), predicted=said.sum() / count.sum(), observed=ratio(was, count))
                for count, said, was in zip(cells, predicted, real, strict=True)
                if count.any()
            ],
            time_use_error=gaps.mean(),
            worst_time_use_error=gaps.max(),
            time_use_error_within={name: points * np.abs(sums).mean(axis=1).sum() for name, sums in self._gaps.items()},
        )


def _skill(errors: Sums, reference: Sums) -> Estimate | None:
    return ratio(reference - errors, reference) if reference.any() else None
