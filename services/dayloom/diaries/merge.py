"""How a batch joins the tables that a diary dataset already holds."""

import polars as pl

from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.survey_days import with_survey_days
from dayloom.errors import InvalidInputError
from dayloom.native import SCHEMAS, Mode, Tables, conform, replace_by_key

_RECORDS = ("trips", "episodes")
_KEYED = ("chains", "days")


def merge_batch(stored: Tables, sent: Tables, *, mode: Mode, settings: DiarySettings) -> dict[str, pl.DataFrame]:
    """Every table that the dataset holds after the batch. Each has `person_id`.

    Trips and episodes add up, and exact repeats count once. With mode="replace" they first displace those stored for
    their days, as does a row of `days` with a trip count of 0. Other rows replace by key.
    """
    if unknown := sorted(set(sent) - {"persons", *_RECORDS, *_KEYED}):
        raise InvalidInputError(f"A diary has no table {unknown[0]!r}. Send trips, episodes, chains, days or persons.")
    old, new = _by_survey_day(stored, settings), _by_survey_day(sent, settings)
    everything = [*old.values(), *new.values()]

    replaced = {name: [new[name]] for name in _KEYED if name in new}
    if mode == "replace":
        corrected = [new[name] for name in _RECORDS if name in new]
        corrected += [new["days"].filter(trip_count=0)] if "days" in new else []
        replaced |= dict.fromkeys(_RECORDS, corrected)

    merged = dict(stored)
    for name in (*_RECORDS, *_KEYED):
        parts = [new[name]] if name in new else []
        if name in old:
            parts.insert(0, _without(old[name], replaced[name], everything) if replaced.get(name) else old[name])
        if parts:
            table = pl.concat(parts).select(*SCHEMAS[name])
            merged[name] = _without_repeats(table) if name in new else table
    if "persons" in sent:
        merged["persons"] = replace_by_key(stored.get("persons"), _one_row_each(sent["persons"]), ["person_id"])
    return merged


def _by_survey_day(tables: Tables, settings: DiarySettings) -> dict[str, pl.DataFrame]:
    given = {
        name: conform(name, tables[name]).select(*SCHEMAS[name]) for name in (*_RECORDS, *_KEYED) if name in tables
    }
    return with_survey_days(given, settings.turn_minute)


def _without(table: pl.DataFrame, sent: list[pl.DataFrame], everything: list[pl.DataFrame]) -> pl.DataFrame:
    """Drops the rows on the person-days sent. A day number matches a date if any row gives both."""
    by_day, by_date = ["person_id", "day"], ["person_id", "survey_date"]
    keys = pl.concat(part.select(*by_day, "survey_date") for part in sent).unique()
    links = pl.concat(part.select(*by_day, "survey_date").drop_nulls() for part in everything).unique()
    days = pl.concat([keys, links.join(keys.filter(pl.col("day").is_null()), on=by_date, how="semi")])
    dates = pl.concat([keys, links.join(keys.filter(pl.col("survey_date").is_null()), on=by_day, how="semi")])
    numbered = pl.col("day").is_not_null()
    return pl.concat(
        [
            table.filter(numbered).join(days, on=by_day, how="anti"),
            table.filter(~numbered).join(dates, on=by_date, how="anti"),
        ]
    )


def _without_repeats(table: pl.DataFrame) -> pl.DataFrame:
    # Comparing whole rows takes several times the table's memory, so only those that share a hash are compared.
    suspect = table.hash_rows().is_duplicated()
    return pl.concat([table.filter(~suspect), table.filter(suspect).unique()]) if suspect.any() else table


def _one_row_each(persons: pl.DataFrame) -> pl.DataFrame:
    persons = persons.unique(maintain_order=True)
    if (repeated := persons.filter(pl.col("person_id").is_duplicated())).height:
        raise InvalidInputError(
            f"persons has rows for {repeated['person_id'][0]!r} that differ. Send one row for each person."
        )
    return persons
