"""Trains one network on days whose context is thinned at random."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from dayloom.diaries.imputers.evidence import gather
from dayloom.diaries.imputers.network import K, Network
from dayloom.diaries.imputers.panel import Cases, Panel, Rows
from dayloom.diaries.imputers.running import one_thread
from dayloom.grid import Grid

K.update(steps=400, bs=192, sl=6, lr=0.01, mlr=0.03, wd=0.5, awd=0.05, ad=0.2, brier=0.5, epochs=20.0)
PREPARED = 50


class Training:
    """Another thread may read `done` and set `stopped`."""

    def __init__(
        self, panel: Panel, grid: Grid, categories: list[int], effort: float, rng: np.random.Generator
    ) -> None:
        self.done, self.stopped = 0.0, False
        self._panel, self._grid, self._categories, self._rng = panel, grid, categories, rng
        rows = panel.reported
        self._steps = math.ceil(min(K["steps"] * effort, K["epochs"] * len(rows) / K["bs"]))
        self._network = network = Network(grid, panel.memberships.shape[1], sum(categories), rng)
        shares = [(panel.codes[rows] == activity).mean(axis=0) for activity in range(len(grid.activities))]
        network.mean_day.copy_(torch.tensor(np.stack(shares) + 1e-4).float() @ network.narrow.T)
        network.mean_membership.copy_(torch.tensor(panel.memberships[rows].mean(axis=0) + 1e-4))

        matrices = [layer.weight for layer in (network.day, network.day_to_slot, network.views, network.hidden)]
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        others = [one for one in network.parameters() if one not in self._momenta]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=K["awd"], fused=True)

    def run(self) -> Network:
        panel, rng, steps = self._panel, self._rng, self._steps
        BATCH = K["bs"]
        epochs = steps * BATCH // len(panel.reported) + 1
        order = np.concatenate([rng.permutation(panel.reported) for _ in range(epochs)])[: steps * BATCH]
        with one_thread():
            for step, targets in enumerate(np.split(order, steps)):
                if self.stopped:
                    break
                if step % PREPARED == 0:
                    ahead = order[step * BATCH :][: PREPARED * BATCH]
                    contexts = iter(
                        panel.thinned(ahead, panel.context(ahead), rng).reshape(len(ahead) // BATCH, BATCH, -1)
                    )
                self._step(targets, next(contexts), pace=min((step + 1) / 20, 1 - step / steps))
                self.done = step / steps
        return self._network.requires_grad_(False)

    def _step(self, targets: Rows, context: Rows, pace: float) -> None:
        panel, rng = self._panel, self._rng
        # Neighbouring slots say much the same, so a few slots of many days teach more than all the slots of a few.
        slots = ((np.arange(K["sl"]) + rng.random(K["sl"])) * self._grid.slots / K["sl"]).astype(np.int64)
        evidence = gather(_forgetful(panel.cases(targets, context), rng), self._grid, self._categories)
        profiles, memberships = self._network(evidence, torch.from_numpy(slots))
        truth = torch.from_numpy(panel.codes[targets][:, slots].T.astype(np.int64))
        self._network.zero_grad()
        torch.autograd.backward(_loss(profiles, truth, memberships, torch.from_numpy(panel.memberships[targets].T)))
        self._adam.param_groups[0]["lr"] = K["lr"] * pace
        self._adam.step()
        for matrix, momentum in self._momenta.items():
            _orthogonal_step(matrix, momentum, K["mlr"] * pace)


def _forgetful(cases: Cases, rng: np.random.Generator) -> Cases:
    """Hides some attributes and weekdays. Callers may not know them, and together attributes single a person out."""
    count = len(cases.weekday)
    known = (rng.random(cases.attributes.shape) > K["ad"]) & (rng.random((count, 1)) > 0.1)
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
    slots = 2 * K["brier"] * (profiles.square().sum(dim=0) - 2 * right) - (1 - K["brier"]) * (right + 1e-6).log()
    types = (memberships - true_memberships).square().sum(dim=0) - 0.2 * (
        true_memberships * (memberships + 1e-6).log()
    ).sum(dim=0)
    return slots.mean() + 0.3 * K["mem"] * types.mean()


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
    matrix.mul_(1 - rate * K["wd"]).sub_(update, alpha=rate)
