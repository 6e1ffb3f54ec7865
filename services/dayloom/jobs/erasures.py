"""The record that an erasure leaves. It does not say who was erased."""

from dayloom.schema import Document


class Replacement(Document):
    id: str
    successor: str | None
    reason: str | None = None
    """Why there is no successor."""


class ErasureSummary(Document):
    person_counts: dict[str, int]
    """How many persons were removed from each dataset."""
    not_found: int
    """How many of the ids were in no dataset."""
    replacements: list[Replacement]
