"""Public data sets that tests use where they are present. They are not part of the project."""

import pytest

from benchmarks.reference import ROOT


def real_data(name):
    path = ROOT / "data" / name
    if not path.exists():
        pytest.skip(f"data/{name} is not in {ROOT}; set DAYLOOM_REFERENCE to the folder that holds it")
    return path
