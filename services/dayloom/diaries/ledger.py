"""The rules by which a diary's days are repaired or rejected, and the count of each as the diary is built."""

import numpy as np
import polars as pl

from dayloom.grid import Grid
from dayloom.quality import EXAMPLES, Finding

_FROM_MIDNIGHT = (
    "If days run from midnight, create the dataset with a turn_minute of 0, or set turn_hour to 0 in a layout."
)
REJECTIONS = {
    "stray_day": "The day lies far from the rest of the diary, or before day 1, and is left out. "
    "Correct its date or number; a second wave needs a dataset of its own.",
    "unplaced_date": "The person has both dates and day numbers, and nothing settles which day this date is, so it is "
    "left out. Send a row of days with both `day` and `date`, or with `day` and `weekday`.",
    "contradiction": "Two records say different things about the same moment or day. "
    "Send the day again with mode=replace.",
    "overlap": "Records overlap by more than 15 minutes. Send the day again with mode=replace.",
    "no_time": "A record has no time. Send the day again with mode=replace.",
    "time_outside_day": "A record's time lies far outside the day that it is filed under. Check its day and date.",
    "unknown_activity": "An activity is not given, and the alphabet has no O to stand in for it.",
    "trips_not_sent": "The day table claims more trips than were sent. Send the rest.",
    "too_many_trips": "More trips were sent than the day table claims. "
    "Correct trip_count, or send the day again with mode=replace.",
    "too_little_covered": "Episodes cover less than a third of the day. Send the rest.",
}
REPAIRS = {
    "superseded": "The day was sent in several forms. A chain is preferred to episodes, and episodes to trips.",
    "assumed_first_day": "The person's dates fit their numbered days in several ways, and the earliest was taken. "
    "If that is wrong, send a row of days with both `day` and `date`.",
    "after_midnight": "A clock time before the day's turn was read as the night at the end of that day. "
    + _FROM_MIDNIGHT,
    "early_start": "A trip before the day's turn was read as the morning of its own date, as the other records show. "
    + _FROM_MIDNIGHT,
    "midnight_crossing": "A record ended before it began and was read as crossing midnight.",
    "no_day": "A record had no time, day or date, and was left out. "
    "If it is real, send its day again with mode=replace.",
    "no_departure": "A trip had no departure time, so its arrival time was used.",
    "end_ignored": "An arrival or end was missing, reversed or absurd. The activity runs until the next one starts.",
    "repeated": "A record repeated another's start and activity, and was dropped.",
    "short_overlap": "A record began up to 15 minutes before the last one ended, and takes over from its start.",
    "nested_trip": "A trip lay inside another and was dropped.",
    "nested_episode": "An episode lay inside another, which it interrupts.",
    "activity_inferred": "A missing activity was taken from the next trip's origin, or from the adjoining episode.",
    "activity_other": "A missing activity became O.",
    "mode_change_linked": "A leg to a change of mode took the purpose of the whole trip.",
    "carried_over": "The day begins away from home, where the day before ended.",
    "origin_overruled": "The day begins where the day before ended, although its own records say otherwise.",
    "assumed_home_start": "Nothing says where the day began, so home was assumed.",
    "common_start": "A person who reported nothing was taken to start on the same weekday as everyone else.",
    "assumed_no_trips": "The day is flagged complete, with no trip count and no trips, so it had none.",
    "short_gap": "A short gap in the episodes went to the next activity, or at the end of the day to the last.",
    "assumed_home_gap": "A long gap in the episodes was taken to be spent at home.",
    "absent_day_at_home": "The day has no records, and the dataset says that such days are spent at home.",
    "no_records": "The person is in persons and in no other table, so their whole week is unreported. Check that ids "
    "match across tables, and leave out of persons those who were not asked to keep a diary.",
    "no_persons_row": "The diarist is not in persons, and so has no attributes. Check that ids match across tables.",
    "no_person_weight": "Others have a weight and this person has none, so they count for nothing in estimates.",
    "no_day_weight": "Other days have a weight and this one has none, so it counts for nothing among observed days.",
}


class Ledger:
    """Frames given to it have `row`, a position in `days`, and may have start, end and activity."""

    def __init__(self, days: pl.DataFrame, grid: Grid) -> None:
        self._days, self._grid = days.select("person_id", "day", "date"), grid
        self._findings: dict[str, Finding] = {}
        self._reason = np.full(days.height, -1, np.int8)

    @property
    def reasons(self) -> pl.Series:
        """Why each day was rejected, if it was."""
        return pl.Series([None, *REJECTIONS]).gather(self._reason + 1)

    def findings(self, rules: dict[str, str]) -> list[Finding]:
        return [self._findings[code] for code in rules if code in self._findings]

    def repair(self, code: str, records: pl.DataFrame) -> None:
        self.count(code, records.height, self._examples(records))

    def reject(self, code: str, records: pl.DataFrame) -> None:
        """Rejects the records' days. A day is counted once, under its first reason."""
        fresh = self.usable(records)
        self._reason[fresh["row"].to_numpy()] = list(REJECTIONS).index(code)
        self.count(code, fresh["row"].n_unique(), self._examples(fresh))

    def usable(self, records: pl.DataFrame) -> pl.DataFrame:
        return records.filter(self._reason[records["row"].to_numpy()] < 0)

    def count(self, code: str, count: int, examples: pl.DataFrame) -> None:
        if count:
            blank = Finding(code=code, description=(REJECTIONS | REPAIRS)[code], count=0, examples=[])
            finding = self._findings.setdefault(code, blank)
            finding.count += count
            rows = examples.head(EXAMPLES - len(finding.examples)).with_columns(pl.col("date").cast(pl.String))
            finding.examples += [{k: v for k, v in row.items() if v is not None} for row in rows.to_dicts()]

    def _examples(self, records: pl.DataFrame) -> pl.DataFrame:
        shown = [column for column in ("row", "start", "end", "activity", "trip_count", "sent") if column in records]
        first = records.select(shown).bottom_k(EXAMPLES, by=shown).sort(shown)
        seconds = pl.col("^(start|end)$")
        hours, minutes = (
            part.cast(pl.String).str.zfill(2) for part in (seconds.abs() // 3600, seconds.abs() // 60 % 60)
        )
        clocks = seconds.sign().cast(pl.String).str.head(-1) + hours + ":" + minutes
        letters = pl.col("^activity$").replace_strict(dict(enumerate(self._grid.activities)), return_dtype=pl.String)
        return self._days[first["row"]].hstack(first.with_columns(clocks, letters).get_columns()[1:])
