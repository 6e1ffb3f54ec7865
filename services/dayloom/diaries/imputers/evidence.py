"""What a person's reported days say about a day to fill, as tensors. Nothing here is learned."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dayloom.diaries.imputers.panel import SATURDAY, Cases, Floats, indicators
from dayloom.grid import Grid

HEADS = 4
PAIR_FEATURES = 17
DAY_FEATURES = 15


@dataclass(frozen=True)
class Evidence:
    seen: Tensor
    """Shape (cases, context)."""
    days: Tensor
    """Shape (cases, context, activities * slots): the reported days, one-hot."""
    memberships: Tensor
    """Shape (cases, context, day types)."""
    pairs: Tensor
    """Shape (cases, context, PAIR_FEATURES + activities): each reported day, and how it stands to the day to fill."""
    attention: Tensor
    """Shape (cases, context, HEADS): the scores that attention starts from."""
    edges: Tensor
    """Shape (cases, 2, activities): how the nearest earlier day ended and the nearest later one began, or zeros."""
    closeness: Tensor
    """Shape (cases, 2): 1 over the lag of each of those days, or 0."""
    day: Tensor
    """Shape (cases, DAY_FEATURES + 4 * activities + categories)."""


def gather(cases: Cases, grid: Grid, categories: list[int]) -> Evidence:
    activities, home = len(grid.activities), grid.activities.index(grid.home)
    count, width, slots = cases.codes.shape
    seen, lags, weekday = cases.seen, cases.lags, cases.weekday[:, None]
    letters = np.where(seen[..., None], cases.codes, activities).astype(np.uint8)
    days = (letters[:, :, None] == np.arange(activities, dtype=np.uint8)[:, None]).astype(np.float32)
    shares = np.einsum("ncas->nca", days) / slots
    flat = days.reshape(count, width, -1)

    adjacent = np.stack([lags == -1, lags == 1], axis=1).astype(np.float32)
    # Edges say something across a gap too: in many surveys a day is missing because the person stayed where they were.
    closeness = np.stack([lags < 0, lags > 0], axis=1) / np.maximum(np.abs(lags), 1)[:, None]
    closest = closeness.max(axis=2)
    nearest = ((closeness == closest[..., None]) & (closeness > 0)).astype(np.float32)
    ended, began = nearest[:, :1] @ days[..., -1], nearest[:, 1:] @ days[..., 0]
    weekend = weekday >= SATURDAY
    alike = ((cases.weekdays >= SATURDAY) == weekend) & seen
    same_weekday = lags % 7 == 0
    typical = _typicality(flat, np.stack([alike, seen & ~alike], axis=1).astype(np.float32), slots)
    reported = seen.sum(axis=1, keepdims=True)

    pairs = np.broadcast_arrays(
        alike,
        same_weekday,
        lags == -1,
        lags == 1,
        np.abs(lags) == 2,
        1 / np.maximum(np.abs(lags), 1),
        np.sign(lags),
        cases.weekdays == SATURDAY - 1,
        weekday == SATURDAY - 1,
        weekend,
        weekday == 0,
        np.log1p(reported),
        typical,
        (days[..., 0] * ended).sum(axis=2),
        (days[..., -1] * began).sum(axis=2),
        days[:, :, home, 0],
        days[:, :, home, -1],
    )
    # Days of the same kind (weekday or weekend), of the other kind, of the same weekday, and the days on each side.
    attention = [4 * alike - 4, -4 * alike, 2 * same_weekday + 2 * alike - 4, 3 * (np.abs(lags) == 1) - 3]
    day = [
        weekday == np.arange(1, 8),
        weekend,
        weekday == 0,
        np.log1p(reported),
        typical.sum(axis=1, keepdims=True) / (reported + 1),
        adjacent.sum(axis=2),
        closest,
        ended[:, 0],
        began[:, 0],
        (adjacent @ shares).reshape(count, -1),
        indicators(cases.attributes, categories),
    ]
    return Evidence(
        seen=torch.from_numpy(seen.astype(np.float32)),
        days=torch.from_numpy(flat),
        memberships=torch.from_numpy(cases.memberships),
        pairs=torch.from_numpy(np.concatenate([np.stack(pairs, axis=2), 2 * shares], axis=2, dtype=np.float32)),
        attention=torch.from_numpy(np.stack(attention, axis=2, dtype=np.float32)),
        edges=torch.from_numpy(np.concatenate([ended, began], axis=1)),
        closeness=torch.from_numpy(closest.astype(np.float32)),
        day=torch.from_numpy(np.concatenate(day, axis=1, dtype=np.float32)),
    )


def _typicality(flat: Floats, kinds: Floats, slots: int) -> Floats:
    """How far each day agrees with the person's other days of its kind: positive if well, 0 if there are none."""
    agreeing = ((kinds @ flat) @ flat.transpose(0, 2, 1)) / slots - 1
    others = np.maximum(kinds.sum(axis=2, keepdims=True) - 1, 0)
    typical: Floats = (kinds * 3 * (agreeing - 0.6 * others) / (others + 0.5)).sum(axis=1)
    return typical
