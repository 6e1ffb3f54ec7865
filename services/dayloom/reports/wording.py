"""Numbers and lists as a sentence would have them."""

import re
from collections.abc import Sequence
from typing import TypeVar

from dayloom.analysis.population.schema import Named

Group = TypeVar("Group", bound=Named)

ABSENT = "\N{EN DASH}"
WITHHELD = "withheld"
_LONGEST_TEXT = 600


def printable(text: str) -> str:
    """XML cannot hold control characters, and marks of direction would reorder the text around them."""
    shown = "".join(each if each.isprintable() else " " for each in text[:_LONGEST_TEXT])
    return f"{shown}…" if len(text) > _LONGEST_TEXT else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    if value is None:
        return ABSENT
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: float | None, digits: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return ABSENT
    step = 10**-digits
    if 1e-9 < share * 100 <= step / 2:
        return f"<{number(step, digits)}%"
    if 1e-9 < 100 - share * 100 <= step / 2:
        return f">{number(100 - step, digits)}%"
    return f"{number(share * 100, digits)}%"


def span(low: float | None, high: float | None, digits: int = 2, scale: float = 1) -> str:
    if low is None or high is None:
        return ABSENT
    return f"{number(low * scale, digits)} to {number(high * scale, digits)}"


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    return f"{hours} h {rest:02} min" if hours else f"{rest} min"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, 3)


def listed(items: Sequence[str], most: int = 8) -> str:
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def in_order(groups: Sequence[Group]) -> list[Group]:
    """Bands such as under 50k, 50-100k and 100k+ by their first numbers, and other values as they came."""

    def place(value: str) -> tuple[float, bool]:
        digits = re.search(r"\d[\d,]*(\.\d+)?", value)
        below = value.lower().startswith(("under", "less", "below", "<"))
        return float(digits[0].replace(",", "")) if digits else float("inf"), not below

    if any(len(group.values) > 1 or group.group.startswith("-") for group in groups):
        return list(groups)
    return sorted(groups, key=lambda group: place(group.group))


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def withheld_types(shown: int, total: int) -> list[str]:
    if shown == total:
        return []
    return [f"Withheld to protect small groups, and left out of every chart: {total - shown} of the {total} day types."]
