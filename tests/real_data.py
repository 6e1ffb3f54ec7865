"""Public data sets that tests use where they are present. They are not part of the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("DAYLOOM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def real_data(name):
    path = ROOT / name
    if not path.exists():
        pytest.skip(f"the {name} data is not in {ROOT}; set DAYLOOM_TEST_DATA to its parent folder")
    return path
