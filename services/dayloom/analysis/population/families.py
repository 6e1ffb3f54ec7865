"""Which kinds of day each group has, and who has each kind of day."""

from dayloom.analysis.population.jackknife import Jackknife, ratio
from dayloom.analysis.population.measures import summing_to_one
from dayloom.analysis.population.population import Floats, Population
from dayloom.analysis.population.sample import Sample
from dayloom.analysis.population.schema import FAMILIES, Disclosure, Families, FamiliesGroup, FamiliesQuery, Interval
from dayloom.analysis.population.selection import Selection


def families(population: Population, query: FamiliesQuery, rules: Disclosure) -> Families:
    selection = Selection(population, query, query.filter, rules)
    confidence = query.confidence if query.intervals else None
    everyone = selection.sample(selection.whole) if population.grid else None
    whole = None if everyone is None else _Whole(everyone, query, rules)
    groups = []
    for group in selection.groups():
        if (sample := selection.sample(group)) is None:
            groups.append(FamiliesGroup(**group.name, withheld=True))
            continue
        counts, totals, columns = sample.counts(), sample.replicates()[:, 0], sample.columns
        jackknife = Jackknife.of(sample.replicate_weights(), effective_size=counts.effective_sample_size or 1)
        answer = FamiliesGroup(**group.name, withheld=False, **counts.model_dump())
        answer.day_type_shares = jackknife.shares(summing_to_one(totals[:, columns.day_types]), confidence)
        if population.grid:
            answer.family_shares = jackknife.shares(summing_to_one(totals[:, columns.families]), confidence)
        if whole:
            answer.shares_of_family = whole.shares_held(totals[:, columns.families], confidence)
        groups.append(answer)
    return Families(
        families=list(FAMILIES) if population.grid else [],
        source=query.source,
        weight=population.weight_kind(query.source),
        confidence=confidence,
        groups=groups,
    )


class _Whole:
    """Everyone whom the filters keep, by family."""

    def __init__(self, sample: Sample, query: FamiliesQuery, rules: Disclosure) -> None:
        self.totals = sample.replicates()[:, 0, sample.columns.families]
        size = sample.counts().effective_sample_size or 1
        self.jackknife = Jackknife.of(sample.replicate_weights(), effective_size=size)
        by_family = Selection(sample.population, query.model_copy(update={"by": ["family"]}), query.filter, rules)
        self.enough = [by_family.has_enough(by_family.within(by_family.whole, "family", name)) for name in FAMILIES]

    def shares_held(self, totals: Floats, confidence: float | None) -> list[Interval | None]:
        shares = self.jackknife.shares(ratio(totals, self.totals), confidence)
        return [share if enough else None for share, enough in zip(shares, self.enough, strict=True)]
