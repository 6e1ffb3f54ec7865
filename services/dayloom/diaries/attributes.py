"""Which of the persons' columns an imputer may use, and their values as small whole numbers."""

import re
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dayloom.diaries.model_schema import MAX_ATTRIBUTES, LeftOutAttribute
from dayloom.errors import InvalidInputError
from dayloom.state import State

NOT_ATTRIBUTES = ("person_id", "household_id", "weight")
FEWEST_PERSONS = 5
"""A rarer value counts as unknown. It would teach nothing, and keeping it in the model could give a person away."""
MAX_CATEGORIES = 30
BANDS = 8
IDENTIFIER = re.compile(r"(^|[\W_])(id|uuid|guid|ssn|e?mail|address|surname)$|^((first|last|full)[\W_]?)?name$", re.I)


@dataclass(frozen=True)
class Attribute:
    """Has categories, or else it is a number and has the edges of its bands."""

    name: str
    categories: list[str]
    edges: list[float]

    @property
    def size(self) -> int:
        return len(self.categories) or len(self.edges) + 1

    def encode(self, text: pl.Series) -> NDArray[np.int64]:
        """From 1 to `size`, and 0 for a value that is absent or was not seen."""
        if self.categories:
            codes = {category.lower(): code for code, category in enumerate(self.categories, 1)}
            return text.str.to_lowercase().replace_strict(codes, default=0, return_dtype=pl.Int64).to_numpy()
        numbers = text.cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(numbers), np.searchsorted(self.edges, numbers) + 1, 0)


@dataclass(frozen=True)
class Attributes:
    used: list[Attribute]

    @property
    def sizes(self) -> list[int]:
        return [attribute.size for attribute in self.used]

    def encode(self, persons: pl.DataFrame) -> NDArray[np.int64]:
        """Shape (persons, attributes used)."""
        codes = np.zeros((len(persons), len(self.used)), np.int64)
        for column, attribute in enumerate(self.used):
            if attribute.name in persons.columns:
                codes[:, column] = attribute.encode(persons.get_column(attribute.name).cast(pl.String))
        return codes

    def warnings_for(self, persons: pl.DataFrame) -> list[str]:
        """Names what counts as unknown, since a misspelt attribute or value would otherwise go unnoticed."""
        absent, unseen = [], []
        for attribute, codes in zip(self.used, self.encode(persons).T, strict=True):
            given = persons[attribute.name].count() if attribute.name in persons.columns else 0
            if not given:
                absent.append(attribute.name)
            elif np.count_nonzero(codes) < given:
                unseen.append(attribute.name)
        causes = {"The model could also use": absent, "Rare or unseen values count as unknown in": unseen}
        return [f"{cause} these attributes: {', '.join(names)}." for cause, names in causes.items() if names]

    def to_state(self) -> State:
        return State(values={"used": [asdict(attribute) for attribute in self.used]})

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls([Attribute(**attribute) for attribute in state.values["used"]])


def choose_attributes(persons: pl.DataFrame, wanted: list[str] | None) -> tuple[Attributes, list[LeftOutAttribute]]:
    """Of the columns wanted (all, by default), those that can be used, and why the others cannot."""
    offered = [name for name in persons.columns if name not in NOT_ATTRIBUTES]
    for name in wanted or []:
        if name not in offered:
            choice = f"Choose from {', '.join(offered)}." if offered else "Send a persons table with that column."
            raise InvalidInputError(f"The persons have no attribute {name!r}. {choice}")
    used: list[Attribute] = []
    left_out = []
    for name in offered if wanted is None else dict.fromkeys(wanted):
        found = _read(persons.get_column(name).cast(pl.String).drop_nulls(), asked_for=wanted is not None)
        if isinstance(found, str):
            left_out.append(LeftOutAttribute(name=name, reason=found))
        elif len(used) == MAX_ATTRIBUTES:
            reason = f"A model uses at most {MAX_ATTRIBUTES} attributes. Name the ones to use in `attributes`."
            left_out.append(LeftOutAttribute(name=name, reason=reason))
        else:
            used.append(found)
    return Attributes(used), left_out


def _read(text: pl.Series, asked_for: bool) -> Attribute | str:
    """The attribute, or the reason why there is none."""
    name = text.name
    if not asked_for and IDENTIFIER.search(name):
        return "Its name suggests an identifier."
    if text.n_unique() < 2:
        return "It has fewer than two values."

    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    numbers = numbers[np.isfinite(numbers)]
    distinct = len(np.unique(numbers))
    if len(numbers) >= 0.9 * len(text) and distinct > 2 * BANDS:
        if not asked_for and distinct == len(text) and (numbers % 1 == 0).all():
            return "Everyone has a different whole number, as with an identifier."
        edges = np.unique(np.quantile(numbers, np.arange(1, BANDS) / BANDS))
        return Attribute(name, [], edges.tolist())

    tally = text.rename("value").value_counts().sort("count", "value", descending=[True, False])
    shared = tally.filter(pl.col("count") >= FEWEST_PERSONS)
    if shared.is_empty() or (not asked_for and shared["count"].sum() < len(text) / 2):
        return f"Most of its values belong to fewer than {FEWEST_PERSONS} persons, as with identifiers or free text."
    return Attribute(name, shared["value"].head(MAX_CATEGORIES).to_list(), [])
