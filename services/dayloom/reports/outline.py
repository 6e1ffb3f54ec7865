"""What a report says, before anything is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from dayloom.errors import NotFoundError
from dayloom.reports.wording import listed

if TYPE_CHECKING:
    from dayloom.reports.charts import Chart

MAX_TABLE_ROWS = 120


@dataclass(frozen=True)
class Source:
    """Where a report's figures come from."""

    datasets: Sequence[str]
    synthetic: Sequence[str] = ()
    """Those of the datasets that were simulated."""
    reference: str = ""
    """The result's id and the versions that it read."""
    created_at: datetime | None = None

    @property
    def credit(self) -> str:
        """Goes on every chart, so that one which is pasted elsewhere still says what it shows."""
        names = [f"{name} (synthetic data)" if name in self.synthetic else name for name in self.datasets]
        return f"Source: {listed(names, 3)}"


@dataclass(frozen=True)
class Figure:
    name: str
    """Ours and never a user's, since it names the chart in URLs and files."""
    title: str
    caption: str
    chart: "Chart"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """How many columns hold words. The rest hold numbers."""
    caption: str = ""


@dataclass(frozen=True)
class Section:
    heading: str
    parts: Sequence[Figure | Table | str]


@dataclass(frozen=True)
class Report:
    title: str
    source: Source
    findings: Sequence[str]
    cautions: Sequence[str] = ()
    sections: Sequence[Section] = field(default_factory=list)

    @property
    def figures(self) -> dict[str, Figure]:
        return {part.name: part for section in self.sections for part in section.parts if isinstance(part, Figure)}

    def figure(self, name: str) -> Figure:
        if name not in self.figures:
            raise NotFoundError(f"This report has no such chart. It has: {', '.join(self.figures) or 'none'}.")
        return self.figures[name]
