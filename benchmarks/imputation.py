"""Imputation on held-out households, beside the paper's recipe and plain guesses.

python -m benchmarks.imputation [--parts psrc synthetic bias] [--seed N] [--no-baseline] [--acteval PYTHON]

acteval needs many libraries that Dayloom does not, so install it in an environment of its own and name its Python.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.reference import paper_recipe, reference
from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DiarySettings
from dayloom.diaries.evaluation.evaluate import score_folds
from dayloom.diaries.evaluation.folds import fit_folds
from dayloom.diaries.evaluation.schema import EvaluateOptions
from dayloom.diaries.evaluation.tasks import from_days
from dayloom.diaries.imputers.export import episodes
from dayloom.diaries.model import fit_diary_model
from dayloom.diaries.model_schema import DiaryFitOptions
from dayloom.diaries.simulate import simulate_diaries
from dayloom.grid import Grid
from dayloom.native import conform
from dayloom.progress import silent

GRID = Grid()
METHODS = ["weekday_mean", "own_mean", "yesterday", "lagrangian", "contextual"]
FIGURES = {
    "skill, each day from all the others": ("all_other_days", lambda score: score.skill.value),
    "skill, from the first day alone": ("first_day", lambda score: score.skill.value),
    "Brier, day 7 from days 1-6": ("day_7", lambda score: score.brier.value),
    "time-use error there, mean points": ("day_7", lambda score: score.time_use_error),
    "time-use error there, worst cell": ("day_7", lambda score: score.worst_time_use_error),
    "time-use error within employment groups": (
        "all_other_days",
        lambda score: score.time_use_error_within["employment"],
    ),
    "membership RMSE, from all the others": ("all_other_days", lambda score: score.membership_rmse.value),
    "calibration error, from all the others": ("all_other_days", lambda score: score.calibration_error),
}
ACTEVAL = """
import sys, acteval, pandas
real, *others = sys.argv[1:]
print(acteval.compare(pandas.read_csv(real), {name: pandas.read_csv(name) for name in others}).summary().round(3))
"""


def row(label, *cells):
    print(f"{label:44}" + "".join(f"{cell:>14.3f}" if isinstance(cell, float) else f"{cell:>14}" for cell in cells))


def by_method(scores):
    return {score.method: score for score in scores}


def psrc(arguments):
    files = {name: reference(f"data/psrc-2017/{name}.csv") for name in ("chains", "persons")}
    tables = {name: conform(name, pl.read_csv(path, infer_schema=False)) for name, path in files.items()}
    diary, options = build_diary(tables, DiarySettings()), EvaluateOptions(seed=arguments.seed)
    folds = list(fit_folds(diary, options, silent))
    evaluation = score_folds(folds, diary, options)
    tasks = {task.name: task for task in evaluation.tasks}
    baseline = {} if arguments.no_baseline else recipe_on_day_7(diary, folds)

    row(f"Puget Sound 2017, five folds, seed {options.seed}", "paper_recipe", *METHODS)
    for label, (task, figure) in FIGURES.items():
        scores = by_method(tasks[task].scores)
        row(label, baseline.get(label, ""), *(figure(scores[method]) for method in METHODS))
    print("\nskill by days reported; the last column is the contextual imputer's 95% interval")
    for task in evaluation.tasks:
        skills = {score.method: score.skill for score in task.scores}
        interval = "{0.low:.3f}-{0.high:.3f}".format(skills["contextual"])
        label = task.name if task.days_reported is None else task.days_reported
        row(f"  {label}", "", *(skills[method].value for method in METHODS), interval)

    scores = evaluation.paper_tables[-1].scores
    row("\nday 7's type from days 1-6 ", *(score.method.replace("neural_network", "neural_net") for score in scores))
    row("membership RMSE", *(score.rmse.value for score in scores))
    row("accuracy", *(score.accuracy.value for score in scores))

    row("\ndraws: changes a day; participation, points ", "real changes", "drawn", "worst gap")
    for name in ("all_other_days", "first_day"):
        row(name, *realism(tasks[name].draws))
    if arguments.acteval:
        acteval(arguments.acteval, folds)


def realism(draws):
    gaps = np.subtract(draws.drawn_participation, draws.real_participation)
    return draws.real_changes, draws.drawn_changes, 100 * np.abs(gaps).max()


def recipe_on_day_7(diary, folds):
    """On the same folds, but as its author runs it: with day types fitted on everyone."""
    recipe, chains = paper_recipe(), diary.observed["chain"].to_list()
    types, truth = recipe.DayTypes(chains), recipe.one_hot(chains)
    attributes = folds[0].persons.select(recipe.ATTRIBUTES).to_dummies().to_numpy()[folds[0].panel.person]

    def inputs(targets, context):
        return np.hstack([types.memberships[context].reshape(len(targets), -1), attributes[targets]])

    profiles, real = [], []
    for fold in folds:
        known, asked = (from_days(fold.panel, rows, (1, 2, 3, 4, 5, 6), 7) for rows in (fold.training, fold.held_out))
        raw = recipe.lagrangian(inputs(*known), types.memberships[known[0]], inputs(*asked))
        profiles.extend(np.tensordot(recipe.valid(raw), types.medoids, 1))
        real.extend(truth[asked[0]])
    gaps = 100 * np.abs(np.mean(profiles, axis=0) - np.mean(real, axis=0))
    return {
        "Brier, day 7 from days 1-6": recipe.slot_brier(np.array(profiles), np.array(real)),
        "time-use error there, mean points": gaps.mean(),
        "time-use error there, worst cell": gaps.max(),
    }


def acteval(python, folds):
    """Held-out days against a draw for each, the likeliest chain, and as many real days from other households."""
    sets, rng = {"real": [], "draws": [], "likeliest": [], "other_real_days": []}, np.random.default_rng(0)
    for fold in folds:
        panel, rows = fold.panel, fold.held_out
        profiles, _ = fold.model.contextual.predict(panel, rows, panel.context(rows))
        sets["real"].extend(panel.codes[rows])
        sets["draws"].extend(fold.model.sampler.draw(profiles, 1, 0, (("", int(one)) for one in rows))[:, 0])
        sets["likeliest"].extend(profiles.argmax(axis=2))
        sets["other_real_days"].extend(panel.codes[rng.choice(fold.training, len(rows))])
    print("\nacteval's distances from the held-out days; lower is closer", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, codes in sets.items():
            days = pl.DataFrame({"person_id": "", "draw": 1, "chain": GRID.decode(np.array(codes))})
            episodes(days.with_row_index("day"), GRID).write_csv(Path(folder, name))
        subprocess.run([Path(python).absolute(), "-c", ACTEVAL, *sets], cwd=folder, check=True)


def synthetic(arguments):
    """Fits on one simulated survey, and fills the unreported days of 1,500 other people."""
    row("\nsynthetic surveys: skill on unreported days ", "lagrangian", "contextual", "real changes", "drawn")
    for label, persons, days, attributes in [
        ("900 persons, 7 days", 900, 7, True),
        ("100 persons, 7 days", 100, 7, True),
        ("400 persons, 14 days, no attributes", 400, 14, False),
        ("200 persons, 30 days, no attributes", 200, 30, False),
        ("3,000 persons, 1 day", 3000, 1, True),
    ]:
        diary = simulate_diaries(persons, days=days, seed=arguments.seed).diary
        model = fit_diary_model(diary, DiaryFitOptions(attributes=None if attributes else []))
        others = simulate_diaries(1500, days=days, seed=arguments.seed + 1)
        hidden = others.truth.filter(others.diary.days["chain"].is_null())
        real, known = GRID.encode(hidden["chain"]), diary.observed
        means = [GRID.one_hot(GRID.encode(known.filter(weekday=day)["chain"])).mean(axis=0) for day in range(1, 8)]
        fills = [model.complete(others.diary.days, others.persons, imputer=name, draws=1) for name in METHODS[-2:]]
        guesses = [np.array(means)[hidden["weekday"].to_numpy() - 1], *(fill.profiles for fill in fills)]
        plain, *errors = (float(np.square(profiles - GRID.one_hot(real)).sum()) for profiles in guesses)
        changes = [(np.diff(codes) != 0).sum() / len(real) for codes in (real, fills[1].draws)]
        row(label, *(1 - error / plain for error in errors), *changes)


def bias(arguments):
    """The upper bound counts every absent day as spent at home."""
    row("\nsynthetic: time at home, points above truth ", "reported days", "completed", "upper bound")
    for label, how in {
        "days missing at random": {},
        "half of the days at home go missing too": {"drop_out": "home"},
        "no day without trips is recorded": {"record_no_trip_days": False},
    }.items():
        survey = simulate_diaries(3000, seed=arguments.seed, **how)
        diary, home = survey.diary, pl.col("chain").str.count_matches(GRID.home) / GRID.slots
        profiles = fit_diary_model(diary, DiaryFitOptions()).complete(diary.days, diary.persons).profiles
        reported, truth = diary.observed.select(home).to_series(), survey.truth.select(home).to_series().mean()
        imputed = profiles[:, :, GRID.activities.index(GRID.home)].mean(axis=1)
        totals = [(reported.sum() + float(filled)) / len(diary.days) for filled in (imputed.sum(), len(imputed))]
        row(label, *(100 * (share - truth) for share in (reported.mean(), *totals)))


def main():
    parts = {"psrc": psrc, "synthetic": synthetic, "bias": bias}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["psrc"])
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--acteval", metavar="PYTHON")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
