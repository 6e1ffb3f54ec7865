"""Runs torch so that no digit depends on the number of cores, or on who else is in a call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from dayloom.diaries.imputers.panel import MAX_CONTEXT, NO_DAY, Cases, Floats, Panel, Rows

BLOCK = 32
WIDTHS = (8, 16, MAX_CONTEXT)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently when they are split between threads, and these products are too small to gain by it."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def in_blocks(
    predict: Callable[[Cases], tuple[Floats, Floats]], panel: Panel, targets: Rows, context: Rows, activities: int
) -> tuple[Floats, Floats]:
    """Profiles (targets, slots, activities) and memberships (targets, day types).

    BLAS picks its kernel by shape, and kernels round differently. So a day is always predicted in a block of the
    same size, padded to a width that depends on its own context alone.
    """
    profiles = np.empty((len(targets), panel.codes.shape[1], activities), np.float32)
    memberships = np.empty((len(targets), panel.memberships.shape[1]), np.float32)
    packed = np.take_along_axis(context, np.argsort(context == NO_DAY, axis=1, kind="stable"), axis=1)
    packed = np.pad(packed, ((0, 0), (0, MAX_CONTEXT - packed.shape[1])), constant_values=NO_DAY)
    sizes = np.searchsorted(WIDTHS, (packed != NO_DAY).sum(axis=1))
    with one_thread(), torch.inference_mode():
        for size, width in enumerate(WIDTHS):
            members = np.flatnonzero(sizes == size)
            for start in range(0, len(members), BLOCK):
                rows = members[start : start + BLOCK]
                full = np.resize(rows, BLOCK)
                block = predict(panel.cases(targets[full], packed[full, :width]))
                profiles[rows], memberships[rows] = (part[: len(rows)] for part in block)
    return profiles, memberships
