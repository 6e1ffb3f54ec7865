"""How far each person has moved from their baseline, and the days on which their routine changed."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2

from dayloom.analysis.mixture_terms import Floats
from dayloom.analysis.signatures.distances import divergence_terms
from dayloom.analysis.signatures.schema import Distance
from dayloom.analysis.signatures.sequences import Indices, Sequences, run_rows


def baseline_distances(persons: Sequences, days: int, distance: Distance) -> Floats:
    """For each row, from the unranked signature of the person's first days to that of the days ending there.

    NaN until the baseline is complete.
    """
    long = persons.lengths >= days
    rows, run = run_rows(persons.starts[long] + days - 1, persons.lengths[long] - days + 1)
    starts = persons.starts[long][run]
    sums = np.zeros((3, len(rows)))
    for day_type in range(persons.day_types):
        running = np.concatenate([[0], persons.amounts(day_type).cumsum()])
        baseline = (running[starts + days] - running[starts]) / days
        recent = (running[rows + 1] - running[rows + 1 - days]) / days
        if distance == "cosine":
            sums += baseline * recent, baseline**2, recent**2
        else:
            sums[0] += divergence_terms(baseline, recent)
    distances = np.full(len(persons.labels), np.nan)
    if distance == "cosine":
        distances[rows] = np.maximum(1 - sums[0] / np.sqrt(sums[1] * sums[2]), 0)
    else:
        distances[rows] = np.sqrt(np.maximum(sums[0], 0))
    return distances


def find_changes(persons: Sequences, min_days: int, level: float) -> NDArray[np.bool_]:
    """Whether each row is the first day of a new routine.

    A record is split where its two sides differ most, if that is more than chance, and each side is searched again.
    """
    changed = np.zeros(len(persons.labels), bool)
    starts, ends = persons.starts, persons.starts + persons.lengths
    while (long := ends - starts >= 2 * min_days).any():
        starts, ends = starts[long], ends[long]
        splits, chances = _best_splits(persons.runs(starts, ends - starts), min_days)
        found = chances < level
        changed[splits[found]] = True
        starts, ends = np.concatenate([starts[found], splits[found]]), np.concatenate([splits[found], ends[found]])
    return changed


def _best_splits(records: Sequences, min_days: int) -> tuple[Indices, Floats]:
    """The split of each record with the largest likelihood-ratio statistic, and the chance of one so large."""
    starts, ends = records.starts, records.starts + records.lengths
    choices = records.lengths - 2 * min_days + 1
    rows, run = run_rows(starts + min_days, choices)
    counts = np.arange(records.lengths.max() + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))

    def gain(running: Indices) -> Floats:
        totals, before = running[ends] - running[starts], running[rows] - running[starts][run]
        return np.asarray(n_log_n[before] + n_log_n[totals[run] - before] - n_log_n[totals][run])

    statistics = -gain(np.arange(len(records.labels) + 1))
    seen = np.zeros(len(records))
    for day_type in range(records.day_types):
        running = np.concatenate([[0], (records.labels == day_type).cumsum()])
        statistics += gain(running)
        seen += running[ends] > running[starts]
    firsts = choices.cumsum() - choices
    largest = np.maximum.reduceat(statistics, firsts)
    splits = np.minimum.reduceat(np.where(statistics == largest[run], rows, len(records.labels)), firsts)

    # The tail of the largest of many chi-squared statistics along a record, for a Brownian bridge.
    freedom = np.maximum(seen - 1, 1)
    peak = np.maximum(2 * largest / _inflation(records, splits), freedom)
    scanned = 2 * np.log(records.lengths / min_days - 1)
    return splits, chi2.sf(peak, freedom) + chi2.pdf(peak, freedom) * (peak - freedom) * scanned


def _inflation(records: Sequences, splits: Indices) -> Floats:
    """How much days that repeat the day before widen the chance differences between the sides of a split."""
    repeats = np.concatenate([[0], (records.labels[1:] == records.labels[:-1]).cumsum()])
    excess, room = np.zeros(len(records)), np.zeros(len(records))
    for starts, ends in ((records.starts, splits), (splits, records.starts + records.lengths)):
        lengths = ends - starts
        side = Sequences(records.labels, None, records.day_types, records.follows, starts, lengths)
        # The repeats that the side's own days would give in a random order.
        expected = lengths * (side.shares() ** 2).sum(axis=1) - 1
        excess += repeats[ends - 1] - repeats[starts] - expected
        room += lengths - 1 - expected
    stickiness = np.clip(excess / np.maximum(room, 1), 0, 0.9)
    return (1 + stickiness) / (1 - stickiness)
