"""The manual's commands and code, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_page(page, language, interpreter, server, api, folder):
    script = "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = server.environment | {"DAYLOOM_API_KEY": api.key, "PATH": path, "NO_PROXY": "127.0.0.1"}
    done = subprocess.run([*interpreter, script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.only_on("embedded")
def test_the_diary_walkthrough(server, api, tmp_path):
    printed = run_page("diary-walkthrough.md", "sh", ["bash", "-ec"], server, api, tmp_path)
    assert pl.read_csv(tmp_path / "weeks.csv").height == 150 * 7
    assert pl.read_parquet(tmp_path / "episodes.parquet")["draw"].n_unique() == 5
    assert {path.stem for path in tmp_path.glob("*.html")} == {"weeks", "scores", "change"}
    assert '"status":"successful"' in printed


@pytest.mark.only_on("production")
def test_the_sensor_walkthrough(server, api, tmp_path):
    run_page("sensor-walkthrough.md", "sh", ["bash", "-ec"], server, api, tmp_path)
    assert {"day_type", "baseline_distance", "change"} <= set(pl.read_csv(tmp_path / "days.csv").columns)
    assert pl.read_csv(tmp_path / "persons.csv").height == 40


@pytest.mark.only_on("production")
def test_the_python_page(server, api, tmp_path):
    printed = run_page("python.md", "python", [sys.executable, "-c"], server, api, tmp_path)
    assert "urn:dayloom:invalid-input" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
