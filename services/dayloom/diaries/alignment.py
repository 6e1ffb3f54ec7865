"""Which numbered day a person's first date is, where no row gives both a number and a date."""

import polars as pl

WEEK = 7
_MOST_LEADS = 31
_EXACT, _POSSIBLE, _CONTRADICTED = range(3)


def leads(dated: pl.DataFrame, numbered: pl.DataFrame) -> pl.DataFrame:
    """`person`, `lead` (the days before their first date) and `guessed`, for those in both frames.

    `dated` has person, `date` (in days) and `trips`. `numbered` has person, day, weekday, `trips`, `claimed` (the day
    table's trip count) and `taken` (the day has records or is flagged incomplete). Every lead that keeps the dates
    among the numbered days and fits the weekdays is tried. Of several that fit equally the least is guessed, unless it
    puts a date on a taken day, where a wrong guess would lose or mix records: the lead is then null.
    """
    date, day, lead, trips, claimed = map(pl.col, ("date", "day", "lead", "trips", "claimed"))
    dated = dated.group_by("person", "date").agg(trips.sum()).with_columns(first=date.min().over("person"))
    numbered = numbered.group_by("person", "day").agg(
        pl.col("weekday").min(), claimed.max(), trips.sum(), pl.col("taken").any()
    )
    spans = dated.group_by("person").agg(pl.col("first").first(), span=date.max() - date.min() + 1)
    persons = (
        numbered.join(spans, on="person")
        .group_by("person")
        .agg(
            room=(day.max() - pl.col("span").first()).clip(0, _MOST_LEADS),
            by_weekday=((pl.col("first").cast(pl.Date).dt.weekday() - pl.col("weekday") + day - 1) % WEEK).min(),
            claims=(claimed > trips).sum(),
        )
    )
    weekdays, least = pl.col("by_weekday").is_not_null(), pl.col("by_weekday").fill_null(0)
    tried = persons.with_columns(
        lead=pl.int_ranges(least, pl.max_horizontal(least, "room") + 1, pl.when(weekdays).then(WEEK).otherwise(1))
    )
    landed = tried.explode("lead", empty_as_null=False).join(dated, on="person")
    landed = landed.with_columns(day=(date - pl.col("first") + 1 + lead).cast(pl.Int32))
    landed = landed.join(numbered.select("person", "day", "claimed", "taken"), on=["person", "day"], how="left")
    fits = landed.group_by("person", "lead").agg(
        fit=pl.when(((claimed == 0) & (trips > 0)).any())
        .then(_CONTRADICTED)
        .when(((claimed == trips) & (trips > 0)).sum() == pl.col("claims").first())
        .then(_EXACT)
        .otherwise(_POSSIBLE),
        pinned=(weekdays | pl.col("taken").is_not_null()).all(),
        clashes=pl.col("taken").any(),
    )
    fit = pl.col("fit")
    # Where the dates can lie nowhere else, a wrong count is the fault of its own day.
    credible = (fit < _CONTRADICTED) | (pl.col("pinned") & (pl.len().over("person") == 1))
    best = fits.filter(fit == fit.min().over("person"), credible).with_columns(guessed=pl.col("person").is_duplicated())
    best = best.filter(lead == lead.min().over("person"), ~(pl.col("guessed") & pl.col("clashes")))
    return persons.select("person").join(best.select("person", "lead", "guessed"), on="person", how="left")
