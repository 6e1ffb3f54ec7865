"""How a batch joins the tables that a diary dataset already holds."""

import polars as pl

from dayloom.diaries.corrections import RECORDS, displaced
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.matching import PERSON_DAY, with_day_keys
from dayloom.diaries.survey_days import split_dayless
from dayloom.errors import InvalidInputError
from dayloom.native import SCHEMAS, UNSENT, Mode, Tables, conform, replace_by_key
from dayloom.quality import EXAMPLES, Finding

_KEYED = ("days", "chains")
_TABLES = (*_KEYED, "episodes", "trips")
"""In the order in which a diary trusts their dates."""
_DISPLACED = "Stored trips, episodes and chains gave way to this batch. Those sent again unchanged are not counted."


def merge_batch(stored: Tables, sent: Tables, *, mode: Mode, settings: DiarySettings) -> dict[str, pl.DataFrame]:
    """Every table that the dataset holds after the batch. Each has `person_id`.

    Trips and episodes add up, and exact repeats count once. With mode="replace" they first displace what is stored for
    their days, as does a row of `days` with a trip count of 0. Other rows replace by key, in the columns sent.
    """
    return merge_with_notes(stored, sent, mode=mode, settings=settings)[0]


def merge_with_notes(
    stored: Tables, sent: Tables, *, mode: Mode, settings: DiarySettings
) -> tuple[dict[str, pl.DataFrame], list[Finding]]:
    """As `merge_batch`, with a note of what was displaced."""
    if unknown := sorted(set(sent) - {"persons", *_TABLES}):
        raise InvalidInputError(f"A diary has no table {unknown[0]!r}. Send trips, episodes, chains, days or persons.")
    old = {name: conform(name, stored[name]).select(*SCHEMAS[name]) for name in _TABLES if name in stored}
    new = {name: _conformed(name, sent[name]) for name in _TABLES if name in sent}
    notes: list[Finding] = []
    dayless = _set_aside(old, new, mode)
    if old and new:
        old, new = map(dict, with_day_keys(old, new, settings.turn_minute, replacing=mode == "replace"))
        if mode == "replace":
            old, new, notes = _corrected(old, new, settings)
        for name in old.keys() & new.keys() & set(_KEYED):
            old[name], new[name] = _by_key(name, old[name], new[name])

    merged = dict(stored)
    for name in _TABLES:
        if parts := [tables[name].select(*SCHEMAS[name]) for tables in (old, new, dayless) if name in tables]:
            merged[name] = _without_repeats(pl.concat(parts)) if name in new else parts[0]
    if "persons" in sent:
        merged["persons"] = replace_by_key(stored.get("persons"), _one_row_each(sent["persons"]), ["person_id"])
    return merged, notes


def _conformed(name: str, table: pl.DataFrame) -> pl.DataFrame:
    if name in RECORDS:
        return conform(name, table).select(*SCHEMAS[name])
    if UNSENT not in table:
        table = table.with_columns(pl.lit(" ".join(SCHEMAS[name].keys() - table.columns)).alias(UNSENT))
    return conform(name, table).select(*SCHEMAS[name], UNSENT)


def _set_aside(old: dict[str, pl.DataFrame], new: dict[str, pl.DataFrame], mode: Mode) -> Tables:
    """Takes out the records that are on no day. Any correction of their person's records displaces the stored ones."""
    dayless: dict[str, pl.DataFrame] = {}
    for name in RECORDS:
        if name in old:
            old[name], dayless[name] = split_dayless(old[name])
            if mode == "replace" and name in new:
                dayless[name] = dayless[name].join(new[name], on="person_id", how="anti")
        if name in new:
            new[name], rows = split_dayless(new[name])
            dayless[name] = pl.concat([dayless.get(name, rows.clear()), rows])
    return {name: rows for name, rows in dayless.items() if rows.height}


def _by_key(name: str, stored: pl.DataFrame, sent: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The stored rows that stay, and the sent rows with the stored values of the columns that they lack."""
    before = sent.select(PERSON_DAY).join(stored.unique(PERSON_DAY), on=PERSON_DAY, how="left", maintain_order="left")
    lacks = {column: pl.col(UNSENT).cast(pl.String).str.contains(rf"\b{column}\b") for column in SCHEMAS[name]}
    if name == "days":
        # These two say together whether a day is whole, so an old one would overrule a new other.
        lacks |= dict.fromkeys(("complete", "trip_count"), lacks["complete"] & lacks["trip_count"])
    # A blank day or date only says that the row goes by the other.
    lacks |= dict.fromkeys(("day", "date"), pl.lit(True))
    filled = (pl.coalesce(column, pl.when(lacks[column]).then(before[column])) for column in SCHEMAS[name])
    return stored.join(sent, on=PERSON_DAY, how="anti"), sent.with_columns(filled)


def _corrected(
    old: Tables, new: Tables, settings: DiarySettings
) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame], list[Finding]]:
    """The stored tables without what the batch displaces, and the batch with what those rows knew of their days."""
    kept, sent, lost = dict(old), dict(new), {}
    for name, gone in displaced(old, new, settings.turn_minute).items():
        if name == "chains":
            # The row stays, since it may be all that gives the day's date or weekday.
            kept[name] = old[name].with_columns(chain=pl.when(~gone).then("chain"))
            lost[name] = old[name].filter(gone).drop_nulls("chain")
        else:
            kept[name], lost[name] = old[name].filter(~gone), old[name].filter(gone)
    if records := [lost[name].select(*PERSON_DAY, "day", "survey_date", "weekday") for name in RECORDS if name in lost]:
        known = pl.concat(records).group_by(PERSON_DAY).min()
        sent = {name: _placed_as(table, known) for name, table in new.items()}
    return kept, sent, _notes(lost, sent)


def _placed_as(sent: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    before = sent.select(PERSON_DAY).join(known, on=PERSON_DAY, how="left", maintain_order="left")
    if "dated" in sent:
        sent = sent.with_columns(pl.col("dated") | (pl.col("date").is_null() & before["survey_date"].is_not_null()))
    return sent.with_columns(
        pl.col("day").fill_null(before["day"]),
        pl.col("date").fill_null(before["survey_date"]),
        pl.col("weekday").fill_null(pl.when(pl.col("date").is_null()).then(before["weekday"])),
    )


def _notes(lost: Tables, sent: Tables) -> list[Finding]:
    changed = [
        _not_resent(name, rows, sent).select("person_id", "day", date="survey_date", table=pl.lit(name))
        for name, rows in lost.items()
    ]
    if not (count := sum(map(len, changed))):
        return []
    days = pl.concat(changed).unique(maintain_order=True).head(EXAMPLES).cast({"date": pl.String})
    examples = [{column: value for column, value in day.items() if value is not None} for day in days.to_dicts()]
    return [Finding(code="displaced", description=_DISPLACED, count=count, examples=examples)]


def _not_resent(name: str, rows: pl.DataFrame, sent: Tables) -> pl.DataFrame:
    if name not in sent:
        return rows
    columns = [*PERSON_DAY, "chain"] if name == "chains" else list(SCHEMAS[name])
    return rows.filter(~rows.select(columns).hash_rows().is_in(sent[name].select(columns).hash_rows().implode()))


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
