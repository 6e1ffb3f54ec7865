"""A routine type in words."""

from collections.abc import Mapping

from dayloom.sensors.schema import PARTS

_MARKED = 0.35
_STRONG = 1.0
_MOST_PHRASES = 4

_WHEN = {"night": "at night", **{part: f"in the {part}" for part in PARTS[1:]}, "total": "overall"}
_PHRASES = {
    **{
        f"{prefix}_{part}": (f"less {noun} {when}", f"more {noun} {when}")
        for prefix, noun in (("steps", "movement"), ("screen", "screen time"))
        for part, when in _WHEN.items()
    },
    "bedtime": ("earlier to bed", "later to bed"),
    "wake_time": ("earlier up next morning", "later up next morning"),
    "sleep_hours": ("less sleep", "more sleep"),
}


def describe(centroid: Mapping[str, float]) -> str:
    """The features furthest from the person's usual. A type with none far is told apart by its largest leanings."""
    ranked = sorted(centroid, key=lambda name: -abs(centroid[name]))

    def phrase(name: str, degree: str) -> str:
        return degree + _PHRASES.get(name, (f"lower {name}", f"higher {name}"))[centroid[name] > 0]

    marked = [name for name in ranked[:_MOST_PHRASES] if abs(centroid[name]) >= _MARKED]
    if not marked:
        leanings = [phrase(name, "slightly ") for name in ranked[:2] if abs(centroid[name]) >= 0.05]
        return ", ".join(["Close to the person's usual day", *leanings])
    text = ", ".join(phrase(name, "much " if abs(centroid[name]) >= _STRONG else "") for name in marked)
    return text[0].upper() + text[1:]
