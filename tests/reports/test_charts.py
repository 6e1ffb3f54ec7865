"""What is drawn is what was given."""

import re
from itertools import combinations, pairwise

import numpy as np
import pytest

from dayloom.errors import NotFoundError
from dayloom.grid import Grid
from dayloom.reports.day_charts import Day, profiles
from dayloom.reports.day_map import MAX_POINTS, DayMap, binned_map, point_map
from dayloom.reports.diary_model import diary_model_report
from dayloom.reports.evaluation import evaluation_report
from dayloom.reports.imputation import imputation_report
from dayloom.reports.palette import ACTIVITY_COLOURS, activity_colours
from dayloom.reports.render import to_html, to_image
from tests.reports import documents
from tests.reports.documents import GRID, SOURCE, pictures, texts

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def lab(colour, vision):
    srgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(to_xyz @ np.dot(vision, linear).clip(0, 1) / to_xyz.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISIONS)
def test_activities_can_be_told_apart_by_colour_blind_readers(vision):
    seen = {letter: lab(colour, VISIONS[vision]) for letter, colour in ACTIVITY_COLOURS.items()}
    gaps = {a + b: np.linalg.norm(seen[a] - seen[b]) for a, b in combinations(seen, 2)}
    assert {pair: gap for pair, gap in gaps.items() if gap < 15} == {}


def test_every_alphabet_has_distinct_colours_and_keeps_the_usual_ones():
    colours = activity_colours("ZYXWVUTSRQPONMLKJIHGFEDCBA")
    assert len(set(colours.values())) == 26
    assert colours.items() >= ACTIVITY_COLOURS.items()


def test_an_activity_has_one_colour_in_every_report():
    reports = {
        "day-types": diary_model_report(documents.diary_model(chain="WWWW"), SOURCE, "No map."),
        "groups-1": imputation_report(documents.completion(), SOURCE),
    }
    for name, report in reports.items():
        svg = to_image(report, name, "svg").decode()
        assert re.search(r'mark-(?:area|rect) role-mark[^>]*><path [^>]*fill="(#\w+)"', svg)[1] == ACTIVITY_COLOURS["W"]


def test_stacked_areas_give_back_the_profile_and_the_chain():
    grid, rng = Grid(), np.random.default_rng(0)
    shares = rng.dirichlet(np.full(11, 0.1), 19).repeat(2, axis=0)
    chain = "H" * 6 + "W" * 16 + "M" + "H" * 15
    rows = profiles([Day("", "", shares.tolist(), chain)], grid).data["values"]
    drawn, strip = np.zeros_like(shares), np.full(grid.slots, "?")
    for at, name in enumerate(grid.names):
        for shape in {row["shape"] for row in rows if row.get("series") == name}:
            corners = [row for row in rows if (row.get("series"), row.get("shape")) == (name, shape)]
            for corner, following in pairwise(corners):
                slots = slice(round((corner["hour"] - 5) * 2), round((following["hour"] - 5) * 2))
                if corner["low"] < 0:
                    strip[slots] = grid.activities[at]
                else:
                    drawn[slots, at] = corner["high"] - corner["low"]
    np.testing.assert_allclose(drawn, shares, atol=0.0101)
    assert "".join(strip) == chain


def test_the_binned_map_holds_no_thin_cell_and_no_withheld_type():
    positions = np.array([[0, 0], [0.01, 0.01], [5, 5], [10, 10]])
    day_map = DayMap(positions, np.array([0, 0, 1, 2]), np.array([40, 30, 69, 500]), GRID.encode(["HWWM"] * 4))
    cells, numbers, _ = (layer.data["values"] for layer in binned_map(day_map, [0, 1], 70).chart.layer)
    assert [cell["days"] for cell in cells] == [70]
    assert numbers == [{"day_type": 0, "x": 0.5, "y": 0.5}]
    assert "withheld" in binned_map(day_map, [1], 70)
    assert "withheld" in binned_map(day_map, [], 70)


def test_an_evaluation_shows_its_errors_in_points():
    report = evaluation_report(documents.evaluation(0.4), SOURCE)
    charts = pictures(to_html(report))
    assert set(charts) == {"skill", "calibration", "hourly-error", "rmse"}
    assert [text for text in texts(charts["hourly-error"]) if "." in text] == ["3.0", "\N{MINUS SIGN}3.0", "0.0"]
    assert {"1 to 3", "0.123"} <= set(texts(charts["rmse"]))
    with pytest.raises(NotFoundError, match="skill, calibration"):
        to_image(report, "map", "png")


def test_the_largest_model_stays_under_five_megabytes():
    """A model keeps at most 100 types and 100,000 chains, however many days it was fitted on."""
    grid, rng = Grid(), np.random.default_rng(0)
    codes = rng.integers(11, size=(100_000, 38), dtype=np.uint8)
    day_map = DayMap(rng.normal(size=(100_000, 2)), codes[:, 0], rng.integers(1, 20, 100_000), codes)
    model = documents.diary_model([0.01] * 100, grid, "HHHWWWWWWWWWWWMMHHH" * 2, rng.dirichlet(np.ones(11), 38))
    page = to_html(diary_model_report(model, SOURCE, point_map(day_map, grid)))
    assert len(page.encode()) < 5_000_000
    assert f"{MAX_POINTS:,} of the 100,000 are drawn" in page
    assert "Type 99 · 1.0%" in texts(pictures(page)["day-types-5"])
