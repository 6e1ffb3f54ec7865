import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dayloom.tables.export import to_csv
from tests.tables.reading import diary_of, read

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1"', "a\n=1", "a,=1"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_no_cell_or_header_is_a_formula(separator, dtype):
    frame = pl.DataFrame({"n": 1, "=name": pl.Series(FORMULAS, dtype=dtype), "list": [[text] for text in FORMULAS]})
    rows = csv.reader(io.StringIO(to_csv(frame).decode(), newline=""), delimiter=separator)
    assert not [cell for row in rows for cell in row if cell.lstrip(" ").startswith(("=", "+", "-", "@"))]


def test_numbers_and_plain_text_are_left_alone():
    frame = pl.DataFrame({"id": ["007", "-1", "O'Neil", None], "x": [-1.5, 2, None, 0]})
    assert to_csv(frame) == b"id,x\n007,-1.5\n-1,2.0\nO'Neil,\n,0.0\n"


def test_lists_are_spread_and_chunks_join_up():
    frame = pl.DataFrame(
        {"p": [[0.5, 0.5], [1.0, 0.0]], "q": pl.Series([[[1], [2]], [[3], [4]]], dtype=pl.Array(pl.Int8, (2, 1)))}
    )
    assert to_csv(frame[:1]) + to_csv(frame[1:], header=False) == b"p_0,p_1,q_0_0,q_1_0\n0.5,0.5,1,2\n1.0,0.0,3,4\n"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("=+-@'\";,\t\n 0aé", min_size=1, max_size=5).map(str.strip).filter(bool), min_size=1, unique=True)
)
def test_exported_ids_read_back_the_same(ids):
    ids = ["first", *ids]
    persons = read({"persons": to_csv(pl.DataFrame({"person_id": ids, "weight": 1.5}))}).tables["persons"]
    assert persons["person_id"].to_list() == ids


def test_imputed_days_that_are_sent_back_do_not_become_observed():
    weeks = pl.DataFrame({"person_id": "a", "day": [1, 2], "source": ["observed", "imputed"], "chain": "H" * 38})
    batch = read({"chains": to_csv(weeks)})
    assert diary_of(batch).days["status"].head(2).to_list() == ["observed", "missing"]
    assert [(note.code, note.count) for note in batch.notes] == [("imputed_chains", 1)]
