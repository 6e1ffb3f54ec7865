"""A look at a user's files: what they hold, which layout reads them, and what an upload would make of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from dayloom.diaries import merge as diary_merge
from dayloom.diaries.assemble import build_diary
from dayloom.diaries.diary import DiarySettings
from dayloom.errors import Fault, InvalidInputError
from dayloom.native import Kind
from dayloom.quality import Finding, Quality
from dayloom.schema import Document
from dayloom.sensors import merge as sensor_merge
from dayloom.sensors.assemble import build_sensor_days
from dayloom.sensors.schema import SensorSettings
from dayloom.tables.batch import read_batch
from dayloom.tables.draft import Draft, guess_table
from dayloom.tables.fields import FIELDS
from dayloom.tables.fitting import all_presets, best_preset
from dayloom.tables.layout import Layout, resolve_layout
from dayloom.tables.limits import Budget, ReadLimits
from dayloom.tables.log import Log
from dayloom.tables.profile import ColumnProfile, Profile, profile_sheets
from dayloom.tables.routing import is_ignored, known_names, open_sheets
from dayloom.tables.uploads import Upload


class InspectedFile(Document):
    file: str
    file_count: int
    """Files of one table with one header are shown together, under the first one's name."""
    table: str | None
    """The native table that it fills; None if it is not read."""
    rows: int
    columns: list[ColumnProfile]


class Inspection(Document):
    kind: Kind
    files: list[InspectedFile]
    preset: str | None
    """The preset that fits, if no layout was given."""
    layout: dict[str, Any] | None
    """The layout to upload with: as given, a preset's, or a draft. None for native tables."""
    to_do: list[str]
    """What to fill in or check in a draft."""
    faults: list[Fault] = []
    """Why an upload would fail. Empty if it would succeed."""
    tables: dict[str, int] = {}
    """The rows that each native table would get."""
    notes: list[Finding] = []
    quality: Quality | None = None
    """The report of a new dataset with these files alone."""


def inspect_files(
    uploads: Sequence[Upload],
    *,
    kind: Kind | None = None,
    layout: str | Mapping[str, Any] | None = None,
    diary: DiarySettings | None = None,
    sensor: SensorSettings | None = None,
    limits: ReadLimits | None = None,
) -> Inspection:
    """Stores nothing. Faults in the files are returned; a faulty layout or too large a batch is raised.

    A layout with options but no tables, such as {"date_order": "dmy"}, is added to the one that is proposed.
    """
    diary, sensor, limits = diary or DiarySettings(), sensor or SensorSettings(), limits or ReadLimits()
    given = resolve_layout(layout) or Layout()
    presets = all_presets()
    known = set[str]().union(*map(known_names, (given, *presets.values())))
    profiles = profile_sheets(open_sheets(uploads, given, known, Budget(limits), Log()))

    spec, preset, draft = given.model_dump(exclude_defaults=True), None, Draft(diary.grid)
    if not given.tables:
        if fitting := best_preset(profiles, presets):
            preset, spec = fitting["extends"], fitting | spec
        else:
            for profile in profiles:
                if table := guess_table(profile, kind):
                    draft.add(profile, table)
            spec |= draft.layout or {}
    chosen = resolve_layout(spec) or Layout()

    files = [_inspected(profile, chosen) for profile in profiles]
    kinds = [FIELDS[file.table].kind for file in files if file.table]
    kind = kind or ("sensor" if "sensor" in kinds else "diary")
    report = Inspection(kind=kind, files=files, preset=preset, layout=spec or None, to_do=draft.to_do)
    del profiles
    try:
        batch = read_batch(uploads, kind=kind, grid=diary.grid, layout=chosen, limits=limits)
        report.tables, report.notes = {name: rows.height for name, rows in batch.tables.items()}, batch.notes
        if kind == "diary":
            tables = diary_merge.merge_batch({}, batch.tables, mode="merge", settings=diary)
            report.quality = build_diary(tables, diary).quality
        else:
            tables = sensor_merge.merge_batch({}, batch.tables, mode="merge", settings=sensor)
            report.quality = build_sensor_days(tables, sensor).quality
    except InvalidInputError as error:
        report.faults = error.faults or [Fault(message=error.detail)]
    return report


def _inspected(profile: Profile, layout: Layout) -> InspectedFile:
    table = None if is_ignored(profile.names[0], layout) else profile.table_named(layout)
    source = profile.source(table, layout) if table else None
    uses: dict[str, list[str]] = {}
    if source:
        for field, spec in source.present.items():
            for name in dict.fromkeys(filter(None, (source.main_column(field, spec), *spec.companions))):
                uses.setdefault(source.header(name), []).append(field)
        uses |= {source.header(name): [name] for name in source.others}
    return InspectedFile(
        file=profile.sheets[0].file,
        file_count=len(profile.sheets),
        table=source.into if source else None,
        rows=profile.rows,
        columns=[column.model_copy(update={"used_as": uses.get(column.name, [])}) for column in profile.columns],
    )
