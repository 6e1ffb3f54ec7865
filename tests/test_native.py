import polars as pl

from dayloom.native import replace_by_key


def test_sent_rows_replace_by_key_and_unsent_columns_stay():
    stored = pl.DataFrame({"id": ["a", "b"], "age": ["30", "40"], "zone": ["north", "south"]})
    sent = pl.DataFrame({"id": ["b", "c"], "age": [None, "50"], "job": ["cook", "clerk"]})
    assert replace_by_key(stored, sent, ["id"]).rows() == [
        ("a", "30", "north", None),
        ("b", None, "south", "cook"),
        ("c", "50", None, "clerk"),
    ]
