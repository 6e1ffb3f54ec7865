"""The signature analysis, from any model's memberships."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.analysis.signatures.changes import baseline_distances, find_changes
from dayloom.analysis.signatures.persistence import Distances, choose_window, measure_persistence, pool_count
from dayloom.analysis.signatures.predictors import check_attributes
from dayloom.analysis.signatures.regression import regress
from dayloom.analysis.signatures.schema import Changes, SignatureKind, SignatureOptions, SignatureSummary
from dayloom.analysis.signatures.sequences import Sequences, time_column
from dayloom.errors import InvalidInputError, TooLargeError
from dayloom.progress import Progress, silent, span

MAX_TRANSITION_CELLS = 10**8
_ROLLING_DAYS = 28


class Signatures(NamedTuple):
    summary: SignatureSummary
    persons: pl.DataFrame
    """Those with two full windows: their distances, and their signatures over all their days, as lists."""
    days: pl.DataFrame
    """Everyone's days, sorted: the columns given, then day_type, baseline_distance and change."""


def measure_signatures(
    days: pl.DataFrame,
    memberships: NDArray[np.floating],
    persons: pl.DataFrame,
    options: SignatureOptions,
    progress: Progress = silent,
) -> Signatures:
    """`days` has person_id and day or date for each row of `memberships` (days, day types), in any order.

    Give observed days only: imputed ones are made from a person's other days, and would show persistence by design.
    """
    if options.sensitivity:
        raise InvalidInputError(
            "`sensitivity` refits a sensor model. For diaries, fit a model for each number of day types."
        )
    check_attributes(persons, options)
    order = days.select(pl.arg_sort_by("person_id", time_column(days))).to_series()
    days = days[order]
    everyone = count_days(days, memberships[order.to_numpy()], options)
    window = choose_window(everyone.lengths, options.window_days)
    included = with_two_windows(everyone, window)
    findings, distances = measure_persistence(included, window, options, span(progress, 0, 0.8))

    progress("changes", 0.8)
    rolling = options.rolling_days or min(window, _ROLLING_DAYS)
    days = days.with_columns(
        day_type=pl.Series(everyone.labels, dtype=pl.Int32),
        baseline_distance=pl.Series(baseline_distances(everyone, rolling, options.distance), nan_to_null=True),
        change=find_changes(everyone, options.min_routine_days, options.change_level),
    )
    progress("regressions", 0.9)
    people = _persons(days, included, distances, waves=options.wave_gap_days is not None)
    attributes = people.select("person_id").join(persons, on="person_id", how="left", maintain_order="left")
    regressions, notes = regress({kind: each.own for kind, each in distances.items()}, attributes, options)

    person_count, pools = people["person_id"].n_unique(), pool_count(len(included), options)
    if options.window_days is None:
        notes.insert(0, f"No window was given, so {window} days was chosen: {person_count} persons fill it twice.")
    if pools > 1:
        notes.append(f"Persons were compared within {pools} random pools of at most {options.pool_size}.")
    first, second = (included.runs(included.starts + at, window).has_transition() for at in (0, window))
    if gapped := int((~first | ~second).sum()):
        notes.append(
            f"{gapped} of {len(included)} transition distances rest on a window with no two consecutive days, and say "
            "nothing about the person. Set `bridge_gaps` to count days with a gap between them."
        )
    tested = everyone.starts[everyone.lengths >= 2 * options.min_routine_days]
    summary = SignatureSummary(
        **dict(findings),
        settings=options,
        person_count=person_count,
        excluded_person_count=days["person_id"].n_unique() - person_count,
        day_count=days.height,
        window_days=window,
        reidentification_chance=pools / len(included),
        transitions=included.population_transitions().tolist(),
        regressions=regressions,
        changes=Changes(
            rolling_days=rolling,
            tested_count=days["person_id"].gather(tested).n_unique(),
            changed_count=days["person_id"].filter(days["change"]).n_unique(),
            change_count=int(days["change"].sum()),
        ),
        notes=notes,
    )
    return Signatures(summary, people, days)


def count_days(days: pl.DataFrame, memberships: NDArray[np.floating], options: SignatureOptions) -> Sequences:
    """Sorted days as the options count them."""
    soft = options.counting == "memberships"
    return Sequences.of(
        days, memberships, soft=soft, bridge_gaps=options.bridge_gaps, wave_gap_days=options.wave_gap_days
    )


def with_two_windows(everyone: Sequences, window: int) -> Sequences:
    long = everyone.lengths >= 2 * window
    if long.sum() * everyone.day_types**2 > MAX_TRANSITION_CELLS:
        raise TooLargeError(
            f"Transition signatures over {everyone.day_types} day types are kept for at most "
            f"{MAX_TRANSITION_CELLS // everyone.day_types**2:,} persons. Use a model with fewer day types."
        )
    return everyone.runs(everyone.starts[long], everyone.lengths[long])


def _persons(
    days: pl.DataFrame, included: Sequences, distances: dict[SignatureKind, Distances], *, waves: bool
) -> pl.DataFrame:
    changes = np.concatenate([[0], days["change"].to_numpy().cumsum()])
    ranked = included.ranked()
    columns = {
        "day_count": included.lengths,
        "top_two_share": ranked[:, :2].sum(axis=1),
        "change_count": changes[included.starts + included.lengths] - changes[included.starts],
    }
    for kind, each in distances.items():
        columns |= {f"{kind}_self": each.own, f"{kind}_reference": each.reference}
    numbers = pl.List(pl.Float64)
    return (
        days.select("person_id")[included.starts]
        .with_columns(**{"wave": pl.col("person_id").cum_count().over("person_id")} if waves else {})
        .with_columns(**columns)
        .with_columns(
            ranked=pl.Series(ranked).cast(numbers),
            unranked=pl.Series(included.shares()).cast(numbers),
            transition=pl.concat(pl.Series(block.transitions()).cast(pl.List(numbers)) for block in included.blocks()),
        )
    )
