"""How long computations say where they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes a stage's name and the share of the whole work that is done. It may raise to stop the work."""


def silent(stage: str, done: float) -> None:
    """The default for callers who do not watch."""


def span(progress: Progress, start: float, end: float) -> Progress:
    """Lets one step report from 0 to 1 within its part of the whole."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
