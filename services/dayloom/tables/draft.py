"""A first layout for files that no preset fits, from the names that surveys commonly use."""

import glob
from collections.abc import Sequence
from typing import Any

import polars as pl

from dayloom.grid import Grid
from dayloom.native import Kind
from dayloom.tables.fields import EVENTS, FIELDS, NO_ANSWER, TIME_FIELDS, TRUTHS, activity_words
from dayloom.tables.layout import Layout
from dayloom.tables.numbers import plain_numbers
from dayloom.tables.profile import Profile
from dayloom.tables.spelling import fold, loose

UNKNOWN = "?"

_USUAL_NAMES = {
    "person_id": "person_id pid person_no person_num pno per_no person respondent_id respondent participant_id "
    "participant user_id user subject case_id id",
    "household_id": "household_id hh_id hh_no household house_id hid sampno",
    "weight": "weight person_weight day_weight wgt wt expansion_factor",
    "day": "day day_num day_no day_number travel_day diary_day",
    "date": "date travel_date diary_date survey_date day_date",
    "weekday": "weekday day_of_week dow travel_dow",
    "depart": "depart depart_time departure departure_time dep_time dep start_time strttime start started_at",
    "arrive": "arrive arrive_time arrival arrival_time arr_time arr end_time end finished_at",
    "purpose": "purpose d_purpose_category d_purpose dest_purpose destination_purpose trip_purpose to_purpose whyto",
    "origin_purpose": "origin_purpose o_purpose_category o_purpose from_purpose whyfrom",
    "start": "start start_time begin from started_at",
    "end": "end end_time stop stop_time to finished_at",
    "activity": "activity activity_code activity_type act",
    "chain": "chain sequence",
    "complete": "complete is_complete day_complete",
    "trip_count": "trip_count num_trips n_trips trips",
    "start_activity": "start_activity begin_day",
    "time": "time timestamp datetime",
    "steps": "steps step_count step_total",
    "event": "event screen_status status",
}


class Draft:
    def __init__(self, grid: Grid) -> None:
        self.tables: dict[str, Any] = {}
        self.to_do: list[str] = []
        """What the user has to fill in or check."""
        activities = activity_words(grid)
        self._words: dict[str, dict[str, Any]] = {"complete": TRUTHS, "asleep": TRUTHS, "event": EVENTS}
        self._words |= dict.fromkeys(("purpose", "origin_purpose", "activity", "start_activity"), activities)

    def add(self, profile: Profile, into: str) -> None:
        named = profile.table_named(Layout()) == into
        name = into if into not in self.tables else f"{into}_{len(self.tables)}"
        table: dict[str, Any] = {} if name == into else {"into": into}
        if not named or name != into:
            table["files"] = [glob.escape(pattern) for pattern in profile.patterns]
        fields = FIELDS[into]
        found = {field: column for field in fields.all if (column := self._column(profile, name, field))}
        form = max(fields.one_of, key=lambda form: sum(field in found for field in form) / len(form), default=())
        for field in (*fields.required, *form):
            if field not in found and not (field == "person_id" and len(profile.sheets) > 1):
                found[field] = UNKNOWN
                self.to_do.append(f"Name the column that holds {field} in {name}.")
        if columns := {field: column for field, column in found.items() if loose(str(column)) != loose(field)}:
            table["columns"] = columns
        self.tables[name] = table

    @property
    def layout(self) -> dict[str, Any] | None:
        """None where the files are native tables."""
        tables = {name: table for name, table in self.tables.items() if table}
        return {"tables": tables} if tables else None

    def _column(self, profile: Profile, table: str, field: str) -> Any:
        header = _usual_column(profile, field)
        if header is None:
            return _split_time(profile, field) if field in TIME_FIELDS else None
        cells = profile.sample[header].drop_nulls()
        if field == "person_id" and (household := _usual_column(profile, "household_id")):
            repeats = profile.sample.select(pl.struct(household, header).n_unique()).item() > cells.n_unique()
            return [household, header] if repeats else header
        if field in TIME_FIELDS and (form := _time_format(cells)):
            self.to_do.append(f"Check that the format of {field} in {table} is {form}: it was guessed from the values.")
            return {"column": header, "format": form}
        if words := self._words.get(field):
            codes = next(column.codes for column in profile.columns if column.name == header) or cells.unique().head(
                200
            )
            meanings = {
                code: words.get(fold(code), UNKNOWN)
                for code in sorted(codes, key=lambda code: (len(code), code))
                if code not in NO_ANSWER
            }
            if UNKNOWN in meanings.values():
                choices = ", ".join(
                    dict.fromkeys(str(word).lower() if isinstance(word, bool) else word for word in words.values())
                )
                self.to_do.append(f"Replace each {UNKNOWN} in the codes of {field} in {table} with one of {choices}.")
                return {"column": header, "codes": meanings}
        return header


def guess_table(profile: Profile, kind: Kind | None) -> str | None:
    """By the file's name, else the table whose columns it has the most of."""
    if named := profile.table_named(Layout()):
        return named
    scores = {}
    for table, fields in FIELDS.items():
        if kind is None or fields.kind in (None, kind):
            found = {field for field in fields.all if _usual_column(profile, field) or _split_time(profile, field)}
            # A person and a date alone are more likely to begin a table of features.
            if table == "days" and kind is None and not found & {"day", "complete", "trip_count", "start_activity"}:
                continue
            for form in fields.one_of or ((),):
                needed = {*fields.required, *form}
                share = len(needed & found) / len(needed)
                if share > 0.5:
                    scores[table, form] = (len(needed & found) * share, len(found))
    return max(scores, key=scores.__getitem__)[0] if scores else None


def _header(profile: Profile, names: Sequence[str]) -> str | None:
    headers = {loose(header): header for header in profile.sample.columns}
    return next((headers[loose(name)] for name in names if loose(name) in headers), None)


def _usual_column(profile: Profile, field: str) -> str | None:
    return _header(profile, _USUAL_NAMES.get(field, field).split())


def _split_time(profile: Profile, field: str) -> dict[str, str] | None:
    for prefix in _USUAL_NAMES.get(field, field).split():
        endings = {
            "date": ("date",),
            "hour": ("hour", "hr"),
            "minute": ("minute", "min"),
            "second": ("second", "seconds"),
        }
        parts = {
            part: header
            for part, words in endings.items()
            if (header := _header(profile, [prefix + word for word in words]))
        }
        if "hour" in parts:
            return parts
    return None


def _time_format(cells: pl.Series) -> str | None:
    """For bare numbers that are not spreadsheet dates or Unix times."""
    numbers = plain_numbers(cells).drop_nulls()
    high = numbers.quantile(0.99)
    if 2 * len(numbers) <= len(cells) or not isinstance(high, float):
        return None
    if high > 27_000:
        return "seconds" if high < 3 * 86_400 and (numbers == numbers.floor()).all() else None
    if high <= 48:
        return "day_fraction" if high <= 2 else "hours"
    if high > 2959:
        return "running_minutes"
    return "hhmm" if (numbers.filter(numbers >= 0) % 100 < 60).all() else "minutes"
