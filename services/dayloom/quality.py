"""The quality report: what became of each day, and everything that was repaired or assumed."""

from typing import Any

import polars as pl

from dayloom.schema import Document

EXAMPLES = 3


class Finding(Document):
    code: str
    """A stable name for the rule."""
    description: str
    count: int
    examples: list[dict[str, Any]]
    """A few of the rows. These are personal data."""

    @classmethod
    def of(cls, code: str, description: str, rows: pl.DataFrame) -> "Finding":
        return cls(code=code, description=description, count=rows.height, examples=rows.head(EXAMPLES).to_dicts())


class Quality(Document):
    observed: int = 0
    """Days that can be used."""
    missing: int = 0
    """Days that were not reported, or were flagged incomplete."""
    rejected: int = 0
    """Days that were reported and cannot be used."""
    rejections: list[Finding] = []
    """The rejected days, by reason."""
    repairs: list[Finding] = []
    """Records that were changed or dropped, and assumptions that were made, by rule."""
