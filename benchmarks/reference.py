"""The real data and the fixed baseline, which are kept outside the project."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(os.environ.get("DAYLOOM_REFERENCE", Path(__file__).parents[2] / "shared"))


def reference(relative: str) -> Path:
    path = ROOT / relative
    if not path.exists():
        print(f"Skipped: {relative} is not in {ROOT}. Set DAYLOOM_REFERENCE to the folder that holds it.")
        sys.exit(0)
    return path


def paper_recipe() -> ModuleType:
    spec = importlib.util.spec_from_file_location("paper_recipe", reference("baseline/paper_recipe.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
