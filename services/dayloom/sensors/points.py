"""Days as the mixture sees them: z-scores against the person's own usable days."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dayloom.analysis.mixture_terms import Floats
from dayloom.errors import InvalidInputError
from dayloom.sensors.assemble import SensorDays
from dayloom.sensors.findings import Findings
from dayloom.sensors.ready import clean_ready
from dayloom.sensors.schema import KEY, MAX_FEATURES, SensorSettings
from dayloom.sensors.usable import blank_zero_days, exclusions, feature_values, is_complete, z_scores


def standard_points(data: SensorDays, features: Sequence[str] | None = None) -> tuple[pl.DataFrame, Floats]:
    """The usable days (person_id, date) and their z-scores (days, features). By default every feature is used."""
    features = list(dict.fromkeys(features or data.features))
    if not features:
        raise InvalidInputError("The dataset has no sensor days. Send `features`, `movement`, `sleep` or `screen`.")
    if len(features) > MAX_FEATURES:
        raise InvalidInputError(f"There are {len(features)} features. Choose at most {MAX_FEATURES} in `features`.")
    reasons = exclusions(data.days, features, data.settings)
    days = data.days.filter(reasons.is_null())
    if days.is_empty():
        raise InvalidInputError(_shortage(data, features, reasons))
    values = feature_values(days, features)
    return days.select(KEY), z_scores(values, days["person_id"], values, days["person_id"])


def new_points(
    days: pl.DataFrame, history: pl.DataFrame | None, features: Sequence[str], settings: SensorSettings
) -> tuple[pl.DataFrame, Floats]:
    """person_id, date and reason for each day, and the z-scores of those with no reason against them."""
    if (repeated := days.select(KEY).filter(pl.struct(KEY).is_duplicated())).height:
        person, date = repeated.row(0)
        raise InvalidInputError(f"Person {person!r} has {date} more than once. Send each day once.")
    days, stored = _cleaned(days, history, settings)
    values = feature_values(days, features)
    lacking = np.isnan(values)
    complete = is_complete(values)
    reasons = [
        f"The day lacks {', '.join(np.compress(row, features))}. Zero totals, codes such as -999 and nights that are "
        "no main sleep count as lacking."
        if row.any()
        else None
        for row in lacking
    ]
    if not complete.any():
        raise InvalidInputError(f"No day has every feature of the model. {reasons[0] if reasons else 'Send a day.'}")
    persons = days["person_id"].filter(complete)
    baseline = _baseline(days, stored, features, settings)
    counts = (
        persons.unique(maintain_order=True).to_frame().join(baseline["person_id"].value_counts(), "person_id", "left")
    )
    for person, count in counts.fill_null(0).iter_rows():
        if count < settings.min_days:
            raise InvalidInputError(
                f"Person {person!r} has {count} days with every feature, and needs {settings.min_days}, since a day "
                "is measured against the person's own. Send more of their days, or name a dataset that has them."
            )
    points = z_scores(values[complete.to_numpy()], persons, feature_values(baseline, features), baseline["person_id"])
    keys = days.select(KEY).with_columns(reason=pl.Series(reasons, dtype=pl.String))
    return keys, np.clip(points, -1e6, 1e6)


def _cleaned(
    days: pl.DataFrame, history: pl.DataFrame | None, settings: SensorSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sent and the stored days under a dataset's rules. Together, since a time is read beside the others."""
    both = days if history is None else pl.concat([days, history], how="diagonal_relaxed")
    both = blank_zero_days(clean_ready(both, settings, Findings())[0])
    return both.head(days.height).select(days.columns), both.slice(days.height)


def _baseline(
    days: pl.DataFrame, stored: pl.DataFrame, features: Sequence[str], settings: SensorSettings
) -> pl.DataFrame:
    """Each person's days to measure against, from the first source that has enough.

    Stored days come first, so that a day is placed as in the dataset, whatever is sent with it. Then come stored and
    sent days under a fit's rules, and last every complete day of either.
    """
    stored = stored.sort(KEY)
    both = pl.concat([stored.join(days, on=KEY, how="anti"), days], how="diagonal_relaxed").sort(KEY)
    baseline = both.clear()
    for source in (
        stored.filter(exclusions(stored, features, settings).is_null()),
        both.filter(exclusions(both, features, settings).is_null()),
        both.filter(is_complete(feature_values(both, features))),
    ):
        unserved = source.join(baseline, on="person_id", how="anti", maintain_order="left")
        baseline = pl.concat([baseline, unserved], how="diagonal_relaxed")
    return baseline


def _shortage(data: SensorDays, features: Sequence[str], reasons: pl.Series) -> str:
    most = data.days.filter(reasons == "too_few_days")["person_id"].unique_counts().to_numpy().max(initial=0)
    edges = ", not counting their first and last" if data.settings.drop_first_and_last else ""
    message = (
        f"A person needs {data.settings.min_days} days with every feature{edges}, and the most that anyone has is "
        f"{most}. Add days"
    )
    gaps = sorted((-data.days[name].null_count(), name) for name in features if data.days[name].has_nulls())
    if not gaps:
        return f"{message}."
    sparse = ", ".join(f"{name} ({-count} of {data.days.height} days)" for count, name in gaps[:5])
    return f"{message}, or choose `features` without those most often missing: {sparse}."
