"""Layouts: how a survey's own files, columns and codes map onto the native tables."""

from collections.abc import Mapping
from importlib import resources
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

import orjson
import polars as pl
from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from dayloom.errors import Fault, InvalidInputError
from dayloom.schema import Options
from dayloom.tables.fields import FIELDS, OPEN_TABLES, TIME_FIELDS, weekday_number
from dayloom.tables.spelling import fold, quoted, spell

Code = Annotated[str, BeforeValidator(lambda code: spell(code) if isinstance(code, int | float) else code)]
Name = Annotated[str, Field(pattern=r"^\w", max_length=200)]
DateOrder = Literal["dmy", "mdy", "ymd"]
TimeFormat = Literal["hhmm", "seconds", "minutes", "hours", "day_fraction", "running_minutes", "duration"]

_PRESETS = resources.files("dayloom.tables") / "presets"


class Case(Options):
    when: dict[str, list[Code]] = Field(min_length=1, max_length=10)
    """Columns of the file, each with the codes that it must hold."""
    then: Code


class Column(Options):
    """Where one value comes from. A bare name is short for `column`, and a list of names for `join`."""

    column: str | None = None
    any_of: list[str] = Field([], max_length=20)
    """Other names for the column; the first that the file has is used."""
    join: list[str] = Field([], max_length=10)
    """The columns of a key, joined with hyphens."""
    from_file: str | None = Field(None, max_length=200)
    """Where the file has no such column: a regular expression whose first group takes the value from its path."""
    value: Code | None = None
    """Where the file has no such column: the value of every row."""
    optional: bool = False

    missing: list[Code] = []
    """Codes that mean no answer, besides the layout's."""
    cases: list[Case] = Field([], max_length=100)
    """Rules over several columns. The first that fits gives the value, ahead of `codes`."""
    codes: dict[Code, Code] = {}
    """What each code means: an activity, a label, an event, true or false. A code that is not listed is a fault."""
    otherwise: Code | None = None
    """The meaning of every code that is not listed."""
    bands: dict[str, float] = Field({}, max_length=100)
    """Labels for a number, each with the lowest value that takes it."""

    divide_by: float = Field(1, gt=0)
    add: float = 0
    """Added after dividing."""
    zero_beside: str | None = None
    """A blank is zero in the rows where this other column has a value."""
    shift_days: int = Field(0, ge=-7, le=7)
    """For a feature: -1 gives each value to the day before its row's date."""

    format: TimeFormat | None = None
    """For a diary time that is a bare number. Timestamps and clock times need none."""
    date: str | None = None
    """For a time that is split over columns: the date, beside a clock time in `column` or beside `hour`."""
    hour: str | None = None
    minute: str | None = None
    second: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"column": given}
        return {"join": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.column or self.any_of, self.join, self.hour))) > 1:
            raise ValueError("give only one of column, join and hour")
        if (self.minute or self.second) and not self.hour:
            raise ValueError("minute and second need hour")
        if self.codes and self.bands:
            raise ValueError("give codes or bands, not both")
        if self.from_file is not None:
            try:
                groups = pl.Series([""]).str.extract_groups(self.from_file).struct.fields
            except pl.exceptions.PolarsError:
                groups = []
            if not groups:
                raise ValueError("from_file must be a regular expression with a group, such as ([^/]+)[.]csv")
        return self

    def names(self, field: str) -> list[str]:
        """What the one column that holds the value may be called: by default, the field's own name."""
        named = [name for name in (self.column, *self.any_of) if name]
        elsewhere = self.join or self.hour or self.from_file or self.value is not None
        return named or ([] if elsewhere else [field])

    @property
    def companions(self) -> list[str]:
        """The further columns that are read."""
        conditions = [name for case in self.cases for name in case.when]
        parts = (self.date, self.hour, self.minute, self.second, self.zero_beside)
        return [*self.join, *conditions, *(part for part in parts if part)]


class Filter(Options):
    """Leaving out a household or a person also leaves out their rows in the batch's other tables."""

    column: str
    keep: list[Code] | None = None
    drop: list[Code] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.keep is None) == (self.drop is None):
            raise ValueError("give either keep or drop")
        return self


class Table(Options):
    into: str | None = None
    """The native table that it fills, where that is not its own name."""
    files: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=50)
    """Patterns, such as `hourlySteps*`, for the names of its files without their extensions."""
    columns: dict[Name, Column] = Field({}, max_length=1000)
    """By native column, attribute or feature. A native column that is not listed is looked for by its own name."""
    other_columns: Literal["keep", "ignore"] = "keep"
    """Whether the columns that are not listed become attributes or features."""
    filters: list[Filter] = Field([], max_length=50)


class Layout(Options):
    description: str = ""
    first_weekday: int | None = Field(None, ge=1, le=7)
    """The weekday of day 1, as 1 (Monday) to 7 or a name, for records with no date or weekday."""
    turn_hour: float | None = Field(None, ge=0, lt=23.99)
    """When one survey day ends and the next begins."""
    date_order: DateOrder | None = None
    """Settles dates such as 03/04/2024."""
    decimal_mark: Literal[".", ","] | None = None
    """Settles numbers such as 1,234."""
    time_zone: str | None = None
    """Where a diary was kept, if its times are in UTC."""
    missing: list[Code] = []
    """Codes that mean no answer in any column but an id or a time, unless its `codes` list them."""
    ignore_files: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=50)
    """Patterns for files that come with the survey and are not needed."""
    tables: dict[Name, Table] = Field({}, max_length=50)

    @field_validator("first_weekday", mode="before")
    @classmethod
    def _number_weekday(cls, given: Any) -> Any:
        if isinstance(given, str) and (given := weekday_number(given)) is None:
            raise ValueError("use 1 (Monday) to 7, or a weekday's English name")
        return given

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError("use a time zone's IANA name, such as America/New_York")
        return zone

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, table in self.tables.items():
            into = table.into or name
            if into not in FIELDS:
                raise ValueError(f"set `into` of table {name} to one of {', '.join(FIELDS)}")
            for field, column in table.columns.items():
                if into not in OPEN_TABLES and field not in {*FIELDS[into].all, "household_id"}:
                    raise ValueError(f"{into} has no column {field}; it has {', '.join(FIELDS[into].all)}")
                if (column.format or column.date or column.hour) and (into in OPEN_TABLES or field not in TIME_FIELDS):
                    raise ValueError(f"format, date and hour are for times, and {field} of {name} is not one")
                if column.shift_days and into != "features":
                    raise ValueError(f"shift_days is for features, and {field} of {name} is not one")
        return self

    @property
    def turn_minute(self) -> int | None:
        return None if self.turn_hour is None else round(self.turn_hour * 60)


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".json") for file in _PRESETS.iterdir() if file.name.endswith(".json"))


def resolve_layout(spec: str | Mapping[str, Any] | None) -> Layout | None:
    """The layout for a preset's name, JSON text or a mapping. What `extends` a preset is a merge patch of it."""
    if isinstance(spec, str):
        spec = _parse(spec.lstrip("\ufeff").strip())
    if spec is None:
        return None
    try:
        return Layout.model_validate(_extended(spec))
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            place = ".".join(map(str, ("layout", *fault["loc"])))
            faults.append(Fault(message=f"{place}: {fault['msg'].removeprefix('Value error, ')}."))
        raise InvalidInputError.of(faults) from error
    except RecursionError as error:
        raise InvalidInputError("The layout is nested too deeply to be one.") from error


def _parse(text: str) -> Mapping[str, Any] | None:
    if not text.startswith("{"):
        return {"extends": text.strip('"')} if text else None
    try:
        return dict(orjson.loads(text))
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(f"The layout is not valid JSON: {error}.") from error


def _extended(spec: Mapping[str, Any]) -> Any:
    own = dict(spec)
    name = own.pop("extends", None)
    if name is None:
        return _patched({}, own)
    if (preset := fold(str(name))) not in preset_names():
        raise InvalidInputError(
            f"There is no preset {quoted(str(name))}. Use one of {', '.join(preset_names())}, or a layout as JSON."
        )
    return _patched(_extended(orjson.loads((_PRESETS / f"{preset}.json").read_bytes())), own)


def _patched(base: Any, patch: Any) -> Any:
    """RFC 7386: objects merge, null removes, and anything else replaces. So do bands, which work only as a set."""
    if not isinstance(patch, Mapping):
        return patch
    kept = (
        {key: old for key, old in base.items() if key != "bands" or key not in patch}
        if isinstance(base, Mapping)
        else {}
    )
    return {
        key: _patched(kept.get(key), patch[key]) if key in patch else kept[key]
        for key in {**kept, **patch}
        if patch.get(key, True) is not None
    }
