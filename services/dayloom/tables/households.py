"""Households' attributes, given to their members."""

import polars as pl

from dayloom.quality import EXAMPLES
from dayloom.tables.log import Log
from dayloom.tables.sheet import FILE, ROW


def members(
    households: pl.DataFrame, persons: list[pl.DataFrame], stored: pl.DataFrame | None, log: Log
) -> pl.DataFrame:
    """A piece of the persons table with the attributes of each person's household.

    A column that persons have too is kept as `household_NAME`.
    """
    links = [piece.select("person_id", "household_id") for piece in persons if "household_id" in piece.columns]
    if stored is not None and "household_id" in stored.columns:
        links.append(stored.select("person_id", "household_id").join(households, on="household_id", how="semi"))
    nobody = pl.DataFrame(schema={"person_id": pl.String, "household_id": pl.String})
    linked = pl.concat([*links, nobody]).unique("person_id", keep="first", maintain_order=True)

    own = {name for piece in persons for name in piece.columns} - {"household_id"}
    renamed = households.rename({name: f"household_{name}" for name in households.columns if name in own})
    joined = linked.join(renamed, on="household_id", maintain_order="left")
    note_unjoined([piece.join(joined, on="person_id", how="anti") for piece in persons], log)
    empty = households.join(linked, on="household_id", how="anti").select("household_id")
    log.note("household_without_persons", empty.height, *empty.head(EXAMPLES).to_dicts())
    return joined.with_columns(pl.lit(0, pl.UInt32).alias(FILE), pl.lit(0, pl.UInt32).alias(ROW))


def note_unjoined(persons: list[pl.DataFrame], log: Log) -> None:
    if persons:
        ids = pl.concat(piece.select("person_id") for piece in persons).unique(maintain_order=True)
        log.note("household_not_sent", ids.height, *ids.head(EXAMPLES).to_dicts())
