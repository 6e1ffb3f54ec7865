import numpy as np
import pytest

from dayloom.errors import InvalidInputError
from dayloom.grid import Grid

GRID = Grid(activities="WHX", slots=4, slot_minutes=240, start_minute=600)


def test_chains_encode_to_positions_in_the_alphabet_and_back():
    codes = GRID.encode(["HHWX", "WWWH"])
    assert codes.tolist() == [[1, 1, 0, 2], [0, 0, 0, 1]]
    assert GRID.decode(codes).to_list() == ["HHWX", "WWWH"]
    assert GRID.encode([]).shape == (0, 4)
    assert GRID.decode(np.zeros((0, 4), np.uint8)).to_list() == []


@pytest.mark.parametrize(("chain", "cause"), [("HHW", "3 letters and needs 4"), ("HHWé", "unknown letter 'é'")])
def test_a_bad_chain_is_named_with_its_row(chain, cause):
    with pytest.raises(InvalidInputError, match=f"row 2, column chain: .*{cause}"):
        GRID.encode(["HHHH", chain])


def test_the_clock_runs_on_past_midnight():
    assert [GRID.clock(0), GRID.clock(4)] == ["10:00", "26:00"]
