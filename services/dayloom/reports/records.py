"""Plain reports on what was done to the data: a dataset's quality, and an erasure."""

from collections.abc import Iterator, Mapping, Sequence

from dayloom.quality import Finding, Quality
from dayloom.reports import charts
from dayloom.reports.outline import Figure, Report, Section, Source, Table
from dayloom.reports.wording import ABSENT, counted, listed, percent


def quality_report(
    quality: Quality, source: Source, *, person_count: int, row_counts: Mapping[str, int], notes: Sequence[Finding] = ()
) -> Report:
    """`notes` are about the latest batch's files."""
    days = {"Usable": quality.observed, "Missing": quality.missing, "Rejected": quality.rejected}
    total = sum(days.values())
    overview: list[Figure | Table] = []
    if total:
        rows = [(name, count / total, f"{percent(count / total)} ({count:,})") for name, count in days.items()]
        caption = "Missing days were not reported, or are incomplete. Rejected days were reported and cannot be used."
        overview.append(Figure("days", "What became of each day", caption, charts.bars(rows, "Share of days", "%")))
    if row_counts:
        overview.append(Table("Rows received", ("Table", "Rows"), [(name, f"{n:,}") for name, n in row_counts.items()]))
    sections = [
        Section("Days and records", overview),
        Section("Why days were rejected", list(_rules(quality.rejections, "Days"))),
        Section("What was repaired or assumed", list(_rules(quality.repairs, "Count"))),
        Section("Notes on the latest batch", list(_rules(notes, "Count"))),
    ]
    return Report("Data quality", source, list(_quality_findings(quality, person_count)), sections=sections)


def _quality_findings(quality: Quality, person_count: int) -> Iterator[str]:
    if not (total := quality.observed + quality.missing + quality.rejected):
        yield "This dataset has no days yet."
        return
    yield (
        f"{quality.observed:,} of {counted(total, 'day')} from {counted(person_count, 'person')} can be used "
        f"({percent(quality.observed / total)}), with {quality.missing:,} missing and {quality.rejected:,} rejected."
    )
    if reason := max(quality.rejections, key=lambda each: each.count, default=None):
        yield f"The commonest reason for rejection, with {counted(reason.count, 'day')}: {reason.description}"
    if repair := max(quality.repairs, key=lambda each: each.count, default=None):
        yield (
            f"{counted(len(quality.repairs), 'kind')} of repair or assumption applied. "
            f"The commonest, with {counted(repair.count, 'case')}: {repair.description}"
        )
    else:
        yield "Nothing was repaired or assumed."


def _rules(findings: Sequence[Finding], unit: str) -> Iterator[Table]:
    ranked = sorted(findings, key=lambda each: -each.count)
    if ranked:
        rows = [(each.code, each.description, f"{each.count:,}") for each in ranked]
        yield Table("By rule", ("Rule", "What it means", unit), rows, text_columns=2)
    examples = [
        (each.code, ", ".join(f"{name}: {_cell(value)}" for name, value in example.items()))
        for each in ranked
        for example in each.examples
    ]
    if examples:
        yield Table("Examples", ("Rule", "Row"), examples, text_columns=2, caption="Examples may be personal data.")


def _cell(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return ABSENT if value is None else str(value)


def erasure_report(
    source: Source,
    *,
    person_counts: Mapping[str, int],
    not_found: int,
    replacements: Sequence[tuple[str, str | None, str | None]],
) -> Report:
    """Each replacement is a result's id, and its successor or the reason why it has none."""
    removed = [f"{counted(count, 'person')} from {name}" for name, count in person_counts.items()]
    findings = [f"Erased for good: {listed(removed)}." if removed else "Nobody was erased."]
    if not_found:
        findings.append(f"Not found in any dataset that was searched: {counted(not_found, 'id')}.")
    renewed = sum(successor is not None for _, successor, _ in replacements)
    if replacements:
        findings.append(
            f"{counted(len(replacements), 'result')} drew on those datasets and had to go. "
            f"Of these, {renewed} could be computed again."
        )
    elif removed:
        findings.append("No stored result drew on them.")
    cautions = [
        "This record does not say who was erased. Files that were downloaded earlier, and backups, are not changed."
    ]
    rows = [(old, successor or f"None. {reason}") for old, successor, reason in replacements]
    parts = [Table("Results and their successors", ("Erased", "Successor"), rows, text_columns=2)] if rows else []
    return Report("Erasure", source, findings, cautions, [Section("What was replaced", parts)])
