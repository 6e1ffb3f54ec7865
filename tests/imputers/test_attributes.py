import json

import polars as pl
import pytest

from dayloom.diaries.attributes import choose_attributes
from dayloom.errors import InvalidInputError

PERSONS = pl.DataFrame(
    [
        {
            "person_id": f"p{row}",
            "weight": 1.0,
            "job": "astronaut" if row == 0 else ["nurse", "clerk"][row % 2],
            "age": str(18 + row % 50),
            "zone_id": str(row % 4),
            "serial": str(1000 + row),
            "remarks": f"said something for the {row}th time",
            "country": "NZ",
            "blank": None,
        }
        for row in range(100)
    ]
)


def test_identifiers_free_text_and_constants_are_left_out_with_a_reason():
    attributes, left_out = choose_attributes(PERSONS, None)
    assert [attribute.name for attribute in attributes.used] == ["job", "age"]
    expected = {"zone_id": "name", "serial": "different", "remarks": "free text", "country": "two", "blank": "two"}
    assert [one.name for one in left_out] == list(expected)
    assert all(expected[one.name] in one.reason for one in left_out)


def test_a_rare_value_is_unknown_and_is_not_kept_in_the_model():
    attributes, _ = choose_attributes(PERSONS, ["job"])
    assert attributes.encode(PERSONS.head(3))[:, 0].tolist() == [0, 1, 2]
    assert "astronaut" not in json.dumps(attributes.to_state().values)


def test_numbers_fall_in_ordered_bands_whether_seen_or_not():
    attributes, _ = choose_attributes(PERSONS, ["age"])
    ages = pl.DataFrame({"age": ["3", "43.5", "120", "nan", "refused", None]})
    assert attributes.encode(ages)[:, 0].tolist() == [1, 5, 8, 0, 0, 0]


def test_naming_a_column_overrules_its_looks_and_a_wrong_name_is_refused():
    assert choose_attributes(PERSONS, ["zone_id"])[0].sizes == [4]
    with pytest.raises(InvalidInputError, match=r"no attribute 'jbo'\. Choose from job, age"):
        choose_attributes(PERSONS, ["jbo"])
