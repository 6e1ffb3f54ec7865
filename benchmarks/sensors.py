"""Synthetic sensor days at the paper's size, through HTTP, beside scikit-learn."""

from itertools import product

from sklearn.mixture import GaussianMixture

from benchmarks.harness import PeakMemory, heading, row, seconds, timed, warm_server
from dayloom.sensors.points import standard_points
from dayloom.sensors.schema import SensorFitOptions
from dayloom.sensors.simulate import simulate_sensors

PERSONS, DAYS, SEED = 1086, 148, 2027
SWEEP = {"day_types": [4, 8, 12], "covariances": ["full", "diag"], "resamples": 0}


def run():
    with warm_server() as (server, client):
        _jobs(client, 20)
        small = _jobs(client, PERSONS // 10)[0]
        large, points, model, selection = _jobs(client, PERSONS)
        heading(f"Synthetic sensor days: {PERSONS:,} persons, {len(points):,} days")
        for work, took in large.items():
            row(work, seconds(took), f"a tenth of the days {seconds(small[work])}", took / small[work], "12 or less")

        theirs, mixture = timed(lambda: _scikit_learn(points, 8, "full"))
        row("fit", seconds(large["fit"]), f"scikit-learn {seconds(theirs)}", theirs / large["fit"], "5 or more")
        row("log-likelihood", f"{model['diagnostics']['log_likelihood']:.4f}", f"{mixture.score(points):.4f}")
        settings = product(SWEEP["day_types"], SWEEP["covariances"])
        theirs, bics = timed(lambda: {each: _scikit_learn(points, *each).bic(points) for each in settings})
        peer = f"scikit-learn, BIC alone {seconds(theirs)}"
        row("sweep of six settings", seconds(large["select"]), peer, theirs / large["select"], "5 or more")
        gaps = [each["bic"] / bics[each["day_types"], each["covariance"]] - 1 for each in selection["candidates"]]
        row("its BIC against scikit-learn's (lower is better)", f"{min(gaps):+.2%} to {max(gaps):+.2%}")
        _raw(server, client)


def _scikit_learn(points, day_types, covariance):
    options = SensorFitOptions().mixture
    shared = {"n_init": options.starts, "max_iter": options.max_iterations, "tol": options.tolerance}
    return GaussianMixture(
        day_types, covariance_type=covariance, reg_covar=options.regularisation, random_state=options.seed, **shared
    ).fit(points)


def _jobs(client, persons):
    study, name, took = simulate_sensors(persons, days=DAYS, seed=SEED), f"study-{persons}", {}
    client.create_dataset(name, "sensor")
    took["upload"], _ = timed(lambda: client.upload(name, study.tables))
    took["fit"], model = timed(lambda: client.run("fit", dataset=name))
    took["signature"], _ = timed(lambda: client.run("signature", dataset=name, model=model.id))
    took["select"], selection = timed(lambda: client.run("select", dataset=name, **SWEEP))
    return took, standard_points(study.data)[1], client.get(model.url), client.get(selection.url)


def _raw(server, client):
    tables = simulate_sensors(PERSONS, days=DAYS, seed=SEED, raw=True).tables
    client.create_dataset("raw", "sensor", time_zone="America/New_York")
    records = {name: tables[name] for name in ("movement", "sleep", "screen")}
    with PeakMemory(server) as memory:
        took, _ = timed(lambda: client.upload("raw", records))
    row(f"upload {sum(map(len, records.values())):,} raw records", f"{seconds(took)}; {memory}", target="2 GB")
