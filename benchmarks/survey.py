"""The Puget Sound survey through HTTP, beside the paper's recipe and Sequenzo."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import heading, median_seconds, row, seconds, timed
from benchmarks.reference import paper_recipe, reference
from tests.service.processes import wait_until


def last_json(*command, start="{"):
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return json.loads(printed[printed.rindex(start) :])


def baseline_figures():
    tables = (reference(f"data/psrc-2017/{name}.csv") for name in ("chains", "persons"))
    return last_json(sys.executable, reference("baseline/paper_recipe.py"), *tables)


def run(server, client, baseline):
    heading("Puget Sound: 890 persons, 26,981 trips")
    client.create_dataset("psrc")
    took, _ = timed(lambda: client.upload("psrc", reference("data/psrc-2017/daysim"), layout="daysim", first_weekday=2))
    row("upload trips, to chains", seconds(took))
    # The same chains as the baseline's, so that explained variance compares.
    client.create_dataset("chains")
    client.upload("chains", reference("data/psrc-2017"))
    model = _fit(client, baseline)
    took, imputation = timed(lambda: client.run("impute", dataset="chains", model=model.id))
    row("impute job", seconds(took))
    chains = pl.read_csv(reference("data/psrc-2017/chains.csv"))
    _predict(client, model, chains["chain"], baseline)
    small_requests(client, model, imputation, chains, "chains")
    _other_work(server, client, model, imputation)


def _fit(client, baseline):
    fits = sorted((timed(lambda: client.run("fit", dataset="chains")) for _ in range(3)), key=lambda fit: fit[0])
    took, model = fits[1]
    summary, theirs = client.get(model.url), baseline["fit_day_types_s"]
    types = summary["stage_seconds"]["day_types"]
    row("day types", seconds(types), f"baseline {seconds(theirs)}", theirs / types, "10 or more")
    explained = f"baseline {baseline['explained_variance']:.3f}"
    if python := os.environ.get("SEQUENZO_PYTHON"):
        path, recipe = reference("data/psrc-2017/chains.csv"), paper_recipe()
        peer = last_json(python, Path(__file__).with_name("sequenzo_peer.py"), path)
        row("day types", seconds(types), f"Sequenzo {seconds(peer['seconds'])}", peer["seconds"] / types, "8 or more")
        truth = recipe.one_hot(pl.read_csv(path)["chain"])
        explained += f", Sequenzo {recipe.explained_variance(np.eye(20)[peer['labels']], truth):.3f}"
    row("explained variance", f"{summary['diagnostics']['explained_variance']:.3f}", explained, target="0.46 or more")
    whole = theirs + 5 * baseline["fit_one_linear_model_s"]
    row("fit job", seconds(took), f"baseline with five linear models {seconds(whole)}", whole / took, "3 or more")
    return model


def unseen(chains, shift):
    moved = (chains.str.slice(shift) + chains.str.head(shift)).unique(maintain_order=True)
    return moved.filter(~moved.is_in(chains.implode())).to_list()


def _predict(client, model, chains, baseline):
    batches = [unseen(chains, shift)[:2000] for shift in range(1, 6)]
    client.predict(model.id, batches[0][:1])
    took = median_seconds(lambda repeat: client.predict(model.id, batches[repeat]), len(batches))
    theirs = 2000 / baseline["predicted_chains_per_s"]
    row("predict 2,000 unseen chains", seconds(took), f"baseline {seconds(theirs)}", theirs / took, "5 or more")


def small_requests(client, model, imputation, days, dataset):
    """Each beside `GET /v1/jobs/{id}`, idle and then while `dataset` is being fitted."""
    chains, persons = unseen(days["chain"], 1), days["person_id"].unique().sort().shuffle(0)
    week = [{"day": day, "chain": chains[0] if day < 4 else None} for day in range(1, 8)]
    requests = {
        "predict one unseen chain": lambda n: client.predict(model.id, [chains[n]]),
        "one person's week": lambda n: client.person(imputation.id, persons[n]),
        "impute one week": lambda n: client.impute(model.id, [{"person_id": str(n), "days": week}]),
    }
    job = next(client.items("/v1/jobs"))["id"]
    for busy in (False, True):
        if busy:
            job = client.submit("fit", dataset=dataset, effort=10).id
            wait_until(lambda job=job: client.job(job).status == "running", "the fit to start")
        for name, request in requests.items():
            pairs = [
                (timed(lambda job=job: client.job(job))[0], timed(lambda n=n, r=request: r(n))[0]) for n in range(150)
            ]
            plain, took = np.median(pairs, axis=0)
            target = "" if name.startswith("impute") else "3 or less"
            row(name + ", during a fit" * busy, seconds(took), f"get a job {seconds(plain)}", took / plain, target)
    client.cancel(job)


def _other_work(server, client, model, imputation):
    for name, query in {"": {}, ", with intervals": {"intervals": True}}.items():
        took = median_seconds(lambda _, q=query: client.get(f"{imputation.url}/time-use", by="employment", **q), 5)
        row(f"time use by employment{name}", seconds(took))
    halves = {"model": model.id, "first_filter": ["gender:man"], "second_filter": ["gender:woman"]}
    for kind, options in {"compare": halves, "select": {}, "evaluate": {}}.items():
        took, result = timed(lambda kind=kind, options=options: client.run(kind, dataset="chains", **options))
        row(f"{kind} job", seconds(took))
    task = next(task for task in client.get(result.url)["tasks"] if task["name"] == "all_other_days")
    skill = {score["method"]: score["skill"]["value"] for score in task["scores"]}
    row("skill, each day from the others", f"{skill['contextual']:.3f}", f"the paper's model {skill['lagrangian']:.3f}")
    for name, url in {"model": model.url, "imputation": imputation.url, "evaluation": result.url}.items():
        took = median_seconds(lambda _, url=url: client.download(f"{url}/report", server.folder / "report.html"), 3)
        row(f"{name} report", seconds(took))
    row("client: all days as a frame", seconds(median_seconds(lambda _: client.frame(f"{imputation.url}/days"), 5)))
    command = Path(sys.executable).with_name("dayloom")
    for arguments, target in ((["--help"], "0.5 s"), (["export", imputation.id, "-o", "weeks.csv"], "")):

        def call(_, arguments=arguments):
            subprocess.run(
                [command, *arguments], env=server.environment, cwd=server.folder, check=True, capture_output=True
            )

        row(f"`dayloom {arguments[0]}`", seconds(median_seconds(call, 5)), target=target)
