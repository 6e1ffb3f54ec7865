"""Trains one network on days whose context is thinned at random."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from dayloom.diaries.imputers.evidence import gather
from dayloom.diaries.imputers.network import Network
from dayloom.diaries.imputers.panel import Cases, Panel, Rows
from dayloom.diaries.imputers.running import one_thread
from dayloom.grid import Grid

EPOCHS = 22
MAX_STEPS = 400
BATCHES = (32, 192)
"""A small survey takes smaller batches, to have enough steps without passing over its days more often."""
SLOTS_PER_STEP = 6
ADAM_RATE, ADAM_DECAY = 0.01, 0.05
MUON_RATE, MUON_DECAY = 0.035, 0.4
WARM_UP_STEPS = 20


class Training:
    """Another thread may read `done` and set `stopped`."""

    def __init__(
        self, panel: Panel, grid: Grid, categories: list[int], effort: float, rng: np.random.Generator
    ) -> None:
        self.done, self.stopped = 0.0, False
        self._panel, self._grid, self._categories, self._rng = panel, grid, categories, rng
        rows = panel.reported
        self._batch = int(np.clip(len(rows) // 14, *BATCHES))
        self._steps = math.ceil(min(MAX_STEPS * effort, EPOCHS * len(rows) / self._batch))
        self._network = network = Network(grid, panel.memberships.shape[1], sum(categories), rng)
        shares = [(panel.codes[rows] == activity).mean(axis=0) for activity in range(len(grid.activities))]
        network.mean_day.copy_(torch.tensor(np.stack(shares) + 1e-4).float() @ network.narrow.T)
        network.mean_membership.copy_(torch.tensor(panel.memberships[rows].mean(axis=0) + 1e-4))

        matrices = [layer.weight for layer in (network.day, network.day_to_slot, network.views, network.hidden)]
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        others = [one for one in network.parameters() if one not in self._momenta]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=ADAM_DECAY, fused=True)

    def run(self) -> Network:
        with one_thread():
            for step, (targets, context) in enumerate(islice(self._batches(), self._steps)):
                if self.stopped:
                    break
                self._step(targets, context, pace=min((step + 1) / WARM_UP_STEPS, 1 - step / self._steps))
                self.done = step / self._steps
        return self._network.requires_grad_(False)

    def _batches(self) -> Iterator[tuple[Rows, Rows]]:
        panel, rng = self._panel, self._rng
        while True:
            order = rng.permutation(panel.reported)
            contexts = panel.thinned(order, panel.context(order), rng)
            count = max(len(order) // self._batch, 1)
            yield from zip(np.array_split(order, count), np.array_split(contexts, count), strict=True)

    def _step(self, targets: Rows, context: Rows, pace: float) -> None:
        panel, rng = self._panel, self._rng
        # Neighbouring slots say much the same, so a few slots of many days teach more than all the slots of a few.
        slots = ((np.arange(SLOTS_PER_STEP) + rng.random(SLOTS_PER_STEP)) * self._grid.slots / SLOTS_PER_STEP).astype(
            np.int64
        )
        evidence = gather(_forgetful(panel.cases(targets, context), rng), self._grid, self._categories)
        profiles, memberships = self._network(evidence, torch.from_numpy(slots))
        truth = torch.from_numpy(panel.codes[targets][:, slots].T.astype(np.int64))
        self._network.zero_grad()
        torch.autograd.backward(_loss(profiles, truth, memberships, torch.from_numpy(panel.memberships[targets].T)))
        self._adam.param_groups[0]["lr"] = ADAM_RATE * pace
        self._adam.step()
        for matrix, momentum in self._momenta.items():
            _orthogonal_step(matrix, momentum, MUON_RATE * pace)


def _forgetful(cases: Cases, rng: np.random.Generator) -> Cases:
    """Hides some attributes and weekdays. Callers may not know them, and together attributes single a person out."""
    count = len(cases.weekday)
    known = (rng.random(cases.attributes.shape) > 0.35) & (rng.random((count, 1)) > 0.1)
    dated = rng.random(count) > 0.05
    return replace(
        cases,
        attributes=cases.attributes * known,
        weekday=cases.weekday * dated,
        weekdays=cases.weekdays * dated[:, None],
    )


def _loss(profiles: Tensor, truth: Tensor, memberships: Tensor, true_memberships: Tensor) -> Tensor:
    """The Brier score, which is what is reported, and the log score, which keeps rare activities in proportion."""
    right = profiles.gather(0, truth[None])[0]
    slots = profiles.square().sum(dim=0) - 2 * right - 0.5 * (right + 1e-6).log()
    types = (memberships - true_memberships).square() - 0.2 * true_memberships * (memberships + 1e-6).log()
    return slots.mean() + 0.3 * types.sum(dim=0).mean()


@torch.no_grad()
def _orthogonal_step(matrix: Tensor, momentum: Tensor, rate: float) -> None:
    """The Muon update. torch.optim.Muon works in bfloat16, which most CPUs only emulate."""
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 0.1)
    update = matrix.grad.lerp(momentum, 0.9)
    update /= update.norm() + 1e-9
    for _ in range(4):
        gram = update @ update.T
        update = torch.addmm(update, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445)
    matrix.mul_(1 - rate * MUON_DECAY).sub_(update, alpha=rate)
