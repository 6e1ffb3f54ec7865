"""Which stored rows and which sent rows are of one person-day, when some go by day number and some by date."""

import polars as pl

from dayloom.diaries.day_numbers import number_days
from dayloom.diaries.survey_days import with_survey_days
from dayloom.errors import InvalidInputError
from dayloom.native import Tables

PERSON_DAY = ["person_id", "day_key"]

_DAY, _DATE = pl.col("day"), pl.col("survey_date")
_UNNUMBERED = -(10**8)
"""Added to a date that has no day number, to make a key that no day number has."""


def with_day_keys(old: Tables, new: Tables, turn_minute: int, *, replacing: bool) -> tuple[Tables, Tables]:
    """Adds `survey_date` and `day_key`, which is equal for a person's rows of one day and one more for the next day."""
    labelled = {f"new {name}": table for name, table in new.items()} | {f"old {name}": old[name] for name in old}
    both = with_survey_days(labelled, turn_minute)
    old, new = {name: both[f"old {name}"] for name in old}, {name: both[f"new {name}"] for name in new}
    numbers = None
    if 0 < sum(table["day"].count() for table in both.values()) < sum(map(len, both.values())):
        new = _with_shown_dates(old, new, turn_minute, replacing=replacing)
        if replacing or {"chains", "days"} & old.keys() & new.keys():
            numbers = _day_numbers(old, new, turn_minute, replacing=replacing)
    return _keyed(old, numbers), _keyed(new, numbers)


def _keyed(tables: Tables, numbers: pl.DataFrame | None) -> Tables:
    def key(table: pl.DataFrame) -> pl.Expr:
        linked: pl.Series | pl.Expr = _DAY
        if numbers is not None and table["day"].has_nulls():
            on = ["person_id", "survey_date"]
            linked = table.select(on).join(numbers, on=on, how="left", maintain_order="left")["day"]
        return pl.coalesce(_DAY, linked, _DATE.cast(pl.Int32) + _UNNUMBERED)

    return {name: table.with_columns(day_key=key(table)) for name, table in tables.items()}


def _persons(tables: Tables, having: pl.Expr) -> pl.Series:
    ids = [table.lazy().filter(having).select("person_id").unique().collect() for table in tables.values()]
    return pl.concat(ids).to_series().unique()


def _among(persons: pl.Series) -> pl.Expr:
    return pl.col("person_id").is_in(persons.implode())


def _dates(tables: Tables, persons: pl.Series, turn_minute: int, *, strict: bool = False) -> pl.DataFrame:
    """The persons' day numbers and dates, as a diary of these tables has them. If `strict`, every date needs one."""
    theirs = {name: table.filter(_among(persons)) for name, table in tables.items()}
    calendar = number_days(persons.sort(), theirs, turn_minute)
    if strict and calendar.unplaced.height:
        person, _, date = calendar.unplaced.row(0)
        raise InvalidInputError(
            f"Person {person!r} is stored by day number, and nothing says which day {date} replaces. Add `day`."
        )
    return calendar.days.select("person_id", "day", survey_date="date").drop_nulls()


def _with_shown_dates(old: Tables, new: Tables, turn_minute: int, *, replacing: bool) -> Tables:
    """For a person stored by date alone, a day number means the day that the dataset shows under it.

    A first day table is the survey's own count, which may begin before the first record, so it is left to alignment.
    """
    persons = _persons(new, _DAY.is_not_null())
    others = [_persons(old, _DAY.is_not_null()), _persons(new, _DATE.is_not_null())]
    if "days" in new:
        counting = new["days"].filter(pl.col("trip_count").ne_missing(0)) if replacing else new["days"]
        for name in ("trips", "episodes", "chains"):
            if replacing and name in new:
                counting = counting.join(new[name], on=["person_id", "day"], how="anti")
        counting = counting.join(old["days"], on="person_id", how="anti") if "days" in old else counting
        others.append(counting["person_id"])
    persons = _persons(old, _among(persons) & ~_among(pl.concat(others)))
    if persons.is_empty():
        return new
    firsts = _dates(old, persons, turn_minute).filter(day=1).select("person_id", first=_DATE.cast(pl.Int32))
    shown = (pl.col("first") + _DAY - 1).cast(pl.Date)
    joined = {
        name: table.join(firsts, on="person_id", how="left", maintain_order="left") for name, table in new.items()
    }
    agreed = pl.col("first").is_not_null() & ~_among(_persons(joined, shown.dt.weekday() != pl.col("weekday")))

    def dated(table: pl.DataFrame) -> pl.DataFrame:
        values = {"day": None, "date": shown, "survey_date": shown, "weekday": shown.dt.weekday(), "dated": True}
        changes = (pl.when(agreed).then(to).otherwise(name).alias(name) for name, to in values.items() if name in table)
        return table.with_columns(changes).drop("first")

    return {name: dated(table) for name, table in joined.items()}


def _day_numbers(old: Tables, new: Tables, turn_minute: int, *, replacing: bool) -> pl.DataFrame | None:
    """The day number of each date, for the persons sent who have rows with a number and rows without."""
    both = {f"new {name}": table for name, table in new.items()} | dict(old)
    persons = _persons(new, pl.lit(True))
    for having in (_DAY.is_null(), _DAY.is_not_null()):
        persons = _persons(both, having & _among(persons))
    if persons.is_empty():
        return None
    # Stored and corrected trips together would not add up to the counts by which a diary was aligned.
    tied = _persons(new, _DAY.is_not_null() & _DATE.is_not_null())
    settled = _persons(old, _DAY.is_not_null() & _among(persons) & ~_among(tied))
    found = [_dates(old, settled, turn_minute)] if len(settled) else []
    rest = persons.filter(~persons.is_in(found[0]["person_id"].implode())) if found else persons
    found += [_dates(both, rest, turn_minute, strict=replacing)] if len(rest) else []
    return pl.concat(found).unique(["person_id", "survey_date"], keep="first")
