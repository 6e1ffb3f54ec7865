"""The contextual imputer's network: attention over reported days, then a gated mixture in each slot.

A slot's prediction mixes views of the person's own days (pooled by each attention head, smoothed in time, and the
edges of the adjacent days) with a learned profile. Every output layer starts at zero, so the untrained network is
already a sound estimate, the person's own mean shrunk to the population's, and a small survey moves it only a little.
"""

import numpy as np
import torch
from torch import Tensor, nn

from dayloom.diaries.imputers.evidence import DAY_FEATURES, HEADS, PAIR_FEATURES, Evidence
from dayloom.grid import Grid

VIEWS = HEADS + 5
WIDTH = 64
DAY_WIDTH = 48
PAIR_WIDTH = 24
SMOOTHING_MINUTES = (45, 150)
KNOTS = 13
"""The time of day is a piecewise-linear basis, so the number of weights does not grow with the slots."""
ABSENT = -1e4


class Network(nn.Module):
    """After pooling, cases are on the last axis: torch is several times slower along a short one, like activities."""

    mean_day: Tensor
    mean_membership: Tensor

    def __init__(self, grid: Grid, day_types: int, categories: int, rng: np.random.Generator) -> None:
        super().__init__()
        activities = len(grid.activities)
        self.register_buffer("mean_day", torch.zeros(activities, grid.slots))
        self.register_buffer("mean_membership", torch.zeros(day_types))

        # Weights on inputs that a survey may never show (a weekday, a second day) start at zero, and so stay there.
        self.pair = _Layer(PAIR_FEATURES + activities, PAIR_WIDTH, rng)
        self.score = _Layer(PAIR_WIDTH, HEADS, rng, scale=0, bias=0)
        self.day = _Layer(DAY_FEATURES + 4 * activities + categories + HEADS, DAY_WIDTH, rng, scale=0, bias=0.3)
        self.day_to_slot = _Layer(DAY_WIDTH, WIDTH, rng)
        self.clock = _Layer(KNOTS, WIDTH, rng)
        self.clock_gain = _Layer(KNOTS, WIDTH, rng, scale=0, bias=0)
        self.views = _Layer(VIEWS * activities, WIDTH, rng, scale=0)
        self.hidden = _Layer(WIDTH, WIDTH, rng)
        self.output = _Layer(WIDTH, activities + VIEWS, rng, scale=0, bias=0)
        self.types = _Layer(DAY_WIDTH + WIDTH, day_types + HEADS, rng, scale=0, bias=0)

        minutes = torch.arange(grid.slots) * float(grid.slot_minutes)
        gaps = minutes[:, None] - minutes
        self.narrow, self.wide = ((-0.5 * (gaps / spread) ** 2).softmax(dim=1) for spread in SMOOTHING_MINUTES)
        self.knots = (1 - (torch.linspace(0, KNOTS - 1, grid.slots) - torch.arange(KNOTS)[:, None]).abs()).relu()
        # The edge of an adjacent day counts for much in the slots beside it, and for less with each hour.
        self.edge_gates = (1.5 - torch.stack([minutes, minutes.flip(0)]) / 60).clamp(min=-3)
        self.head_gates = torch.tensor([-1.5, -3, -1.5, -2.5])[:, None]

    def forward(self, evidence: Evidence, slots: Tensor) -> tuple[Tensor, Tensor]:
        """Profiles of shape (activities, slots asked for, cases) and memberships of shape (day types, cases)."""
        cases, activities = len(evidence.seen), len(self.mean_day)
        scores = self.score(self.pair(evidence.pairs.permute(2, 0, 1)).relu()) + evidence.attention.permute(2, 0, 1)
        weights = scores.clamp(-12, 8).exp() * evidence.seen
        mass = weights.sum(dim=2)
        weights = (weights / mass.clamp(min=1e-9)[..., None]).transpose(0, 1)
        pooled = (weights @ evidence.days).permute(1, 2, 0).contiguous().view(HEADS, activities, -1, cases)
        edges = evidence.edges.permute(1, 2, 0)[:, :, None].expand(-1, -1, len(slots), -1)
        smoothed = [self.narrow[slots] @ pooled[:1], self.wide[slots] @ pooled[:2]]
        views = torch.cat([pooled.index_select(2, slots), *smoothed, edges])

        day = self.day(torch.cat([evidence.day.T, mass.log1p()])).relu()
        knots = self.knots[:, slots, None]
        from_day = self.day_to_slot(day)[:, None] * (1 + self.clock_gain(knots))
        hidden = (self.views(views.flatten(0, 1)) + self.clock(knots) + from_day).relu()
        hidden = hidden + self.hidden(hidden).relu()
        logits, gates = self.output(hidden).split([activities, VIEWS])

        # The more days a head rests on, the more its view is trusted before anything is learned.
        trust = torch.where(mass > 0, mass.clamp(1e-9, 8).log() + self.head_gates, ABSENT)
        by_head = torch.cat([trust, trust[:1] + 0.5, trust[:2]])[:, None].expand(-1, len(slots), -1)
        closeness = evidence.closeness.T[:, None]
        by_edge = torch.where(closeness > 0, self.edge_gates[:, slots, None] + 3 * (closeness - 1), ABSENT)
        profiles = _mix(views, gates + torch.cat([by_head, by_edge]), logits + self.mean_day[:, slots, None].log())

        type_logits, type_gates = self.types(torch.cat([day, hidden.mean(dim=1)])).tensor_split([-HEADS])
        own_types = (weights @ evidence.memberships).permute(1, 2, 0)
        return profiles, _mix(own_types, type_gates + trust, type_logits + self.mean_membership.log()[:, None])


def _mix(views: Tensor, gates: Tensor, logits: Tensor) -> Tensor:
    """A convex mixture of the views and of the learned distribution, whose own gate is fixed at zero."""
    shares = torch.cat([torch.zeros_like(gates[:1]), gates]).softmax(dim=0)
    return shares[0] * logits.softmax(dim=0) + (shares[1:, None] * views).sum(dim=0)


class _Layer(nn.Module):
    """A linear map of the first axis, seeded from its own generator because networks are built side by side."""

    def __init__(
        self, inputs: int, outputs: int, rng: np.random.Generator, scale: float = 1, bias: float = 0.1
    ) -> None:
        super().__init__()
        weight = rng.uniform(-1, 1, (outputs, inputs)) * scale / inputs**0.5
        self.weight = nn.Parameter(torch.tensor(weight, dtype=torch.float32))
        self.bias = nn.Parameter(torch.tensor(rng.uniform(-bias, bias, (outputs, 1)), dtype=torch.float32))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.addmm(self.bias, self.weight, inputs.flatten(1)).view(-1, *inputs.shape[1:])
