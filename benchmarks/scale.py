"""A million synthetic days, and a million trips, through HTTP."""

import time

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import PeakMemory, heading, median_seconds, row, seconds, timed, warm_server
from benchmarks.survey import small_requests
from dayloom.diaries.simulate import simulate_diaries

SEED = 2027


def write_survey(folder, days):
    """With `days` observed days. Returns the files and those days."""
    diary = simulate_diaries(days // 5, seed=SEED).diary
    observed = diary.observed.head(days).select("person_id", "day", "weekday", "chain")
    files = {name: folder / f"{name}-{days}.csv" for name in ("chains", "persons")}
    observed.write_csv(files["chains"])
    diary.persons.join(observed, on="person_id", how="semi").write_csv(files["persons"])
    return files, observed


def days(baseline):
    with warm_server() as (server, client):
        small = _jobs(server, client, 100_000)[0]
        large, model, imputation, observed = _jobs(server, client, 1_000_000)
        heading(f"A million synthetic observed days, {observed['chain'].n_unique():,} of them distinct")
        for work, (took, memory) in large.items():
            tenth = small[work][0]
            row(work, f"{seconds(took)}; {memory}", f"a tenth of the days {seconds(tenth)}", took / tenth, "12 or less")
        total, theirs = sum(large[work][0] for work in ("upload", "fit", "impute")), baseline["fit_day_types_s"]
        peer = f"baseline's day types on Puget Sound {seconds(theirs)}"
        row("upload, fit and impute", seconds(total), peer, total / theirs, "20 or less, in 2 GB")
        _queries(server, client, model, imputation)
        small_requests(
            client, model, imputation, observed.head(20_000).vstack(observed.sample(20_000, seed=0)), "days-100000"
        )
        _cost_of_sampling(client)


def _jobs(server, client, size):
    (files, observed), name, figures = write_survey(server.folder, size), f"days-{size}", {}

    def measure(work, call):
        with PeakMemory(server) as memory:
            took, result = timed(call)
        figures[work] = took, memory
        return result

    client.create_dataset(name)
    measure("upload", lambda: client.upload(name, files))
    model = measure("fit", lambda: client.run("fit", dataset=name))
    imputation = measure("impute", lambda: client.run("impute", dataset=name, model=model.id))
    for file in ("weeks.csv", "weeks.parquet"):
        kind, path = file.partition(".")[2], server.folder / file
        measure(f"export as {kind}", lambda k=kind, p=path: client.download(f"{imputation.url}/days", p, format=k))
    halves = {"first_filter": ["gender:man"], "second_filter": ["gender:woman"], "by": ["income"]}
    measure("compare", lambda: client.run("compare", dataset=name, model=model.id, **halves))
    measure("signature", lambda: client.run("signature", dataset=name, model=model.id, window_days=3))
    # These two work on a sample of bounded size.
    measure("select", lambda: client.run("select", dataset=name, day_types=[10, 20]))
    measure("evaluate", lambda: client.run("evaluate", dataset=name, folds=2, max_days=2000, classifiers="none"))
    return figures, model, imputation, observed


def _queries(server, client, model, imputation):
    def with_pandas():
        exported = pl.read_parquet(server.folder / "weeks.parquet", columns=["person_id", "chain"])
        weeks = pd.DataFrame({column.name: column.to_numpy() for column in exported})
        persons = pd.read_csv(server.folder / "persons-1000000.csv", usecols=["person_id", "weight", "income"])
        weeks = weeks.merge(persons, on="person_id")
        letters = np.frombuffer("".join(weeks["chain"]).encode(), np.uint8).reshape(len(weeks), -1)
        return [weeks["weight"].groupby([weeks["income"], slot]).sum() for slot in letters.T]

    url, theirs = f"{imputation.url}/time-use", timed(with_pandas)[0]
    with PeakMemory(server) as before:
        time.sleep(0.2)
    with PeakMemory(server) as memory:
        first = timed(lambda: client.get(url, by="borough"))[0]
    held = [f"{each.gateway / 1e9:.2f} GB, {each.gateway_own / 1e9:.2f} not from files" for each in (memory, before)]
    row("time use by group, first query", f"{seconds(first)}; gateway {held[0]}", f"before it {held[1]}")
    took = median_seconds(lambda _: client.get(url, by="income"), 5)
    row(
        "time use by group",
        seconds(took),
        f"pandas on the Parquet export {seconds(theirs)}",
        theirs / took,
        "10 or more",
    )
    row("time use by group, with intervals", seconds(timed(lambda: client.get(url, by="income", intervals=True))[0]))
    for name, result in {"model": model, "imputation": imputation}.items():
        took, file = timed(lambda result=result: client.download(f"{result.url}/report", server.folder / "report.html"))
        row(f"{name} report", f"{seconds(took)}; {file.stat().st_size / 1e6:.1f} MB", target="5 MB")
    stored = sum(path.stat().st_size for path in (server.home / "objects").rglob("*") if path.is_file())
    row("stored for both sizes", f"{stored / 1e9:.2f} GB")


def _cost_of_sampling(client):
    explained = {}
    for cap in (20_000, 100_000):
        model = client.run("fit", dataset="days-100000", max_chains=cap, effort=0.1)
        summary = client.get(model.url)
        explained[cap] = "{explained_variance:.3f} on {fitted_chains:,} chains".format(**summary["diagnostics"])
        explained[cap] += f", {seconds(summary['stage_seconds']['day_types'])}"
    row("explained variance of 100,000 days, fitting a sample", explained[20_000], f"fitting all: {explained[100_000]}")


def trips():
    heading("Synthetic trips with timestamps, from upload to chains")
    with warm_server() as (server, client):
        for count in (100_000, 1_000_000):
            path, name = _write_trips(server.folder, count), f"trips-{count}"
            client.create_dataset(name)
            with PeakMemory(server) as memory:
                took, _ = timed(lambda name=name, path=path: client.upload(name, {"trips": path}))
            times = pl.col("depart", "arrive").str.to_datetime("%Y-%m-%d %H:%M:%S")
            theirs, _ = timed(lambda path=path, times=times: pl.read_csv(path, infer_schema=False).with_columns(times))
            target = "10 or less, or 15 s; 1.5 GB"
            row(f"{count:,} trips", f"{seconds(took)}; {memory}", f"polars {seconds(theirs)}", took / theirs, target)


def _write_trips(folder, count):
    def timestamp(column):
        hours, minutes = (pl.col(column).str.split(":").list.get(part).cast(int) for part in (0, 1))
        return (pl.datetime(2026, 3, 1) + pl.duration(days="day", hours=hours, minutes=minutes)).alias(column)

    table = simulate_diaries(count // 15, seed=SEED).tables["trips"].head(count)
    assert table.height == count
    table = table.with_columns(timestamp("depart"), timestamp("arrive")).drop("day")
    table.write_csv(folder / "trips.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    return folder / "trips.csv"
