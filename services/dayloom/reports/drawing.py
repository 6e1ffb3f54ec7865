"""Vega-Lite specifications as SVG and PNG. Run as a module, it draws those on its standard input."""

import base64
import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

_SECONDS = 120


class Images(NamedTuple):
    """Both in base64."""

    svg: str
    png: str


def draw(specs: Sequence[dict[str, Any]], png_scale: float) -> list[Images]:
    import vl_convert

    drawn = []
    for spec in specs:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        if "</text>" not in svg:
            # Vega logs an error and goes on, leaving out even the title.
            raise RuntimeError("Vega could not draw a chart.")
        files = svg.encode(), vl_convert.svg_to_png(svg, scale=png_scale)
        drawn.append(Images(*(base64.b64encode(file).decode() for file in files)))
    return drawn


def draw_apart(specs: Sequence[dict[str, Any]], png_scale: float) -> list[Images]:
    """For servers. vl-convert holds the GIL while it draws, which would stall every other request."""
    if not specs:
        return []
    command, job = [sys.executable, "-P", "-m", __name__], json.dumps([specs, png_scale]).encode()
    child = subprocess.run(command, input=job, capture_output=True, timeout=_SECONDS, check=True)
    return [Images(*each) for each in json.loads(child.stdout)]


if __name__ == "__main__":
    json.dump(draw(*json.load(sys.stdin)), sys.stdout)
