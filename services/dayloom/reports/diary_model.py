"""The day types of a diary model."""

from collections.abc import Iterator

import numpy as np

from dayloom.diaries.model_schema import DiaryModelSummary
from dayloom.reports import charts
from dayloom.reports.day_charts import Day, profiles
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.wording import counted, listed, number, percent, uncapitalised, withheld_types

_TYPES_TO_A_FIGURE = 20


def diary_model_report(model: DiaryModelSummary, source: Source, day_map: Figure | str) -> Report:
    """Day types that are missing from `model` count as withheld."""
    sections = [
        Section("What each day type looks like", list(_profiles(model))),
        Section("How common each is", [_sizes(model)] if model.day_types else []),
        Section("The map of days", [day_map]),
        Section("How the model was fitted", _method(model)),
    ]
    return Report("Day types", source, list(_findings(model)), list(_cautions(model)), sections)


def _findings(model: DiaryModelSummary) -> Iterator[str]:
    total = model.settings.day_types
    yield (
        f"{counted(model.day_count, 'reported day')} from {counted(model.person_count, 'person')} fall into {total} "
        f"day types, which account for {percent(model.diagnostics.explained_variance)} of the variation between days."
    )
    ranked = sorted(model.day_types, key=lambda each: -each.share)
    first = "The commonest" if len(ranked) == total else "The commonest that can be shown"
    for place, each in zip((first, "Next"), ranked, strict=False):
        yield (
            f"{place} is type {each.day_type}, with {percent(each.share, 1)} of days: "
            f"{uncapitalised(each.description)}."
        )
    enough = int(np.searchsorted(np.cumsum([each.share for each in ranked]), 0.5)) + 1
    if len(ranked) == total and 1 < enough < total:
        yield (
            f"The {enough} largest types hold half of all days or more; "
            f"the smallest holds {percent(ranked[-1].share, 1)}."
        )


def _cautions(model: DiaryModelSummary) -> Iterator[str]:
    yield "Shares are of the days as reported, without survey weights. An imputation's report gives weighted figures."
    yield from withheld_types(len(model.day_types), model.settings.day_types)
    if not model.diagnostics.converged:
        yield "The fit stopped before it converged. Fit again with a higher max_iterations."
    yield from model.warnings


def _profiles(model: DiaryModelSummary) -> Iterator[Figure]:
    for page, start in enumerate(range(0, len(model.day_types), _TYPES_TO_A_FIGURE), 1):
        days = [
            Day(f"Type {each.day_type} · {percent(each.share, 1)}", each.description, each.profile, each.medoid)
            for each in model.day_types[start : start + _TYPES_TO_A_FIGURE]
        ]
        caption = (
            "Each panel shows, for each time of day, the share of the type's days that are spent in each activity."
        )
        if any(day.chain for day in days):
            caption += " The strip beneath is the medoid: the most typical day that somebody reported."
        name, title = (f"day-types-{page}", "Day types, continued") if start else ("day-types", "Day types by the hour")
        yield Figure(name, title, caption, profiles(days, model.grid))


def _sizes(model: DiaryModelSummary) -> Figure:
    rows = [
        (f"{each.day_type} · {each.description}", each.share, f"{percent(each.share, 1)} ({each.day_count:,})")
        for each in model.day_types
    ]
    caption = "Each day counts towards its likeliest type. The number of days is in brackets."
    return Figure("sizes", "The size of each day type", caption, charts.bars(rows, "Share of reported days", "%"))


def _method(model: DiaryModelSummary) -> list[Table | str]:
    fit = model.diagnostics
    rows = [
        ("Distinct days", f"{fit.distinct_chains:,}"),
        ("Distinct days fitted; any others were placed among them", f"{fit.fitted_chains:,}"),
        ("Neighbours", str(fit.neighbours)),
        ("Explained variance", number(fit.explained_variance, 3)),
        ("Mean of a day's largest membership", number(fit.mean_top_membership, 3)),
        ("Imputer", model.settings.imputer),
        ("Seed", str(model.settings.seed)),
    ]
    parts: list[Table | str] = [Table("The fit", ("Measure", "Value"), rows, caption=f"Days are {model.grid}.")]
    if model.attributes:
        parts.append(f"The attributes that the imputers use include {listed(model.attributes, 20)}.")
    if left_out := [(each.name, each.reason) for each in model.attributes_left_out]:
        parts.append(Table("Attributes left out", ("Attribute", "Why"), left_out, text_columns=2))
    return parts
