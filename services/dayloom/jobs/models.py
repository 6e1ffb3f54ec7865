"""Stored models as objects. They need torch and UMAP, which only those who load one should wait for."""

from typing import TYPE_CHECKING

from dayloom.jobs.warm_up import wait_for_imports
from dayloom.sensors.model import SensorModel
from dayloom.store.contents import Contents
from dayloom.store.rows import Result
from dayloom.store.store import Store

if TYPE_CHECKING:
    from dayloom.diaries.model import DiaryModel

MODEL = "model"
TYPE_SUPPORT = "type_support"
"""In a model's row: how many persons and households each day type rests on, for deciding which to withhold."""


def load_diary_model(store: Store, model: Result) -> "DiaryModel":
    return diary_model_in(store.contents(model.objects))


def diary_model_in(contents: Contents) -> "DiaryModel":
    wait_for_imports()
    from dayloom.diaries.model import DiaryModel

    return DiaryModel.from_state(contents.state(MODEL))


def load_sensor_model(store: Store, model: Result) -> SensorModel:
    return SensorModel.from_state(store.contents(model.objects).state(MODEL))
