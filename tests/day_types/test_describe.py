import pytest

from dayloom.diaries.describe import describe
from dayloom.grid import Grid

WORK = "H" * 7 + "W" * 17 + "H" * 14


@pytest.mark.parametrize(
    ("chains", "expected"),
    [
        (["H" * 38], "Mostly home"),
        (["N" * 38], "Overnight all day"),
        ([WORK[:26] + "LLL" + "H" * 9], "Work 08:30-17:00, then meal 18:00-19:30"),
        (["W" * 4 + "H" * 30 + "W" * 4], "Work until 07:00, then work from 22:00"),
        ([WORK, WORK, WORK[:30] + "MMMMEHHH"], "Work 08:30-17:00; some shopping"),
        (["AWWWLLRRR" + "H" * 29], "Work 05:30-07:00, then meal 07:00-08:00, then recreation 08:00-09:30; some escort"),
    ],
)
def test_description(chains, expected):
    grid = Grid()
    text = describe(grid.one_hot(grid.encode(chains)).mean(axis=0), grid)
    assert text == expected
