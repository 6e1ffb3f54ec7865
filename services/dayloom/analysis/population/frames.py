"""Answers as flat tables. A withheld group keeps one row, with no figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from dayloom.analysis.population.schema import (
    ComparedGroup,
    Comparison,
    Counts,
    Families,
    Interval,
    Named,
    SurveySummary,
    TimeUse,
    TimeUseFigures,
    TimeUseGroup,
)

Row = dict[str, Any]

_TEXT, _NUMBER = pl.String(), pl.Float64()
_COUNTS: dict[str, pl.DataType] = dict.fromkeys(Counts.model_fields, pl.Int64()) | {"effective_sample_size": _NUMBER}
_SPLIT = ("who_was_surveyed", "how_they_behave")


def to_frame(answer: TimeUse | Families | SurveySummary | Comparison) -> pl.DataFrame:
    """One row for each figure. A column `by_NAME` holds each value of `by`."""
    if isinstance(answer, TimeUse):
        return _time_use(answer)
    if isinstance(answer, Families):
        return _families(answer)
    return _summary(answer) if isinstance(answer, SurveySummary) else _comparison(answer)


def _time_use(answer: TimeUse) -> pl.DataFrame:
    letters = list(answer.activities)
    keys: list[tuple[str, str | None, str | None]] = [
        ("share", time, letter) for time in answer.times for letter in letters
    ]
    keys += [(measure, None, letter) for measure in ("minutes", "participation") for letter in letters]
    keys += [*(("changes", time, None) for time in answer.times), ("changes_per_day", None, None)]
    labels = pl.DataFrame(keys, dict.fromkeys(("measure", "time", "activity"), _TEXT), orient="row")

    def flat(figures: TimeUseFigures | None) -> pl.Series | pl.Expr:
        if figures is None or figures.shares is None:
            return pl.lit(None, _NUMBER)
        return pl.Series(np.concatenate([np.ravel(getattr(figures, name)) for name in TimeUseFigures.model_fields]))

    def rows(group: TimeUseGroup) -> pl.DataFrame:
        figures = (labels.clear(1) if group.withheld else labels).with_columns(
            value=flat(group),
            low=flat(group.low),
            high=flat(group.high),
            if_absent_at_home=flat(group.if_absent_at_home),
        )
        head = _frame([_name(group) | _counts(group) | {"weight": answer.weight}], group, _COUNTS | {"weight": _TEXT})
        return head.join(figures, how="cross", maintain_order="left_right")

    return pl.concat(map(rows, answer.groups))


def _families(answer: Families) -> pl.DataFrame:
    rows = []
    for group in answer.groups:
        head = _name(group) | _counts(group) | {"weight": answer.weight}
        day_types = group.day_type_shares or []
        for measure, names, shares in (
            ("family_share", answer.families, group.family_shares),
            ("share_of_family", answer.families, group.shares_of_family),
            ("day_type_share", map(str, range(len(day_types))), day_types),
        ):
            named = zip(names, shares or [], strict=False)
            rows += [head | {"measure": measure, "name": name} | _interval("value", share) for name, share in named]
        if group.withheld:
            rows.append(head)
    columns = dict.fromkeys(("weight", "measure", "name"), _TEXT) | dict.fromkeys(_interval("value", None), _NUMBER)
    return _frame(rows, answer.groups[0], _COUNTS | columns)


def _summary(answer: SurveySummary) -> pl.DataFrame:
    variables = [
        *((each.name, each.categories) for each in answer.attributes),
        ("days completed", answer.days_completed),
    ]
    rows = [{"variable": name} | category.model_dump() for name, categories in variables for category in categories]
    schema = {"variable": _TEXT, "category": _TEXT, "withheld": pl.Boolean(), "person_count": pl.Int64()}
    return pl.DataFrame(rows, schema | {"share": _NUMBER, "weighted_share": _NUMBER})


def _comparison(answer: Comparison) -> pl.DataFrame:
    def rows(group: ComparedGroup) -> Iterator[Row]:
        head = _name(group) | _counts(group.first, "first_") | _counts(group.second, "second_")
        if group.withheld:
            yield head
        for change in group.changes or []:
            parts = (_interval(part, getattr(change, part), f"{part}_") for part in _SPLIT)
            split = {name: value for part in parts for name, value in part.items()}
            yield head | dict(change) | _interval("change", change.change) | split
        for time, shares in zip(answer.times, group.share_changes or [], strict=False):
            for letter, share in zip(answer.activities or "", shares, strict=True):
                yield head | {"measure": "share", "name": letter, "time": time} | _interval("change", share)

    split = [f"{part}{end}" for part in _SPLIT for end in ("", "_low", "_high")]
    columns = {f"{side}_{name}": dtype for side in ("first", "second") for name, dtype in _COUNTS.items()}
    columns |= dict.fromkeys(("measure", "name", "time"), _TEXT)
    columns |= dict.fromkeys(("first", "second", "change", "low", "high", *split, "p_value", "q_value"), _NUMBER)
    groups = [answer.overall, *answer.groups]
    return _frame([row for group in groups for row in rows(group)], groups[-1], columns | {"finding": pl.Boolean()})


def _frame(rows: list[Row], like: Named, columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(_name(like), _TEXT) | {"withheld": pl.Boolean()} | columns)


def _name(group: Named) -> Row:
    values = {f"by_{name}": value for name, value in group.values.items()}
    return {"group": group.group, **values, "withheld": group.withheld}


def _counts(counts: Counts, prefix: str = "") -> Row:
    return {prefix + name: getattr(counts, name) for name in _COUNTS}


def _interval(name: str, interval: Interval | None, prefix: str = "") -> Row:
    figures = (interval.value, interval.low, interval.high) if interval else (None, None, None)
    return dict(zip((name, f"{prefix}low", f"{prefix}high"), figures, strict=True))
