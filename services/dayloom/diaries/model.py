"""A diary model: day types, both imputers and the sampler of whole days."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from dayloom.analysis.completed import Completed
from dayloom.diaries.attributes import Attributes, choose_attributes
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.day_types import FEWEST_CHAINS, DayTypes, fit_day_types
from dayloom.diaries.diary import DAYS_SCHEMA, Diary
from dayloom.diaries.imputers.contextual import ContextualImputer, fit_contextual
from dayloom.diaries.imputers.lagrangian import LagrangianImputer, fit_lagrangian
from dayloom.diaries.imputers.panel import Panel, with_weekdays
from dayloom.diaries.imputers.sampler import PROFILES, DaySampler, fit_sampler
from dayloom.diaries.imputers.survey import blind_spots, training_days
from dayloom.diaries.model_schema import MAX_DRAWS, DiaryFitOptions, DiaryModelSummary, ImputerName, StageSeconds
from dayloom.errors import InvalidInputError
from dayloom.grid import Grid
from dayloom.progress import Progress, silent, span
from dayloom.state import State


@dataclass(frozen=True)
class DiaryModel:
    """Never changes once fitted, so threads may share it."""

    day_types: DayTypes
    attributes: Attributes
    contextual: ContextualImputer
    lagrangian: LagrangianImputer
    sampler: DaySampler
    summary: DiaryModelSummary

    @property
    def grid(self) -> Grid:
        return self.day_types.grid

    def imputer(self, name: ImputerName | None = None) -> ContextualImputer | LagrangianImputer:
        return self.lagrangian if (name or self.summary.settings.imputer) == "lagrangian" else self.contextual

    def complete(
        self,
        days: pl.DataFrame,
        persons: pl.DataFrame,
        *,
        imputer: ImputerName | None = None,
        draws: int = 0,
        seed: int = 0,
    ) -> Completed:
        """Fills the days whose chain is null. A person's answer depends on the model, the seed and that person alone.

        `days` has person_id, day and chain, and may have date, weekday and weight; a person's rows are together and
        in order. `persons` has person_id and any attributes, for any of them.
        """
        if not 0 <= draws <= MAX_DRAWS:
            raise InvalidInputError(f"{draws} draws were asked for. Ask for 0 to {MAX_DRAWS}.")
        if "weekday" in days.columns and not days["weekday"].cast(pl.Int64).is_between(1, 7).all():
            raise InvalidInputError("A weekday is out of range. Use 1 (Monday) to 7, or leave it empty.")
        days = with_weekdays(
            days.with_columns(
                (pl.col(name) if name in days.columns else pl.lit(None)).cast(DAYS_SCHEMA[name]).alias(name)
                for name in ("person_id", "day", "date", "weekday", "chain", "weight")
            )
        )
        panel = panel_of(days, persons, self.day_types, self.attributes)
        missing = np.flatnonzero(~panel.observed)
        profiles, predicted = self.imputer(imputer).predict(panel, missing, panel.context(missing))
        memberships, codes = panel.memberships, panel.codes
        memberships[missing], codes[missing] = predicted, profiles.argmax(axis=2)
        filled = days.with_columns(
            source=pl.when(pl.col("chain").is_null()).then(pl.lit("imputed")).otherwise(pl.lit("observed")),
            day_type=pl.Series(memberships.argmax(axis=1), dtype=pl.Int32),
            chain=self.grid.decode(codes),
        ).select("person_id", "day", "date", "weekday", "source", "day_type", "chain", "weight")
        keys = days.select("person_id", "day")[missing].iter_rows()
        return Completed(filled, memberships, profiles, self.sampler.draw(profiles, draws, seed, keys))

    def to_state(self) -> State:
        names = ("day_types", "attributes", "contextual", "lagrangian", "sampler")
        summary = self.summary.model_dump(exclude={"stage_seconds", "grid", "day_types", "diagnostics"})
        return State({"summary": summary}, parts={name: getattr(self, name).to_state() for name in names})

    @classmethod
    def from_state(cls, state: State) -> Self:
        day_types = DayTypes.from_state(state.parts["day_types"])
        return cls(
            day_types,
            Attributes.from_state(state.parts["attributes"]),
            ContextualImputer.from_state(state.parts["contextual"]),
            LagrangianImputer.from_state(state.parts["lagrangian"]),
            DaySampler.from_state(state.parts["sampler"]),
            DiaryModelSummary(
                grid=day_types.grid,
                day_types=day_types.types,
                diagnostics=day_types.diagnostics,
                **state.values["summary"],
            ),
        )


def fit_diary_model(diary: Diary, options: DiaryFitOptions, progress: Progress = silent) -> DiaryModel:
    """The same diary and options give the same arrays."""
    observed, grid = diary.observed, diary.grid
    diarists = diary.persons.join(observed, on="person_id", how="semi")
    attributes, left_out = choose_attributes(diarists, options.attributes)
    options, lowered = _within_reach(options, observed["chain"].n_unique())
    started = time.perf_counter()
    type_options = DayTypeOptions(**options.model_dump(include=set(DayTypeOptions.model_fields)))
    day_types = fit_day_types(observed["chain"], grid, type_options, span(progress, 0, 0.3))
    typed = time.perf_counter()

    rng = np.random.default_rng(options.seed)
    days = training_days(diary, options.effort, rng)
    panel = panel_of(days, diarists, day_types, attributes)
    progress("fitting the Lagrangian imputer", 0.3)
    lagrangian = fit_lagrangian(panel, grid.one_hot(day_types.medoids), attributes.sizes, rng)
    contextual = fit_contextual(panel, grid, attributes.sizes, options.effort, rng, span(progress, 0.35, 0.92))
    progress("learning how episodes run", 0.92)
    targets = np.resize(rng.permutation(panel.reported), PROFILES)
    profiles, _ = contextual.predict(panel, targets, panel.thinned(targets, panel.context(targets), rng))
    sampler = fit_sampler(panel.codes, profiles)

    summary = DiaryModelSummary(
        settings=options,
        grid=grid,
        day_types=day_types.types,
        diagnostics=day_types.diagnostics,
        attributes=[attribute.name for attribute in attributes.used],
        attributes_left_out=left_out,
        day_count=len(observed),
        person_count=observed["person_id"].n_unique(),
        warnings=lowered + blind_spots(panel),
        stage_seconds=StageSeconds(day_types=typed - started, imputers=time.perf_counter() - typed),
    )
    return DiaryModel(day_types, attributes, contextual, lagrangian, sampler, summary)


def _within_reach(options: DiaryFitOptions, distinct: int) -> tuple[DiaryFitOptions, list[str]]:
    """Lowers the default number of day types for a survey that has fewer distinct days, with a warning."""
    if "day_types" in options.model_fields_set or not FEWEST_CHAINS <= distinct < options.day_types:
        return options, []
    warning = f"There are only {distinct} distinct days, so that many day types were fitted."
    return options.model_copy(update={"day_types": distinct}), [warning]


def panel_of(days: pl.DataFrame, persons: pl.DataFrame, day_types: DayTypes, attributes: Attributes) -> Panel:
    """`days` has person_id, day, weekday and chain."""
    ids = days.select(pl.col("person_id").unique(maintain_order=True))
    person = days["person_id"].rle_id().to_numpy().astype(np.int64)
    day = days["day"].to_numpy().astype(np.int64)
    if person.max(initial=-1) >= len(ids) or (np.diff(day)[np.diff(person) == 0] <= 0).any():
        raise InvalidInputError("A person's day is repeated or out of order. Give each once, sorted by person and day.")
    observed = days["chain"].is_not_null().to_numpy()
    codes = day_types.grid.encode(days["chain"].fill_null(day_types.grid.home * day_types.grid.slots))
    memberships = np.zeros((len(days), len(day_types.types)), np.float32)
    memberships[observed] = day_types.memberships_of(days["chain"].drop_nulls())
    known = np.zeros((len(ids), len(attributes.used)), np.int64)
    if len(persons):
        listed = persons.cast({"person_id": pl.String})
        known = attributes.encode(ids.join(listed, "person_id", "left", validate="1:1", maintain_order="left"))
    weekday = days["weekday"].fill_null(0).to_numpy().astype(np.int64)
    return Panel(person, day, weekday, observed, codes, memberships, known)
