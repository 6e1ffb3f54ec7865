"""Day types beside the paper's recipe: explained variance, stability and time.

python -m benchmarks.day_types [--data psrc atus synthetic] [--no-baseline] [--cpu-time]
"""

import argparse
import time
from itertools import combinations

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from sklearn.metrics import adjusted_rand_score

from benchmarks.reference import paper_recipe, reference
from dayloom.diaries.day_type_schema import DayTypeOptions
from dayloom.diaries.day_types import fit_day_types
from dayloom.diaries.embedding import warm_up
from dayloom.diaries.neighbours import NeighbourSearch
from dayloom.diaries.simulate import simulate_diaries
from dayloom.grid import Grid

GRID = Grid()
ATUS_PLACES = {"H": [1], "W": [2], "S": [8], "L": [4], "M": [6, 7], "R": [3, 5, 9, 31], "E": [10, 30, 32], "O": [11]}


def psrc():
    persons = pl.read_csv(reference("data/psrc-2017/persons.csv"))
    days = pl.read_csv(reference("data/psrc-2017/chains.csv")).join(persons, on="person_id", maintain_order="left")
    return days["chain"], days["household_id"]


def atus():
    """The place at the middle of each slot. Travel takes its destination, and an unasked place the one before."""
    codes = {place: GRID.activities.index(letter) for letter, places in ATUS_PLACES.items() for place in places}
    place = pl.col("TEWHERE").replace_strict(codes, default=None)
    place = pl.when(pl.col("TEWHERE") == -1).then(place.forward_fill().fill_null(0)).otherwise(place)
    episodes = pl.read_csv(reference("data/atus-2017/episodes.csv.gz"))
    places = episodes.select(place.backward_fill().fill_null(0).over("TUCASEID")).to_series()
    from_four = np.repeat(places.to_numpy().astype(np.uint8), episodes["TUACTDUR24"].to_numpy()).reshape(-1, 1440)
    return GRID.decode(from_four[:, 75:1215:30]), episodes["TUCASEID"].unique(maintain_order=True)


def synthetic():
    diary = simulate_diaries(900, seed=11).diary
    days = diary.observed.join(diary.persons, on="person_id", maintain_order="left")
    return days["chain"], days["household_id"]


def dayloom(**options):
    def fit(chains):
        model = fit_day_types(chains, GRID, DayTypeOptions(**options))
        return lambda days: model.place(days).memberships

    return fit


def baseline(recipe):
    def fit(chains):
        model = recipe.DayTypes(chains)
        known = dict(zip(model.chains, model.memberships, strict=True))

        def memberships(days):
            new = [chain for chain in days if chain not in known]
            answers = known | dict(zip(new, model.predict(new) if new else [], strict=True))
            return np.array([answers[chain] for chain in days])

        return memberships

    return fit


def measure(fit, chains, households, recipe, samples, clock):
    truth = GRID.one_hot(GRID.encode(chains))
    flat = truth.reshape(len(truth), -1)
    start = clock()
    place = fit(chains)
    seconds = clock() - start
    whole = place(chains)

    shifted = (chains.str.slice(1) + chains.str.head(1)).unique(maintain_order=True)
    unseen = shifted.filter(~shifted.is_in(chains.implode())).head(2000)
    start = clock()
    place(unseen)
    rate = len(unseen) / (clock() - start)

    labels, held_out = [], []
    for seed in range(samples):
        kept = households.is_in(households.unique().sort().sample(fraction=0.8, seed=seed).implode()).to_numpy()
        memberships = fit(chains.filter(kept))(chains)
        labels.append(memberships.argmax(axis=1))
        means = (memberships[kept] / memberships[kept].sum(axis=0)).T @ flat[kept]
        held_out.append(1 - np.square(flat[~kept] - memberships[~kept] @ means).mean() / flat[~kept].var(axis=0).mean())
    agreement = [adjusted_rand_score(*pair) for pair in combinations(labels, 2)]
    largest = np.bincount(whole.argmax(axis=1)).max() / len(whole)
    return (
        f"{recipe.explained_variance(whole, truth):9.3f}{np.mean(held_out):10.3f}{np.mean(agreement):7.2f}"
        f"{min(agreement):8.2f}{whole.max(axis=1).mean():7.2f}{largest:9.2f}"
        f"{seconds:8.2f}{rate:10.0f}"
    )


def neighbours(clock):
    chains = simulate_diaries(5000, seed=11).truth["chain"].unique().sort().sample(20_000, seed=0).sort()
    start = clock()
    codes = GRID.encode(chains)
    found = NeighbourSearch(codes, GRID).nearest(codes, 50)
    pruned = clock() - start

    texts, start = chains.to_list(), clock()
    distances = cdist(texts, texts, scorer=Levenshtein.distance, dtype=np.uint8, workers=-1)
    nearest = np.vstack([np.argpartition(block, 50, axis=1)[:, :50].copy() for block in np.split(distances, 20)])
    full = clock() - start
    same = np.array_equal(np.sort(np.take_along_axis(distances, nearest, axis=1)), found.distances)
    print(f"\n50 neighbours among 20,000 synthetic chains: {pruned:.2f} s; cdist and a partial sort {full:.2f} s")
    print(f"{full / pruned:.1f} times as fast, with {'the same' if same else 'DIFFERENT'} distances")


def main():
    surveys = {"psrc": psrc, "atus": atus, "synthetic": synthetic}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="*", choices=surveys, default=["psrc"])
    parser.add_argument("--samples", type=int, default=5, help="fits on 80%% of the households")
    parser.add_argument("--no-baseline", action="store_true", help="skip the slow comparisons")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    clock, recipe = time.process_time if arguments.cpu_time else time.perf_counter, paper_recipe()

    methods = {
        "default": dayloom(),
        "by neighbours": dayloom(placement="neighbours"),
        "refine=false": dayloom(refine=False),
    }
    warm_up()
    if not arguments.no_baseline:
        methods["baseline"] = baseline(recipe)
        chains, _ = synthetic()
        recipe.DayTypes(chains[:4200]).predict(chains[-10:])

    print("20 types. Held out: by the fitted profiles. ARI: mean and lowest between samples. Top: mean top membership.")
    print(f"{'':30}explained  held out    ARI  lowest    top  largest   fit s  placed/s")
    for survey in arguments.data:
        chains, households = surveys[survey]()
        for name, fit in methods.items():
            print(
                f"{survey:11}{name:19}{measure(fit, chains, households, recipe, arguments.samples, clock)}", flush=True
            )
    if not arguments.no_baseline:
        neighbours(clock)


if __name__ == "__main__":
    main()
