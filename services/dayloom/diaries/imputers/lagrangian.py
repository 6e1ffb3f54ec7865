"""The diary paper's imputer: a linear layer on other days' memberships, and profiles from medoids.

The paper fits a layer for each set of input days and each target. Here one layer serves every pattern: its inputs
are placed by lag, and a day that was not reported adds nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dayloom.diaries.imputers.linear import LinearLayer, fit_linear_layer
from dayloom.diaries.imputers.panel import Cases, Floats, Panel, Rows, indicators
from dayloom.diaries.imputers.running import in_blocks
from dayloom.state import State

CASES = 6000
WEEK = 7


@dataclass(frozen=True)
class LagrangianImputer:
    layer: LinearLayer
    mean_membership: Floats
    medoids: Floats
    """Shape (day types, slots, activities), one-hot."""
    categories: list[int]

    def predict(self, panel: Panel, targets: Rows, context: Rows) -> tuple[Floats, Floats]:
        """Profiles and memberships."""
        return in_blocks(self._predict, panel, targets, context, self.medoids.shape[2])

    def _predict(self, cases: Cases) -> tuple[Floats, Floats]:
        memberships = self.layer.predict(_features(cases, self.mean_membership, self.categories))
        return np.einsum("nk,ksa->nsa", memberships, self.medoids), memberships

    def to_state(self) -> State:
        arrays = {**vars(self.layer), "mean_membership": self.mean_membership, "medoids": self.medoids}
        return State({"categories": self.categories}, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        layer = LinearLayer(state.arrays["weight"], state.arrays["bias"])
        return cls(layer, state.arrays["mean_membership"], state.arrays["medoids"], state.values["categories"])


def fit_lagrangian(panel: Panel, medoids: Floats, categories: list[int], rng: np.random.Generator) -> LagrangianImputer:
    targets = np.resize(rng.permutation(panel.reported), min(CASES, 4 * len(panel.reported)))
    cases = panel.cases(targets, panel.thinned(targets, panel.context(targets), rng))
    truth = panel.memberships[targets]
    mean = truth.mean(axis=0)
    return LagrangianImputer(fit_linear_layer(_features(cases, mean, categories), truth), mean, medoids, categories)


def _features(cases: Cases, mean_membership: Floats, categories: list[int]) -> Floats:
    """Memberships less their mean, by lag within the week and over all lags; then weekday and attributes."""
    seen = cases.seen[:, None]
    places = np.concatenate([(cases.lags[:, None] % WEEK == np.arange(WEEK)[:, None]) & seen, seen], axis=1)
    # Two days say less than twice as much as one, and one layer has to serve any number of them.
    weights = (places / (seen.sum(axis=2, keepdims=True) + 2)).astype(np.float32)
    lagged = WEEK * np.einsum("nlc,nck->nlk", weights, cases.memberships - mean_membership)
    known = indicators(np.column_stack([cases.weekday, cases.attributes]), [WEEK, *categories])
    return np.concatenate([lagged.reshape(len(known), -1), known], axis=1)
