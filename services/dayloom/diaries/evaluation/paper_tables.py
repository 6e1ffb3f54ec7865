"""The diary paper's tables 5 to 7: a model for each set of input days and each later day of the first week."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier

from dayloom.diaries.evaluation.folds import Fold
from dayloom.diaries.evaluation.resampling import CLUSTERS, Sums, membership_sums, ratio, root_ratio
from dayloom.diaries.evaluation.schema import FEWEST_PERSONS, EvaluateOptions, PaperCell, PaperMethod, PaperScore
from dayloom.diaries.evaluation.tasks import from_days
from dayloom.diaries.imputers.linear import fit_linear_layer
from dayloom.diaries.imputers.panel import Floats, Rows, indicators
from dayloom.progress import Progress

LAST_DAY = 7
NETWORK_STEPS = 80

Cell = tuple[tuple[int, ...], int]


class PaperTables:
    def __init__(self, options: EvaluateOptions) -> None:
        self._options = options
        self._sums: dict[Cell, dict[PaperMethod, Sums]] = {
            cell: defaultdict(lambda: np.zeros((3, CLUSTERS))) for cell in _cells(options.non_consecutive)
        }

    def add(self, fold: Fold, progress: Progress) -> None:
        for number, (cell, sums) in enumerate(self._sums.items()):
            progress("fitting the paper's models", number / len(self._sums))
            training, held_out = (from_days(fold.panel, rows, *cell) for rows in (fold.training, fold.held_out))
            if len(training[0]) >= FEWEST_PERSONS // 2 and len(held_out[0]):
                household, real = fold.household[held_out[0]], fold.panel.memberships[held_out[0]]
                for method, predicted in self._predict(fold, cell, training, held_out):
                    sums[method] += membership_sums(household, predicted, real)

    def result(self) -> list[PaperCell]:
        return [
            PaperCell(
                input_days=list(inputs),
                target_day=target,
                person_count=sums["constant"][0].sum(),
                scores=[
                    PaperScore(method=method, rmse=root_ratio(errors, days), accuracy=ratio(right, days))
                    for method, (days, errors, right) in sums.items()
                ],
            )
            for (inputs, target), sums in self._sums.items()
            if sums and sums["constant"][0].sum() >= FEWEST_PERSONS
        ]

    def _predict(
        self, fold: Fold, cell: Cell, training: tuple[Rows, Rows], held_out: tuple[Rows, Rows]
    ) -> Iterator[tuple[PaperMethod, Floats]]:
        known, asked = _features(fold, *training), _features(fold, *held_out)
        truth = fold.panel.memberships[training[0]]
        yield "contextual", fold.model.contextual.predict(fold.panel, *held_out)[1]
        yield "lagrangian", fold.model.lagrangian.predict(fold.panel, *held_out)[1]
        yield "paper_layer", fit_linear_layer(known, truth).predict(asked)
        yield "constant", np.tile(truth.mean(axis=0), (len(asked), 1))

        inputs, target = cell
        wanted, seed = self._options.classifiers, self._options.seed
        if wanted == "all" or (wanted == "longest" and len(inputs) == target - 1):
            for name, classifier in _classifiers(seed, len(known)).items():
                classes = classifier.fit(known, truth.argmax(axis=1)).classes_
                probabilities = np.zeros((len(asked), truth.shape[1]), np.float32)
                probabilities[:, classes] = classifier.predict_proba(asked)[:, : len(classes)]
                yield name, probabilities


def _classifiers(seed: int, persons: int) -> dict[PaperMethod, Any]:
    # With the usual light penalty the network overfits a few hundred persons, and does worse than a constant.
    # No step beats so wide a tolerance, so it stops after a fixed number of them, without a warning.
    network = MLPClassifier(
        alpha=12,
        learning_rate_init=0.01,
        batch_size=persons,
        tol=1e9,
        n_iter_no_change=NETWORK_STEPS,
        random_state=seed,
    )
    return {"random_forest": RandomForestClassifier(min_samples_leaf=3, random_state=seed), "neural_network": network}


def _cells(non_consecutive: bool) -> Iterator[Cell]:
    for size in range(1, LAST_DAY):
        for inputs in combinations(range(1, LAST_DAY), size):
            if non_consecutive or inputs[-1] - inputs[0] == size - 1:
                yield from ((inputs, target) for target in range(inputs[-1] + 1, LAST_DAY + 1))


def _features(fold: Fold, targets: Rows, context: Rows) -> Floats:
    """The paper's inputs: the input days' memberships and the attributes, and no weekday."""
    cases = fold.panel.cases(targets, context)
    lagged = cases.memberships.reshape(len(targets), -1)
    return np.concatenate([lagged, indicators(cases.attributes, fold.model.attributes.sizes)], axis=1)
