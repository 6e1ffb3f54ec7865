"""Fits a model to one dataset or several."""

import polars as pl

from dayloom.diaries.model import DiaryModel, fit_diary_model
from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.jobs.datasets import load_diary, load_sensor_days
from dayloom.jobs.models import MODEL, TYPE_SUPPORT
from dayloom.jobs.pooling import pooled, unpooled
from dayloom.jobs.specs import FitSpec
from dayloom.jobs.work import Work
from dayloom.sensors.model import SensorModel, fit_sensor_model
from dayloom.sensors.schema import SensorFitOptions


def run(spec: FitSpec, work: Work) -> None:
    model: DiaryModel | SensorModel
    if work.dataset(spec.dataset_names()[0]).kind == "diary":
        model, typed_days = _fit_diaries(spec, work)
    else:
        model, typed_days = _fit_sensor_days(spec, work)
    work.progress("saving", 1.0)
    writer = work.writer()
    writer.add_state(MODEL, model.to_state())
    # Waves of a panel hold the same people, so an id counts once, however many datasets it is in.
    typed_days = typed_days.with_columns(unpooled(pl.col("person_id", "household"), len(spec.dataset_names())))
    support = _support(typed_days, len(model.summary.day_types))
    work.save_result("model", spec, model.summary, writer, more={TYPE_SUPPORT: support})


def _fit_diaries(spec: FitSpec, work: Work) -> tuple[DiaryModel, pl.DataFrame]:
    diary = pooled([load_diary(work, name) for name in spec.dataset_names()])
    model = fit_diary_model(diary, spec.options(DiaryFitOptions), work.progress)
    # Where a sample was fitted, leaving out the other chains can only undercount, which is the safe side.
    types = pl.DataFrame({"chain": model.day_types.chains, "day_type": model.day_types.memberships.argmax(axis=1)})
    return model, _with_households(diary.days.join(types, on="chain"), diary.persons)


def _fit_sensor_days(spec: FitSpec, work: Work) -> tuple[SensorModel, pl.DataFrame]:
    data = pooled([load_sensor_days(work, name) for name in spec.dataset_names()])
    model = fit_sensor_model(data, spec.options(SensorFitOptions), work.progress)
    days, memberships = model.label(data)
    return model, _with_households(days.with_columns(day_type=memberships.argmax(axis=1)), data.persons)


def _with_households(days: pl.DataFrame, persons: pl.DataFrame) -> pl.DataFrame:
    households = persons.select("person_id", household=pl.coalesce("household_id", "person_id"))
    return days.select("person_id", "day_type").unique().join(households, on="person_id")


def _support(typed_days: pl.DataFrame, day_types: int) -> list[tuple[int, ...]]:
    counts = pl.col("person_id", "household").n_unique()
    return [typed_days.filter(day_type=day_type).select(counts).row(0) for day_type in range(day_types)]
