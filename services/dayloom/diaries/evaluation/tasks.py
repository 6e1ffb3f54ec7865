"""The ways in which held-out days are hidden, and every method's score on each."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from dayloom.diaries.evaluation.baselines import Baselines
from dayloom.diaries.evaluation.folds import Fold
from dayloom.diaries.evaluation.schema import DrawRealism, HourlyTimeUse, Method, Task, TaskName
from dayloom.diaries.evaluation.tally import Tally
from dayloom.diaries.imputers.panel import NO_DAY, Floats, Panel, Rows
from dayloom.grid import Codes, Grid

DAYS_REPORTED = (0, 1, 2, 3, 4, 5, 6, 9, 13, 20, 29)
DRAWS = 5
CHUNK = 512

TaskKey = tuple[TaskName, int | None]


def hidings(panel: Panel, rows: Rows, rng: np.random.Generator) -> Iterator[tuple[TaskKey, Rows, Rows]]:
    """For each task, the days to predict and the context left to each."""
    everything = panel.context(rows)
    yield ("all_other_days", None), rows, everything

    is_first = np.diff(panel.person[rows], prepend=-1) > 0
    yield ("first_day", None), rows[~is_first], panel.context(rows[~is_first], among=rows[is_first])
    yield ("day_7", None), *from_days(panel, rows, (1, 2, 3, 4, 5, 6), 7)

    seen = everything != NO_DAY
    rank = np.where(seen, rng.random(seen.shape), 2).argsort(axis=1).argsort(axis=1)
    for count in DAYS_REPORTED:
        enough = seen.sum(axis=1) >= count
        yield ("some_days", count), rows[enough], np.where(rank < count, everything, NO_DAY)[enough]


def from_days(panel: Panel, rows: Rows, inputs: tuple[int, ...], target: int) -> tuple[Rows, Rows]:
    """The target day of those who reported it and all the input days, and those days as its context."""
    targets = rows[panel.day[rows] == target]
    context = panel.context(targets, among=rows[np.isin(panel.day[rows], inputs)])
    whole = (context != NO_DAY).sum(axis=1) == len(inputs)
    return targets[whole], context[whole]


class TaskScores:
    def __init__(self, key: TaskKey, grid: Grid, groups: dict[str, Rows]) -> None:
        self._name, self._days_reported = key
        self._grid = grid
        self._tallies: dict[Method, Tally] = defaultdict(lambda: Tally(grid, groups))
        self.person_count = 0
        self._real_habits, self._drawn_habits = np.zeros((2, 1 + len(grid.activities)))

    def add(self, fold: Fold, baselines: Baselines, targets: Rows, context: Rows, done: float) -> None:
        model, panel = fold.model, fold.panel
        self.person_count += len(np.unique(panel.person[targets]))
        for start in range(0, len(targets), CHUNK):
            fold.progress("scoring held-out days", done)
            rows, seen = targets[start : start + CHUNK], context[start : start + CHUNK]
            answers: dict[Method, tuple[Floats, Floats]] = {
                "contextual": model.contextual.predict(panel, rows, seen),
                "lagrangian": model.lagrangian.predict(panel, rows, seen),
                **baselines.predict(panel.cases(rows, seen)),
            }
            for method, answer in answers.items():
                self._tallies[method].add(fold, rows, *answer)
            if self._name != "some_days":
                settings = model.summary.settings
                keys = zip(fold.persons["person_id"].gather(panel.person[rows]), panel.day[rows], strict=True)
                drawn = model.sampler.draw(answers[settings.imputer][0], DRAWS, settings.seed, keys)
                self._real_habits += self._habits(panel.codes[rows])
                self._drawn_habits += self._habits(drawn.reshape(-1, self._grid.slots)) / DRAWS

    def result(self) -> Task:
        reference = self._tallies["weekday_mean"]
        detailed = self._name != "some_days"
        real, drawn = self._real_habits / reference.day_count, self._drawn_habits / reference.day_count
        realism = DrawRealism(
            real_changes=real[0],
            drawn_changes=drawn[0],
            real_participation=real[1:].tolist(),
            drawn_participation=drawn[1:].tolist(),
        )
        return Task(
            name=self._name,
            days_reported=self._days_reported,
            day_count=reference.day_count,
            person_count=self.person_count,
            scores=[tally.score(method, reference) for method, tally in self._tallies.items()],
            time_use=self._hourly(reference) if detailed else None,
            draws=realism if detailed else None,
        )

    def _habits(self, days: Codes) -> Rows:
        """The changes of activity, then the days that hold each activity."""
        taking_part = self._grid.one_hot(days).any(axis=1).sum(axis=0)
        return np.append((days[:, 1:] != days[:, :-1]).sum(), taking_part)

    def _hourly(self, reference: Tally) -> HourlyTimeUse:
        hour_of_slot = np.array([f"{self._grid.clock(slot)[:2]}:00" for slot in range(self._grid.slots)])
        hours = np.unique(hour_of_slot)
        within = hours[:, None] == hour_of_slot
        mean = within / within.sum(axis=1, keepdims=True) / reference.day_count
        return HourlyTimeUse(
            hours=hours.tolist(),
            observed=(mean @ reference.real).tolist(),
            predicted={method: (mean @ tally.predicted).tolist() for method, tally in self._tallies.items()},
        )
