"""Whether intervals and findings keep their promises.

    python -m benchmarks.coverage [--repeats 200] [--imputer quick|default] [--parts coverage shift halves]

The imputer is fitted afresh to every simulated survey. `quick` is the small one in quick_imputer.py, which makes
hundreds of repeats affordable; `default` is Dayloom's own, with its day types.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks import quick_imputer
from benchmarks.reference import reference
from dayloom.analysis.population.build import DRAWS, build_population
from dayloom.analysis.population.compare import compare
from dayloom.analysis.population.sample import Sample
from dayloom.analysis.population.schema import CompareOptions, Disclosure, TimeUseQuery
from dayloom.analysis.population.time_use import time_use
from dayloom.diaries.diary import DAYS_SCHEMA, Diary
from dayloom.diaries.simulate import simulate_diaries
from dayloom.diaries.simulate_people import HIGH_INCOME
from dayloom.grid import Grid

GRID, RULES = Grid(), Disclosure()
PERSONS = 900
TRUTH_PERSONS = 150_000
HOME_SHIFT = 0.3
MEASURES = ("shares", "minutes", "participation", "changes")
RARE = {"shares": 0.01, "minutes": 5, "participation": 0.01, "changes": 0.01}
"""True values below these are left out: an interval around nothing covers it almost always."""


def impute(diary, imputer):
    if imputer == "quick":
        return quick_imputer.complete(diary.days, diary.persons, ["employment"])
    from dayloom.diaries.model import fit_diary_model
    from dayloom.diaries.model_schema import DiaryFitOptions

    return fit_diary_model(diary, DiaryFitOptions()).complete(diary.days, diary.persons, draws=DRAWS)


def populate(diary, imputer):
    return build_population([impute(diary, imputer)], diary.persons, GRID)


def true_figures():
    """Computed directly from a very large simulated population, for everyone and by income."""
    survey = simulate_diaries(TRUTH_PERSONS, seed=10**6, drop_out="none")
    days = survey.truth.join(survey.persons, on="person_id")
    truth = {}
    for name, group in [("all", days), *((key[0], each) for key, each in days.group_by("income"))]:
        codes, weights = GRID.encode(group["chain"]), (group["weight"] / group["weight"].sum()).to_numpy()
        shares = np.array([np.bincount(slot, weights, len(GRID.activities)) for slot in codes.T])
        truth[name] = {
            "shares": shares,
            "minutes": shares.sum(axis=0) * GRID.slot_minutes,
            "participation": np.array([weights @ (codes == at).any(axis=1) for at in range(len(GRID.activities))]),
            "changes": np.array([0, *(weights @ (codes[:, at] != codes[:, at - 1]) for at in range(1, GRID.slots))]),
        }
    return truth


def with_short_diaries(diary, seed):
    """Keeps about as many days as New York's respondents did: a third of them one day, an eighth all seven."""
    lengths = np.random.default_rng(seed).choice(
        range(1, 8), diary.persons.height, p=[0.36, 0.14, 0.12, 0.09, 0.08, 0.08, 0.13]
    )
    kept = pl.col("day") <= pl.Series(lengths.repeat(7))
    return replace(
        diary,
        days=diary.days.with_columns(
            chain=pl.when(kept).then("chain"), status=pl.when(kept).then("status").otherwise(pl.lit("missing"))
        ),
    )


def coverage(repeats, imputer):
    truth, hits = true_figures(), defaultdict(lambda: defaultdict(list))

    def score(case, population, source="all"):
        for by in ([], ["income"]):
            covered = defaultdict(list)
            for group in time_use(population, TimeUseQuery(by=by, source=source, intervals=True), RULES).groups:
                for measure, true in truth[group.group].items():
                    inside = (getattr(group.low, measure) <= true) & (true <= getattr(group.high, measure))
                    covered[measure] += inside[true >= RARE[measure]].tolist()
            for measure in MEASURES:
                hits[case, "by income" if by else "everyone"][measure].append(np.mean(covered[measure]))

    for seed in range(repeats):
        complete = simulate_diaries(PERSONS, seed=seed, drop_out="none").diary
        score("no day missing", populate(complete, "quick"))
        for lost, diary in (
            ("20%", simulate_diaries(PERSONS, seed=seed).diary),
            ("55%", with_short_diaries(complete, seed)),
        ):
            population = populate(diary, imputer)
            score(f"{lost} missing, observed days", population, "observed")
            score(f"{lost} missing, with imputed days", population)
            score(f"{lost} missing, imputed days alone", population, "imputed")
            with patch.object(Sample, "_imputation_error", return_value=0):
                score(f"{lost} missing, imputed taken as observed", population)

    print(f"Coverage of 95% intervals, in percent: {repeats} synthetic surveys of {PERSONS} persons, {imputer} imputer")
    print(f"{'':54}" + "".join(f"{measure:>16}" for measure in MEASURES))
    for (case, level), rates in hits.items():
        cells = [
            f"{100 * np.mean(rates[each]):.1f} ± {100 * np.std(rates[each]) / repeats**0.5:.1f}" for each in MEASURES
        ]
        print(f"{case:42}{level:12}" + "".join(f"{cell:>16}" for cell in cells))


def changed_groups(comparison):
    return {group.group for group in comparison.groups if any(change.finding for change in group.changes or [])}


def shift(repeats, imputer):
    found = elsewhere = 0
    covered = defaultdict(list)
    for seed in range(repeats):
        waves = [simulate_diaries(PERSONS, seed=2 * seed + at, home_shift=HOME_SHIFT * at).diary for at in (0, 1)]
        persons = pl.concat(each.persons.with_columns(wave=pl.lit(str(at))) for at, each in enumerate(waves))
        population = populate(
            Diary(pl.concat(each.days for each in waves).sort("person_id", "day"), persons.sort("person_id")), imputer
        )
        options = CompareOptions(by=["income"], first_filter=["wave:0"], second_filter=["wave:1"])
        comparison = compare(population, population, options, RULES)
        high = next(group for group in comparison.groups if group.group == HIGH_INCOME)
        found += any(each.finding and each.change.value > 0 for each in high.changes if each.name == "home")
        elsewhere += bool(changed_groups(comparison) - {HIGH_INCOME})
        for change in (each for group in comparison.groups if group is not high for each in group.changes):
            for part in ("change", "who_was_surveyed", "how_they_behave") if change.p_value is not None else ():
                covered[part].append(getattr(change, part).low <= 0 <= getattr(change, part).high)
    print(f"{HOME_SHIFT:.0%} of high earners' days moved home: {repeats} pairs of synthetic waves, {imputer} imputer")
    print(f"  found among high earners in {found}; a finding in any other income group in {elsewhere}")
    print(
        "  other groups' intervals that cover 0: "
        + ", ".join(f"{part} {np.mean(each):.1%}" for part, each in covered.items())
    )


def real_diary():
    folder = reference("data/psrc-2017")
    persons = pl.read_csv(folder / "persons.csv", infer_schema=False).cast({"weight": pl.Float64}).sort("person_id")
    days = persons.select("person_id").join(pl.DataFrame({"day": range(1, 8)}), how="cross")
    days = days.join(pl.read_csv(folder / "chains.csv"), on=["person_id", "day"], how="left").with_columns(
        weekday=pl.col("day") % 7 + 1,
        status=pl.when(pl.col("chain").is_null()).then(pl.lit("missing")).otherwise(pl.lit("observed")),
        **dict.fromkeys(("date", "reason", "weight")),
    )
    return Diary(days.select(*DAYS_SCHEMA).cast(DAYS_SCHEMA).sort("person_id", "day"), persons)


def halves(repeats, imputer):
    """No split is known to the imputer, so one fit serves them all."""
    diary, rng = real_diary(), np.random.default_rng(0)
    completed, households = impute(diary, imputer), diary.persons["household_id"].unique().sort()
    cases = [(weighted, by) for weighted in (True, False) for by in (None, "income")]
    false, small = dict.fromkeys(cases, 0), defaultdict(list)
    for _ in range(repeats):
        half = pl.col("household_id").replace_strict(households, (rng.permutation(len(households)) % 2).astype(str))
        for weighted, by in cases:
            persons = diary.persons.with_columns(half=half).drop([] if weighted else ["weight"])
            population = build_population([completed], persons, GRID)
            options = CompareOptions(
                by=[by] if by else [], first_filter=["half:0"], second_filter=["half:1"], adjust_for=[]
            )
            comparison = compare(population, population, options, RULES)
            false[weighted, by] += comparison.finding_count > 0
            changes = [change for group in (comparison.overall, *comparison.groups) for change in group.changes or []]
            small[weighted, by] += [change.p_value < 0.05 for change in changes if change.p_value is not None]
    print(f"Random halves of the Puget Sound 2017 households: {repeats} splits, {imputer} imputer, stated rate 5%")
    for weighted, by in cases:
        case = f"{'weighted' if weighted else 'unweighted'}, {f'by {by}' if by else 'overall'}"
        any_finding, below = false[weighted, by] / repeats, np.mean(small[weighted, by])
        print(f"  {case:24}splits with any finding {any_finding:6.1%}   tests with p < 0.05 {below:6.1%}")


def main():
    parts = {part.__name__: part for part in (coverage, shift, halves)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--imputer", choices=["quick", "default"], default="quick")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.repeats, arguments.imputer)


if __name__ == "__main__":
    main()
