"""The diary paper's constrained linear layer: its equations (4) and (5)."""

from dataclasses import dataclass

import numpy as np
import torch

from dayloom.diaries.imputers.panel import Floats
from dayloom.diaries.imputers.running import one_thread

RIDGE = 0.01
MULTIPLIER = 10.0
STEPS = 100
SCALE_FLOOR = 0.05
"""Without one, a day type that is nearly absent from the training days is scaled up without bound."""


@dataclass(frozen=True)
class LinearLayer:
    """Takes features as they are: the standardising is folded into the weights."""

    weight: Floats
    bias: Floats

    def predict(self, features: Floats) -> Floats:
        """The penalties only approach the constraints, so the outputs are projected on them."""
        return onto_simplex(torch.addmm(*map(torch.tensor, (self.bias, features, self.weight))).numpy())


def fit_linear_layer(features: Floats, memberships: Floats) -> LinearLayer:
    """Minimises squared error and ridge, with penalties on a sum other than 1 and on negative outputs."""
    mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), SCALE_FLOOR)
    inputs, truth = torch.tensor((features - mean) / scale), torch.tensor(memberships)
    with one_thread():
        weight = torch.zeros(inputs.shape[1], truth.shape[1], requires_grad=True)
        bias = truth.mean(dim=0).requires_grad_()
        optimiser = torch.optim.LBFGS(
            [weight, bias], max_iter=STEPS, history_size=8, tolerance_change=1e-7, line_search_fn="strong_wolfe"
        )

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            outputs = torch.addmm(bias, inputs, weight)
            broken = (outputs.sum(dim=1) - 1).square() + outputs.clamp(max=0).square().sum(dim=1)
            total = (outputs - truth).square().mean() + RIDGE * weight.square().sum() + MULTIPLIER * broken.mean()
            torch.autograd.backward(total)
            return total.detach()

        optimiser.step(loss)  # type: ignore[no-untyped-call]
    unscaled = weight.detach().numpy() / scale[:, None]
    return LinearLayer(unscaled, bias.detach().numpy() - (mean[:, None] * unscaled).sum(axis=0))


def onto_simplex(points: Floats) -> Floats:
    """For each row, the nearest point that is non-negative and sums to 1."""
    falling = -np.sort(-points.astype(float), axis=1)
    shift = ((falling.cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    projected: Floats = np.maximum(points - shift, 0).astype(np.float32)
    return projected
