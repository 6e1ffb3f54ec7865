"""Bands of a numeric attribute, and where they may be cut."""

import math
from decimal import Decimal
from itertools import pairwise

import numpy as np

from dayloom.analysis.population.attributes import UNKNOWN
from dayloom.analysis.population.population import Floats, Index, Mask, Persons
from dayloom.analysis.population.schema import Disclosure
from dayloom.errors import InvalidInputError

# For an edge's last digit, how far it is to the rounder edge below and above: 18 lies between 15 and 20.
_TO_ROUNDER = {5: (5, 5), 2: (2, 3), 8: (3, 2), 1: (1, 1), 3: (1, 2), 6: (1, 2), 9: (1, 1), 4: (1, 1), 7: (1, 1)}


def parse_number(text: str, within: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInputError(f"{text!r} in {within!r} is not a number. Write as in age>=18, age<65 or age:18,65.")
    return number


def band_of(numbers: Floats, edges: list[float]) -> Index:
    """Positions in `band_labels`."""
    return np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers, side="right"))


def band_labels(edges: list[float]) -> list[str]:
    names = [_text(edge) for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(names)]
    return [f"under {names[0]}", *between, f"{names[-1]} and over", UNKNOWN]


def check_edges(name: str, edges: list[float], numbers: Floats, persons: Persons, rules: Disclosure) -> None:
    """Refuses an edge that could be moved a little to single out the people in between.

    Each edge needs enough people between itself and the next rounder edge, on both sides. Any two edges that pass
    therefore have enough people between them, or none.
    """

    def enough(who: Mask) -> bool:
        households = persons.household[who & (persons.weight > 0)]
        return len(households) >= rules.min_persons and len(np.unique(households)) >= rules.min_households

    for edge in edges:
        low, high = _rounder_edges(edge)
        below, above = numbers < edge, numbers >= edge
        # Where values are sparse, the people with the nearest one are all that an edge can move past.
        near_below = below & ((numbers >= low) | (numbers == numbers[below].max(initial=-np.inf)))
        near_above = above & ((numbers < high) | (numbers == numbers[above].min(initial=np.inf)))
        if any(near.any() and not enough(near) for near in (near_below, near_above)):
            raise InvalidInputError(f"Too few people lie near {_text(edge)} to cut {name} there. Use a rounder number.")


def _rounder_edges(edge: float) -> tuple[float, float]:
    if edge == 0:
        return -math.inf, math.inf
    size = Decimal(repr(abs(edge))).normalize()
    _, digits, exponent = size.as_tuple()
    down, up = (Decimal(steps).scaleb(int(exponent)) for steps in _TO_ROUNDER[digits[-1]])
    low, high = float(size - down), float(size + up)
    return (low, high) if edge > 0 else (-high, -low)


def _text(number: float) -> str:
    return repr(number).removesuffix(".0")
