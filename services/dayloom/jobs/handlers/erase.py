"""Removes persons from datasets, and computes again every result that rests on those datasets."""

from dataclasses import replace

import polars as pl
import structlog

from dayloom.errors import DayloomError, UnavailableError
from dayloom.jobs.datasets import rebuild, stored_tables
from dayloom.jobs.erasures import ErasureSummary, Replacement
from dayloom.jobs.lease import LeaseLostError
from dayloom.jobs.specs import EraseSpec, parse_spec
from dayloom.jobs.work import CRASHES, Work
from dayloom.logs import crash_site
from dayloom.progress import span
from dayloom.store.catalogue import derived_results
from dayloom.store.database import owned
from dayloom.store.rows import Dataset, Result


def run(spec: EraseSpec, work: Work) -> None:
    with work.store.database.session() as session:
        names = spec.dataset_names() or [row.name for row in session.scalars(owned(Dataset, work.job.tenant_id))]
    found = {}
    for index, name in enumerate(names):
        work.progress("erasing", 0.2 * index / len(names))
        if persons := _erase_from(work, work.dataset(name), spec.person_ids):
            found[name] = persons
    with work.store.database.session() as session:
        affected = derived_results(session, work.job.tenant_id, datasets=found.keys())
    replacements = []
    for index, result in enumerate(affected):
        step = span(span(work.progress, 0.2, 1), index / len(affected), (index + 1) / len(affected))
        replacements.append(_replace(replace(work, progress=step), result))
    work.erased_persons.extend(spec.person_ids)
    summary = ErasureSummary(
        person_counts={name: len(persons) for name, persons in found.items()},
        not_found=len(set(spec.person_ids).difference(*found.values())),
        replacements=replacements,
    )
    work.save_result("erasure", spec, summary)


def _erase_from(work: Work, dataset: Dataset, person_ids: list[str]) -> set[str]:
    """Those of the persons who were there."""
    tables, erased = stored_tables(work, dataset), pl.col("person_id").is_in(person_ids)
    found = {person for table in tables.values() for person in table.filter(erased)["person_id"].unique()}
    if found:
        rebuild(work, dataset, {name: table.filter(~erased) for name, table in tables.items()})
    elif any(note["examples"] for note in dataset.document.get("notes", ())):
        # These quote the last batch's files, including rows that never reached a table.
        work.drop_examples(dataset)
    return found


def _replace(work: Work, result: Result) -> Replacement:
    """A result that cannot be computed again, say for want of days, is erased all the same."""
    try:
        work.run(parse_spec(result.spec))
    except (UnavailableError, LeaseLostError):
        raise
    except DayloomError as error:
        reason = error.detail
    except CRASHES as error:
        structlog.get_logger().error("recomputing crashed", result_id=result.id, site=crash_site(error))
        reason = f"Dayloom failed unexpectedly. The log has more under {work.job.id}."
    else:
        work.successors[result.id] = work.results[-1]
        return Replacement(id=result.id, successor=work.results[-1].id)
    work.successors[result.id] = None
    return Replacement(id=result.id, successor=None, reason=reason)
