"""Sweeps the number of day types."""

from dayloom.analysis.selection_points import select_for_points
from dayloom.analysis.selection_schema import SelectOptions
from dayloom.diaries.selection import select_day_types
from dayloom.jobs.datasets import load_diary, load_sensor_days
from dayloom.jobs.specs import SelectSpec
from dayloom.jobs.work import Work
from dayloom.sensors.points import standard_points
from dayloom.sensors.schema import SensorFitOptions


def run(spec: SelectSpec, work: Work) -> None:
    options = spec.options(SelectOptions, exclude={"features"})
    if work.dataset(spec.dataset).kind == "diary":
        selection = select_day_types(load_diary(work, spec.dataset), options, work.progress)
    else:
        days, points = standard_points(load_sensor_days(work, spec.dataset), spec.features)
        selection = select_for_points(points, days["person_id"], options, work.progress, SensorFitOptions().mixture)
    work.save_result("selection", spec, selection)
