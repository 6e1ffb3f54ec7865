"""The console's static files. They hold no data, so they need no key."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.staticfiles import StaticFiles

from dayloom.errors import validated
from dayloom.grid import Grid
from dayloom.reports.palette import activity_colours

router = APIRouter(include_in_schema=False)

_FILES = StaticFiles(directory=Path(__file__).parents[1] / "console")
_LOCKED = "default-src 'none'; base-uri 'none'; form-action 'none'"
# With no Trusted Types policy allowed, the browser refuses every way of turning text into markup.
_CONSOLE_POLICY = (
    f"{_LOCKED}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
# A framed report inherits the policy of the page around it. It gets a page of its own, which allows its inline
# styles and no script, so that the console's policy need not loosen.
_FRAME_POLICY = f"{_LOCKED}; style-src 'unsafe-inline'; img-src data:; frame-src blob: data:; frame-ancestors 'self'"


@router.get("/")
async def console_page(request: Request) -> Response:
    return await console_file(request, "index.html")


@router.get("/console/palette.json")
def console_palette(activities: Annotated[str, Query()]) -> dict[str, dict[str, str]]:
    """Each letter's name and colour, as the reports have them."""
    grid = validated(Grid, {"activities": activities})
    colours = activity_colours(grid.activities).items()
    return {
        letter: {"name": name, "colour": colour} for (letter, colour), name in zip(colours, grid.names, strict=True)
    }


@router.get("/console/{path:path}")
async def console_file(request: Request, path: str) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers["Content-Security-Policy"] = _FRAME_POLICY if path == "frame.html" else _CONSOLE_POLICY
    return response
