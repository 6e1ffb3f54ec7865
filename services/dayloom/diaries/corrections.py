"""What a batch sent with mode=replace displaces.

Timestamped rows are often picked by calendar date, so one that lies in the night between two days stands for that
night alone, and not for the whole of either day. The tables here come from `matching.with_day_keys`.
"""

import polars as pl

from dayloom.diaries.matching import PERSON_DAY
from dayloom.diaries.repairs import MINUTE, OVERLAP_TOLERANCE
from dayloom.diaries.survey_days import HALF_DAY, STAMPED, start_minute
from dayloom.grid import MINUTES_PER_DAY
from dayloom.native import Tables

RECORDS = ("trips", "episodes")

_START, _END, _TURN = pl.col("start"), pl.col("end"), pl.col("turn")
_SMALL_HOURS = (_START % MINUTES_PER_DAY < _TURN).fill_null(False)


def displaced(old: Tables, new: Tables, turn_minute: int) -> dict[str, pl.Series]:
    """For the stored trips, episodes and chains, which of their rows give way."""
    sent = {name: _sent_spans(new[name], old.get(name), turn_minute) for name in RECORDS if name in new}
    named = {name: spans.filter(~pl.col("overnight")) for name, spans in sent.items()}
    no_trips = [new["days"].filter(trip_count=0)] if "days" in new else []
    gone = {}
    if "trips" in old:
        gone["trips"] = _on_days(old["trips"], [*named.values(), *no_trips])
        if "trips" in sent:
            nights = sent["trips"].filter(_SMALL_HOURS)
            gone["trips"] |= _in_nights(_spans(old["trips"], turn_minute), nights)
    if "episodes" in old:
        spans = _spans(old["episodes"], turn_minute)
        outright = [days.filter(~pl.col("stamped")) if name == "episodes" else days for name, days in named.items()]
        gone["episodes"] = _on_days(spans, [*outright, *no_trips])
        if "episodes" in sent:
            shared = spans.select(pl.col("exact") & _SMALL_HOURS).to_series()
            gone["episodes"] |= _on_days(spans, [named["episodes"]]) & ~shared
            gone["episodes"] |= _overlapped(spans, gone["episodes"], sent["episodes"])
    if "chains" in old:
        chain, days = pl.col("chain"), list(named.values())
        if "episodes" in sent:
            within_day = pl.min_horizontal(_END, _TURN + MINUTES_PER_DAY) - pl.max_horizontal(_START, _TURN)
            days.append(sent["episodes"].filter(within_day >= HALF_DAY))
        gone["chains"] = _on_days(old["chains"], days)
        if no_trips:
            # A chain of one activity agrees that there were no trips, and also says where the day was spent.
            moves = old["chains"].select(chain.str.strip_chars(chain.str.head(1)) != "").to_series()
            gone["chains"] |= _on_days(old["chains"], no_trips) & moves.fill_null(False)
    return gone


def _spans(records: pl.DataFrame, turn_minute: int) -> pl.DataFrame:
    """The records' times in minutes after the midnight that begins their survey day."""
    shift = (pl.col("date") - pl.col("survey_date")).dt.total_days().fill_null(0) * MINUTES_PER_DAY
    spans = records.select(
        *PERSON_DAY,
        exact=pl.col("exact").fill_null(False),
        stamped=STAMPED & pl.col("day").is_null(),
        turn=pl.col("turn_minute").fill_null(turn_minute),
        start=start_minute(records) + shift,
        end=(pl.col("end") if "end" in records else start_minute(records)) + shift,
    )
    wrapped = ~pl.col("exact") & (_END < _START)
    return spans.with_columns(end=pl.max_horizontal(_START, _END + wrapped * MINUTES_PER_DAY))


def _sent_spans(records: pl.DataFrame, stored: pl.DataFrame | None, turn_minute: int) -> pl.DataFrame:
    """Marks as `overnight` the records that do not stand for their whole day."""
    spans = _spans(records, turn_minute)
    by_clock = pl.col("stamped") & (_SMALL_HOURS | (_END > _TURN + MINUTES_PER_DAY))
    spans = spans.with_columns(overnight=by_clock.fill_null(False))
    late = pl.col("exact") & (_START >= MINUTES_PER_DAY)
    if stored is not None and spans.select((late & ~pl.col("overnight")).any()).item():
        # One that states its day does stand for it, unless it only came along with the next date's rows.
        known = _found(spans, _spans(stored, turn_minute).filter(late), [*PERSON_DAY, "start"])
        spans = spans.with_columns(pl.col("overnight") | (late & known))
    return spans


def _found(rows: pl.DataFrame, others: pl.DataFrame, on: list[str]) -> pl.Series:
    keys = others.select(on).unique().with_columns(found=True)
    return rows.select(on).join(keys, on=on, how="left", maintain_order="left")["found"].is_not_null()


def _on_days(rows: pl.DataFrame, days: list[pl.DataFrame]) -> pl.Series:
    return _found(rows, pl.concat(part.select(PERSON_DAY) for part in (rows.clear(), *days)), PERSON_DAY)


def _in_nights(stored: pl.DataFrame, nights: pl.DataFrame) -> pl.Series:
    """The stored trips in the same small hours as a sent one."""
    after_day = (_START >= MINUTES_PER_DAY) | ~pl.col("exact")
    night = pl.when(_SMALL_HOURS).then(pl.col("day_key") + after_day)
    return _found(stored.with_columns(night=night), nights.with_columns(night=night), ["person_id", "night"])


def _overlapped(stored: pl.DataFrame, gone: pl.Series, sent: pl.DataFrame) -> pl.Series:
    """The stored episodes that a sent one of their day overlaps, and those of the small hours that any one covers."""
    left = stored.with_row_index("row").filter(~gone)
    looks = [
        left.with_columns(step=0),
        *(left.filter("exact", _SMALL_HOURS).with_columns(step=step) for step in (-1, 1)),
    ]
    step, since, until = pl.col("step"), pl.col("since"), pl.col("until")
    seen = pl.concat(looks).select(
        "row", "person_id", "step", pl.col("day_key") + step, pl.col("start", "end") - step * MINUTES_PER_DAY
    )
    covers = (since <= _START) & (until >= _END) & (until > _START)
    overlap = pl.min_horizontal(_END, until) - pl.max_horizontal(_START, since)
    clashes = covers | (since == _START) | ((step == 0) & (overlap * MINUTE > OVERLAP_TOLERANCE))
    spans = sent.select(*PERSON_DAY, since=_START, until=_END).drop_nulls()
    pairs = seen.lazy().drop_nulls().join(spans.lazy(), on=PERSON_DAY).filter(clashes)
    return pl.repeat(False, stored.height, eager=True).scatter(
        pairs.select("row").collect(engine="streaming")["row"], True
    )
