"""What each kind of job takes, and what can be checked of it when it is submitted."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, create_model, model_validator

from dayloom.analysis.population.schema import CompareOptions
from dayloom.analysis.selection_schema import SelectOptions
from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.evaluation.schema import EvaluateOptions
from dayloom.diaries.model_schema import DiaryFitOptions, ImputerName
from dayloom.errors import InvalidInputError, Model, validated
from dayloom.grid import Grid
from dayloom.native import Mode
from dayloom.schema import ColumnName, Name, Options
from dayloom.sensors.schema import MAX_FEATURES, SensorFitOptions
from dayloom.store.rows import Dataset, Result
from dayloom.tables.layout import Layout

PersonId = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00]+$", coerce_numbers_to_str=True)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
MAX_DRAWS = 100


class Spec(Options):
    kind: str

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given

    def dataset_names(self) -> list[str]:
        raise NotImplementedError

    def check(self, datasets: Sequence[Dataset], model: Result | None) -> None:
        """Refuses inputs that do not belong together."""
        inputs = {f"the dataset {dataset.name!r}": _nature(dataset) for dataset in datasets}
        if model:
            inputs["the model"] = _nature(model)
        (first, nature), *others = inputs.items()
        for other, its_nature in others:
            if its_nature != nature:
                raise InvalidInputError(
                    f"These do not match: {first} is for {nature}, and {other} is for {its_nature}. "
                    "Use data and a model of one kind and grid."
                )

    def options(self, schema: type[Model], exclude: Collection[str] = ()) -> Model:
        """Everything given besides the inputs, as the options of a computation."""
        inputs = {"kind", "dataset", "datasets", "model", *exclude}
        return validated(schema, self.model_dump(exclude_unset=True, exclude=inputs))


class _OneDataset(Spec):
    dataset: Name

    def dataset_names(self) -> list[str]:
        return [self.dataset]


class _DiaryOnly(_OneDataset):
    def check(self, datasets: Sequence[Dataset], model: Result | None) -> None:
        if datasets[0].kind != "diary":
            raise InvalidInputError(f"`{self.kind}` needs a diary dataset, and {self.dataset!r} holds sensor days.")
        super().check(datasets, model)


class _SomeDatasets(Spec):
    dataset: Name | None = None
    datasets: list[Name] | None = Field(None, min_length=1, max_length=20)
    """In place of `dataset`."""

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if (self.dataset is None) == (self.datasets is None):
            raise ValueError("give either `dataset` or `datasets`")
        return self

    def dataset_names(self) -> list[str]:
        return list(dict.fromkeys(self.datasets or [str(self.dataset)]))


def _either(*schemas: type[BaseModel]) -> Any:
    """The fields of all these, without defaults: which apply, and how, depends on the dataset's kind."""
    fields: dict[str, Any] = {
        name: (field.annotation, Field(None, description=field.description))
        for schema in reversed(schemas)
        for name, field in schema.model_fields.items()
    }
    return create_model("Either", __base__=Options, **fields)


class FitSpec(_SomeDatasets, _either(DiaryFitOptions, SensorFitOptions)):  # type: ignore[misc]
    """Learns day types, and imputers for diaries. Several datasets are fitted as one, so that they can be compared."""

    kind: Literal["fit"]

    def check(self, datasets: Sequence[Dataset], model: Result | None) -> None:
        super().check(datasets, model)
        self.options(DiaryFitOptions if datasets[0].kind == "diary" else SensorFitOptions)


class ImputeSpec(_DiaryOnly):
    """Fills every diarist's missing days."""

    kind: Literal["impute"]
    model: Name
    imputer: ImputerName | None = None
    """By default the model's."""
    draws: int = Field(0, ge=0, le=MAX_DRAWS)
    """How many whole chains to sample for each missing day."""
    seed: Seed = 0


class SignatureSpec(_OneDataset, SignatureOptions):
    """Measures each person's routine and how well it persists."""

    kind: Literal["signature"]
    model: Name


class EvaluateSpec(_DiaryOnly, EvaluateOptions):
    """Scores the imputers on held-out households."""

    kind: Literal["evaluate"]


class SelectSpec(_OneDataset, SelectOptions):
    """Sweeps the number of day types and recommends one."""

    kind: Literal["select"]
    features: list[ColumnName] | None = Field(None, min_length=1, max_length=MAX_FEATURES)
    """For sensor days: by default every feature of the dataset."""


class CompareSpec(_SomeDatasets, CompareOptions):
    """What changed between two datasets, or between two filters of one, under one model."""

    kind: Literal["compare"]
    datasets: list[Name] | None = Field(None, min_length=2, max_length=2)
    """The first and the second, in place of `dataset`."""
    model: Name


class EraseSpec(Spec):
    """Removes persons for good, and computes again whatever drew on them. Needs the admin scope."""

    kind: Literal["erase"]
    dataset: Name | None = None
    """By default every dataset. Name one where different surveys use the same ids."""
    person_ids: list[PersonId] = Field(min_length=1, max_length=10_000)

    def dataset_names(self) -> list[str]:
        return [self.dataset] if self.dataset else []

    def check(self, datasets: Sequence[Dataset], model: Result | None) -> None:
        """Any dataset will do."""


class SentFile(Options):
    name: str = Field(max_length=500)
    filename: str = Field(max_length=500)


class BatchSpec(_OneDataset):
    kind: Literal["batch"]
    mode: Mode
    layout: Layout | None = None
    files: list[SentFile]
    """One for each of the job's uploads, in order."""


SubmittedSpec = Annotated[
    FitSpec | ImputeSpec | SignatureSpec | EvaluateSpec | SelectSpec | CompareSpec | EraseSpec,
    Field(discriminator="kind"),
]
parse_spec = TypeAdapter[Spec](Annotated[SubmittedSpec | BatchSpec, Field(discriminator="kind")]).validate_python


def is_diary_model(model: Result) -> bool:
    return "grid" in model.document


def _nature(row: Dataset | Result) -> str:
    if isinstance(row, Dataset):
        grid = DiarySettings.model_validate(row.settings).grid if row.kind == "diary" else None
    else:
        grid = Grid.model_validate(row.document["grid"]) if is_diary_model(row) else None
    return f"diaries on {grid}" if grid else "sensor days"
