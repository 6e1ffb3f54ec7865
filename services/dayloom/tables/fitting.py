"""Which preset reads some files, going by their names and headers."""

import glob
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from dayloom.native import Kind
from dayloom.tables.checks import header_faults
from dayloom.tables.fields import FIELDS
from dayloom.tables.layout import Layout, preset_names, resolve_layout
from dayloom.tables.profile import Header
from dayloom.tables.routing import is_ignored


def all_presets() -> dict[str, Layout]:
    return {name: resolve_layout(name) or Layout() for name in preset_names()}


def preset_advice(headers: Sequence[Header], kind: Kind) -> str | None:
    """For files that were sent as native tables and are not."""
    presets = {
        name: preset
        for name, preset in all_presets().items()
        if any(FIELDS[table.into or key].kind == kind for key, table in preset.tables.items())
    }
    if (fitting := best_preset(headers, presets)) is None:
        return None
    name = fitting["extends"]
    layout = orjson.dumps(fitting).decode() if "tables" in fitting else f"{name} (`--layout {name}`)"
    return f"The files fit the preset {name}: send them with the layout {layout}."


def best_preset(headers: Sequence[Header], presets: Mapping[str, Layout]) -> dict[str, Any] | None:
    """The preset that reads the most columns, if that is more than are native, with any file names it needs."""
    best, most = None, sum(_columns_read(header, header.table_named(Layout()), Layout()) for header in headers)
    for name, preset in presets.items():
        read, tables = 0, dict[str, Any]()
        for header in headers:
            if is_ignored(header.names[0], preset):
                continue
            named = header.table_named(preset)
            table = named or max(preset.tables, key=lambda table: _columns_read(header, table, preset))
            columns = _columns_read(header, table, preset) if table in preset.tables else 0
            if columns and not named:
                patterns = tables.setdefault(table, {"files": list(preset.tables[table].files)})["files"]
                patterns += map(glob.escape, header.patterns)
            read += columns
        if read > most:
            best, most = {"extends": name} | ({"tables": tables} if tables else {}), read
    return best


def _columns_read(header: Header, table: str | None, layout: Layout) -> int:
    if table is None or header_faults(source := header.source(table, layout)):
        return 0
    return len(set(source.used))
