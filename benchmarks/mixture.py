"""Sensor days at the paper's size, on synthetic data: the fit beside scikit-learn's, signatures and raw loading.

python -m benchmarks.mixture [--persons 1086] [--days 148] [--noise 1 2]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl

from dayloom.analysis.signatures.schema import SignatureOptions
from dayloom.native import conform
from dayloom.sensors.assemble import build_sensor_days
from dayloom.sensors.merge import merge_batch
from dayloom.sensors.model import fit_sensor_model
from dayloom.sensors.points import standard_points
from dayloom.sensors.schema import KEY, SensorFitOptions, SensorSettings
from dayloom.sensors.signatures import sensor_signatures
from dayloom.sensors.simulate import simulate_sensors

RAW = ("movement", "sleep", "screen")


def timed(work):
    """The result, and its wall and processor seconds."""
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - processor


def show(name, wall, processor, remark):
    print(f"{name:<26}{wall:>8.2f}{processor:>8.2f}  {remark}", flush=True)


def compare_fits(persons, days, noise):
    # Imported here so that the process that measures memory does not load it.
    from sklearn.metrics import adjusted_rand_score
    from sklearn.mixture import GaussianMixture

    study = simulate_sensors(persons, days=days, noise=noise)
    data, options = study.data, SensorFitOptions()
    keys, points = standard_points(data)
    planted = keys.join(study.truth, on=KEY, how="left", maintain_order="left")["day_type"]
    print(
        f"\n{persons:,} synthetic persons, {len(points):,} usable days, noise {noise:g}, {options.starts} starts each"
    )

    def quality(likelihood, labels):
        return f"log-likelihood {likelihood:.4f}, adjusted Rand index {adjusted_rand_score(planted, labels):.3f}"

    theirs = GaussianMixture(
        options.day_types,
        n_init=options.starts,
        max_iter=options.max_iterations,
        tol=options.mixture.tolerance,
        reg_covar=options.regularisation,
        random_state=options.seed,
    )
    _, their_wall, their_processor = timed(lambda: theirs.fit(points))
    show(
        "scikit-learn, mixture only", their_wall, their_processor, quality(theirs.score(points), theirs.predict(points))
    )
    model, wall, processor = timed(lambda: fit_sensor_model(data, options))
    figures = quality(model.summary.diagnostics.log_likelihood, model.mixture.memberships(points).argmax(axis=1))
    show("Dayloom, whole fit", wall, processor, f"{figures}; {their_wall / wall:.1f} times as fast")

    # A worker has its libraries loaded.
    sensor_signatures(simulate_sensors(40, days=30).data, model, SignatureOptions())
    for window in (None, 30):
        signatures, *seconds = timed(lambda w=window: sensor_signatures(data, model, SignatureOptions(window_days=w)))
        summary = signatures.summary
        remark = f"{summary.person_count:,} persons; {seconds[0] / wall:.2f} of the fit's time"
        show(f"signatures, {summary.window_days} days", *seconds, remark)


def write_raw(folder, persons, days):
    study = simulate_sensors(persons, days=days, raw=True)
    for name in RAW:
        conform(name, study.tables[name].with_columns(utc=False)).write_parquet(folder / name)


def load_raw(folder):
    settings = SensorSettings(time_zone="America/New_York")
    sent = {name: pl.read_parquet(folder / name) for name in RAW}
    data, *seconds = timed(lambda: build_sensor_days(merge_batch({}, sent, mode="merge", settings=settings), settings))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    records = sum(table.height for table in sent.values())
    show("raw records to days", *seconds, f"{records:,} records, {data.days.height:,} days; peak memory {peak:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--persons", type=int, default=1086)
    parser.add_argument("--days", type=int, default=148)
    parser.add_argument("--noise", type=float, nargs="*", default=[1, 2], help="the spread within a type")
    arguments = parser.parse_args()
    print(f"{'':<26}{'wall s':>8}{'CPU s':>8}", flush=True)
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        fresh.submit(write_raw, Path(folder), arguments.persons, arguments.days).result()
        fresh.submit(load_raw, Path(folder)).result()
    for noise in arguments.noise:
        compare_fits(arguments.persons, arguments.days, noise)


if __name__ == "__main__":
    main()
