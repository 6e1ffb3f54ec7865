"""Whether a source's header has the columns that its table needs."""

from dayloom.errors import Fault
from dayloom.tables.fields import FIELDS
from dayloom.tables.source import Source
from dayloom.tables.spelling import quoted

_HEADERS_SHOWN = 12


def named_by_files(source: Source) -> bool:
    """Whether these are an archive's per-person files, with no person column of their own."""
    unlisted = "person_id" not in source.present and "person_id" not in source.table.columns
    several = len(set(source.owners.values())) > 1
    return unlisted and several and source.into != "households" and source.sheets.keys() <= source.owners.keys()


def header_faults(source: Source) -> list[Fault]:
    fields = FIELDS[source.into]
    needed = [*fields.required, *(field for field, spec in source.table.columns.items() if not spec.optional)]
    if fields.one_of:
        # Of a table's forms, ask for the one that the file comes nearest to.
        needed += max(fields.one_of, key=lambda form: sum(field in source.present for field in form) / len(form))
    if named_by_files(source):
        needed.remove("person_id")

    headers = [quoted(header.strip()) for header in source.first.header if header.strip()]
    found = ", ".join(headers[:_HEADERS_SHOWN]) + (", ..." if len(headers) > _HEADERS_SHOWN else "")
    problems = {}
    for field in needed:
        for name in source.lacks(field, source.wanted[field]):
            forms = [" and ".join(form) for form in fields.one_of]
            either = (
                f" The table needs {', or '.join(forms)}."
                if field not in (*fields.required, *source.table.columns)
                else ""
            )
            problems[name] = (
                f"The column {name} is missing.{either} Add it, or name the column that holds it in a layout. "
                f"The file has {found}."
            )
    filtered = [rule.column for rule in source.table.filters]
    for name in (*filtered, *source.used, *source.others):
        if not source.find(name):
            problems[name] = f"The column {name} is missing, and the layout filters on it. The file has {found}."
        elif len(source.find(name)) > 1:
            problems[name] = f"The file has more than one column called {name}. Rename or remove the others."
    return [
        Fault(table=source.into, file=source.first.file, column=name, message=text) for name, text in problems.items()
    ]
