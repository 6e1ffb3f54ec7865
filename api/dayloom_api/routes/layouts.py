"""The presets that a batch may name as its layout."""

from dayloom.errors import NotFoundError
from dayloom.schema import Document
from dayloom.tables.layout import Layout, preset_names, resolve_layout
from dayloom_api.auth import Member
from dayloom_api.paging import Page
from dayloom_api.routing import resource_router

router = resource_router("datasets")


class Preset(Document):
    name: str
    description: str


@router.get("/layouts")
def list_layouts(_caller: Member) -> Page[Preset]:
    presets = [Preset(name=name, description=_preset(name).description) for name in preset_names()]
    return Page[Preset](items=presets, next_cursor=None)


@router.get("/layouts/{name}", response_model_exclude_unset=True)
def get_layout(_caller: Member, name: str) -> Layout:
    """A preset in full, as a start for a layout of one's own."""
    return _preset(name)


def _preset(name: str) -> Layout:
    layout = resolve_layout(name) if name in preset_names() else None
    if layout is None:
        raise NotFoundError(f"There is no preset {name!r}. Use one of {', '.join(preset_names())}.")
    return layout
