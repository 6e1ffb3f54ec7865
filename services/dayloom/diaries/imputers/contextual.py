"""The default imputer: the mean of a few networks, trained side by side on the same days."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from dayloom.diaries.imputers.calibration import calibrate
from dayloom.diaries.imputers.evidence import gather
from dayloom.diaries.imputers.network import Network
from dayloom.diaries.imputers.panel import Cases, Floats, Panel, Rows
from dayloom.diaries.imputers.running import in_blocks, one_thread
from dayloom.diaries.imputers.training import Training
from dayloom.grid import Grid
from dayloom.progress import Progress
from dayloom.state import State

NETWORKS = 2
STAGE = "training the contextual imputer"


@dataclass(frozen=True)
class ContextualImputer:
    networks: list[Network]
    factors: Floats
    """Shape (8, slots, activities): the calibration for an unknown weekday, then for Monday to Sunday."""
    grid: Grid
    categories: list[int]

    def predict(self, panel: Panel, targets: Rows, context: Rows) -> tuple[Floats, Floats]:
        """Profiles and memberships."""
        return in_blocks(self._predict, panel, targets, context, len(self.grid.activities))

    def _predict(self, cases: Cases) -> tuple[Floats, Floats]:
        evidence, slots = gather(cases, self.grid, self.categories), torch.arange(self.grid.slots)
        answers = [network(evidence, slots) for network in self.networks]
        profiles, memberships = (torch.stack(part).mean(dim=0).numpy().T for part in zip(*answers, strict=True))
        profiles = profiles * self.factors[cases.weekday]
        return profiles / profiles.sum(axis=2, keepdims=True), memberships

    def to_state(self) -> State:
        parts = {
            str(number): State(arrays={name: tensor.numpy() for name, tensor in network.state_dict().items()})
            for number, network in enumerate(self.networks)
        }
        return State({"grid": self.grid.model_dump(), "categories": self.categories}, {"factors": self.factors}, parts)

    @classmethod
    def from_state(cls, state: State) -> Self:
        grid, categories = Grid(**state.values["grid"]), state.values["categories"]
        networks = []
        for _, part in sorted(state.parts.items()):
            network = Network(grid, len(part.arrays["mean_membership"]), sum(categories), np.random.default_rng(0))
            network.load_state_dict({name: torch.tensor(array) for name, array in part.arrays.items()})
            networks.append(network.requires_grad_(False))
        return cls(networks, state.arrays["factors"], grid, categories)


def fit_contextual(
    panel: Panel, grid: Grid, categories: list[int], effort: float, rng: np.random.Generator, progress: Progress
) -> ContextualImputer:
    """Each network has a thread and a generator of its own, so the result is the same on any number of cores."""
    threads = min(NETWORKS, torch.get_num_threads())
    with one_thread(), ThreadPoolExecutor(threads) as pool:
        trainings = [Training(panel, grid, categories, effort, own) for own in rng.spawn(NETWORKS)]
        running = [pool.submit(training.run) for training in trainings]
        try:
            while True:
                progress(STAGE, float(np.mean([training.done for training in trainings])))
                if not wait(running, timeout=0.2).not_done:
                    break
        finally:
            for training in trainings:
                training.stopped = True
        neutral = np.ones((8, grid.slots, len(grid.activities)), np.float32)
        raw = ContextualImputer([one.result() for one in running], neutral, grid, categories)
        factors = calibrate(raw.predict, panel, grid, rng, pool)
    return replace(raw, factors=factors)
