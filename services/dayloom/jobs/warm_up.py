"""Imports and compiles the numerical code in the background, so that the first job or prediction does not wait."""

import threading
from importlib import import_module

import structlog
from filelock import FileLock

from dayloom.logs import crash_site
from dayloom.progress import Progress
from dayloom.settings import Settings

_SLOW_MODULES = ("dayloom.diaries.model", "dayloom.analysis.population.compare", "umap")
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
    """Takes about a minute once for each installation. After that numba reads its cache."""
    from dayloom.diaries.embedding import warm_up

    warm_up()


def _warm(settings: Settings) -> None:
    try:
        try:
            for module in _SLOW_MODULES:
                import_module(module)
        finally:
            _importing.release()
        # One process compiles, and the others then find its work in the cache.
        with FileLock(settings.private_file("compile.lock")):
            compile_kernels()
    except Exception as error:
        structlog.get_logger().error("warm-up crashed", site=crash_site(error))
    finally:
        _compiling.release()
