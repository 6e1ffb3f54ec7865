"""The tables that users send, the columns of each, and the words that their cells may hold."""

from dataclasses import dataclass

from dayloom.grid import ACTIVITY_NAMES, Grid
from dayloom.native import Kind
from dayloom.tables.spelling import fold


@dataclass(frozen=True)
class Fields:
    kind: Kind | None
    """None for the tables that both kinds of dataset take."""
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    one_of: tuple[tuple[str, ...], ...] = ()
    """At least one of these sets of columns is needed."""

    @property
    def all(self) -> tuple[str, ...]:
        return (*self.required, *(name for names in self.one_of for name in names), *self.optional)


_DAY_OR_DATE = (("day",), ("date",))

# In the order in which they are read: leaving out a household or a person affects the tables after it.
FIELDS = {
    "households": Fields(None, ("household_id",)),
    "persons": Fields(None, ("person_id",), ("household_id", "weight")),
    "trips": Fields(
        "diary", ("person_id", "depart", "arrive", "purpose"), ("origin_purpose", "day", "date", "weekday")
    ),
    "episodes": Fields("diary", ("person_id", "start", "end", "activity"), ("day", "date", "weekday")),
    "chains": Fields("diary", ("person_id", "chain"), ("weekday", "source"), _DAY_OR_DATE),
    "days": Fields(
        "diary", ("person_id",), ("weekday", "complete", "trip_count", "start_activity", "weight"), _DAY_OR_DATE
    ),
    "features": Fields("sensor", ("person_id", "date")),
    "movement": Fields("sensor", ("person_id", "time"), ("source",), (("steps",), ("x", "y", "z"))),
    "sleep": Fields("sensor", ("person_id",), ("minutes_asleep", "log"), (("start", "end"), ("time", "asleep"))),
    "screen": Fields("sensor", ("person_id",), (), (("time", "event"), ("start", "end"))),
}
OPEN_TABLES = ("households", "persons", "features")
"""These take columns of the user's own."""
TIME_FIELDS = ("depart", "arrive", "start", "end", "time")

NO_ANSWER = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"]
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
EVENTS = {"on": "on", "off": "off", "lock": "lock", "locked": "lock", "unlock": "unlock", "unlocked": "unlock"}

_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAYS = {
    word: number
    for number, name in enumerate(_WEEKDAY_NAMES, 1)
    for word in (str(number), *(name[:length] for length in range(2, len(name) + 1)))
}
_OTHER_ACTIVITY_NAMES = {
    "shop": "M",
    "meals": "L",
    "social": "R",
    "social/recreation": "R",
    "errand": "E",
    "change mode": "C",
}


def weekday_number(text: str) -> int | None:
    return WEEKDAYS.get(fold(text))


def activity_words(grid: Grid) -> dict[str, str]:
    """The letter for each word that names one of the grid's activities."""
    words = {name: letter for letter, name in ACTIVITY_NAMES.items()} | _OTHER_ACTIVITY_NAMES
    words |= {letter.lower(): letter for letter in grid.activities}
    return {word: letter for word, letter in words.items() if letter in grid.activities}
