"""Imports and compiles the numerical code in the background, so that the first job or prediction does not wait."""

import threading
from importlib import import_module

import structlog
from filelock import FileLock

from dayloom.logs import crash_site
from dayloom.progress import Progress
from dayloom.settings import Settings

_importing, _compiling = threading.Lock(), threading.Lock()


def start_warming(settings: Settings) -> None:
    _importing.acquire()
    _compiling.acquire()
    threading.Thread(target=_warm, args=(settings,), daemon=True).start()


def wait_for_imports() -> None:
    """Two threads that import overlapping packages at once can each see the other's half made."""
    with _importing:
        pass


def wait_until_compiled(progress: Progress) -> None:
    while not _compiling.acquire(timeout=0.05):
        progress("loading and compiling", 0.0)
    _compiling.release()


def compile_kernels() -> None:
    """Runs every kernel once, on synthetic days. That takes over a minute, and after it numba reads its cache."""
    from dayloom.analysis.population.build import DRAWS, build_population
    from dayloom.analysis.population.schema import Disclosure, TimeUseQuery
    from dayloom.analysis.population.time_use import time_use
    from dayloom.diaries.embedding import warm_up
    from dayloom.diaries.model import fit_diary_model
    from dayloom.diaries.model_schema import DiaryFitOptions
    from dayloom.diaries.simulate import simulate_diaries

    warm_up()
    diary = simulate_diaries(40).diary
    completed = fit_diary_model(diary, DiaryFitOptions(effort=0.1)).complete(diary.days, diary.persons, draws=DRAWS)
    time_use(build_population([completed], diary.persons, diary.grid), TimeUseQuery(intervals=True), Disclosure())


def _warm(settings: Settings) -> None:
    try:
        try:
            import_module("dayloom.diaries.model")
            # Where nothing is compiled yet, one process does it, and the others then find its work in the cache.
            with FileLock(settings.private_file("compile.lock")):
                import_module("umap")
        finally:
            _importing.release()
        import_module("dayloom.diaries.embedding").warm_up(large=False)
    except Exception as error:
        structlog.get_logger().error("warm-up crashed", site=crash_site(error))
    finally:
        _compiling.release()
