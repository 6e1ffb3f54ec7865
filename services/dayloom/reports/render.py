"""A report as a page. Its charts are drawn beforehand, so it needs neither scripts nor a network."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, Literal, TypeAlias

import jinja2

from dayloom.reports.drawing import Images, draw
from dayloom.reports.outline import MAX_TABLE_ROWS, Figure, Report, Source, Table
from dayloom.reports.palette import FAINT, INK, MUTED, RULE
from dayloom.reports.wording import printable

Drawer: TypeAlias = Callable[[Sequence[dict[str, Any]], float], list[Images]]

_PNG_SCALE, _PAGE_PNG_SCALE = 2, 1.5
_IMAGE_BYTES = 4_500_000
_STYLE = files("dayloom.reports").joinpath("page.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"

_SMALL_TITLE = {"titleColor": MUTED, "titleFontSize": 11, "titleFontWeight": "normal"}
_THEME: dict[str, Any] = {
    # These share their widths, so text that is measured here fits in the reader's browser.
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    # The page describes each chart. Labels for each mark would double its size and put data into expressions.
    "aria": False,
    # The left leaves room for labels in a wider font, where the reader has none of those.
    "padding": {"left": 18, "top": 4, "right": 8, "bottom": 4},
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 11},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "offset": 12, "subtitleColor": MUTED, "limit": 800}
    | {"subtitleFontSize": 11},
    "axis": {"labelColor": MUTED, "labelFontSize": 11, "labelPadding": 4, "titlePadding": 8, **_SMALL_TITLE}
    | {"gridColor": RULE, "domainColor": FAINT, "tickColor": FAINT, "tickSize": 4},
    "axisQuantitative": {"tickCount": 6, "domain": False},
    "legend": {"orient": "top", "labelColor": INK, "labelFontSize": 11, "offset": 12, "symbolOpacity": 1}
    | _SMALL_TITLE,
    "header": {"labelColor": INK, "labelFontSize": 11.5, "labelFontWeight": "bold", "labelAnchor": "middle"}
    | {"labelPadding": 6, "labelLimit": 200},
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("dayloom.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["printable"] = printable
_TEMPLATES.tests |= {"figure": lambda part: isinstance(part, Figure), "table": lambda part: isinstance(part, Table)}


def to_html(report: Report, drawer: Drawer = draw) -> str:
    figures = report.figures
    drawn = drawer([_spec(figure, report.source) for figure in figures.values()], _PAGE_PNG_SCALE)
    images = dict(zip(figures, drawn, strict=True))
    return _TEMPLATES.get_template("page.html.jinja").render(
        report=report,
        images=images,
        downloads=_downloads(images),
        style=_STYLE,
        policy=POLICY,
        most_rows=MAX_TABLE_ROWS,
    )


def to_image(report: Report, name: str, file_format: Literal["png", "svg"], drawer: Drawer = draw) -> bytes:
    (images,) = drawer([_spec(report.figure(name), report.source)], _PNG_SCALE)
    return base64.b64decode(getattr(images, file_format))


def _spec(figure: Figure, source: Source) -> dict[str, Any]:
    title = {"text": printable(figure.title), "subtitle": printable(source.credit), "subtitlePadding": 5}
    return figure.chart.to_dict(validate=False) | {"title": title, "config": _THEME}


def _downloads(images: dict[str, Images]) -> set[str]:
    """The charts whose files fit in the page beside their pictures, which is all but for the largest models."""
    room, fitting = _IMAGE_BYTES - sum(len(each.svg) for each in images.values()), set()
    for name, each in images.items():
        if (size := len(each.svg) + len(each.png)) <= room:
            fitting.add(name)
            room -= size
    return fitting
