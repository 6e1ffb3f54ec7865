"""The routine types of a sensor model."""

from collections.abc import Iterator

from dayloom.reports import charts
from dayloom.reports.charts import Cell
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.wording import counted, number, percent, uncapitalised, withheld_types
from dayloom.sensors.schema import SensorDayType, SensorModelSummary

_MOST_CELLS = 1500
_NOTABLE_GAP = 0.1


def sensor_model_report(model: SensorModelSummary, source: Source) -> Report:
    """Day types that are missing from `model` count as withheld."""
    cautions = [
        "Features are measured against each person's own mean, so a day of many steps is many for that person.",
        *withheld_types(len(model.day_types), model.settings.day_types),
        *([] if model.diagnostics.converged else ["The fit stopped before it converged. Raise max_iterations."]),
        *model.diagnostics.notes,
    ]
    sections = [
        Section("What sets each type apart", [_centroids(model), _types(model)] if model.day_types else []),
        Section("Weekdays and weekends", [_weekends(model)] if _dated(model) else []),
        Section("From one day to the next", [_transitions(model)] if model.transitions else []),
    ]
    return Report("Routine types", source, list(_findings(model)), cautions, sections)


def _findings(model: SensorModelSummary) -> Iterator[str]:
    fit, types = model.diagnostics, model.day_types
    yield (
        f"{counted(fit.day_count, 'day')} from {counted(fit.person_count, 'person')} fall into "
        f"{model.settings.day_types} routine types."
    )
    if not types:
        return
    shown = "" if len(types) == model.settings.day_types else " that can be shown"
    first = max(types, key=lambda each: each.share)
    yield (
        f"The commonest{shown} is type {first.day_type}, with {percent(first.share)} of days: "
        f"{uncapitalised(first.description)}."
    )
    if dated := _dated(model):
        most, share = max(dated, key=lambda pair: pair[1])
        if share - (usual := _usual_weekend_share(model)) >= _NOTABLE_GAP:
            yield (
                f"Type {most.day_type} leans most to the weekend ({uncapitalised(most.description)}): "
                f"{percent(share)} of its days fall on one, against {percent(usual)} of all the days shown."
            )
        else:
            yield f"No type leans much to the weekend: at most {percent(share)} of a type's days fall on one."
    if model.transitions:
        stays = sum(each.share * model.transitions[each.day_type][each.day_type] for each in types)
        chance = sum(each.share**2 for each in types)
        yield (
            f"A day is followed by one of the same type about {percent(stays)} of the time. "
            f"Days in random order would give {percent(chance)}."
        )


def _dated(model: SensorModelSummary) -> list[tuple[SensorDayType, float]]:
    return [(each, each.weekend_share) for each in model.day_types if each.weekend_share is not None]


def _usual_weekend_share(model: SensorModelSummary) -> float:
    dated = _dated(model)
    return sum(each.day_count * share for each, share in dated) / sum(each.day_count for each, _ in dated)


def _centroids(model: SensorModelSummary) -> Figure:
    types = model.day_types
    features = list(types[0].centroid)
    strongest = sorted(features, key=lambda name: -max(abs(each.centroid[name]) for each in types))
    shown = set(strongest[: _MOST_CELLS // len(types)])
    cells = [
        Cell(name, str(each.day_type), each.centroid[name]) for name in features if name in shown for each in types
    ]
    caption = "Orange is more, or later, than is usual for the person. Blue is less, or earlier."
    if len(shown) < len(features):
        caption += f" Of {len(features)} features, these are the {len(shown)} that depart most."
    titles = (None, "Day type", "Standard deviations from own mean")
    return Figure(
        "centroids", "The mean day of each type", caption, charts.heatmap(cells, titles, digits=1, diverging=True)
    )


def _types(model: SensorModelSummary) -> Table:
    rows = [
        (
            str(each.day_type),
            each.description,
            f"{each.day_count:,}",
            f"{each.person_count:,}",
            *map(percent, (each.share, each.weekday_share, each.weekend_share)),
        )
        for each in model.day_types
    ]
    fit = model.diagnostics
    caption = (
        f"A Gaussian mixture with {model.settings.covariance} covariance. Its BIC is {number(fit.bic, 0)}, "
        "and the mean "
        f"Bhattacharyya distance between types is {number(fit.mean_bhattacharyya)}."
    )
    header = ("Type", "Description", "Days", "Persons", "Share", "On weekdays", "At weekends")
    return Table("The types", header, rows, text_columns=2, caption=caption)


def _weekends(model: SensorModelSummary) -> Figure:
    rows = [(f"{each.day_type} · {each.description}", share) for each, share in _dated(model)]
    usual = _usual_weekend_share(model)
    caption = f"The dashed line is the weekend's share of all the days shown, {percent(usual)}."
    return Figure(
        "weekends",
        "When in the week each type falls",
        caption,
        charts.split_bars(rows, usual, ("Saturday or Sunday", "Monday to Friday")),
    )


def _transitions(model: SensorModelSummary) -> Figure:
    caption = "Each row is the mean over the persons who had a day of that type and a day after it."
    return Figure("transitions", "Which type follows which", caption, charts.transitions(model.transitions))
