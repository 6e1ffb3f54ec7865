"""Uploads. The gateway only stores the files; a worker parses them."""

from typing import IO, Any

import orjson
from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartParser

from dayloom.errors import DayloomError, InvalidInputError, TooLargeError, UnavailableError, validated
from dayloom.jobs.specs import BatchSpec
from dayloom.jobs.submission import check_room, submit
from dayloom.native import Mode
from dayloom.store.catalogue import find_dataset
from dayloom.store.objects import keys_of
from dayloom.store.orphans import upload_prefix
from dayloom.store.rows import Job
from dayloom.tables.layout import Layout, resolve_layout
from dayloom_api.accepting import IdempotencyKey, JobView, Waits, fingerprint, new_job
from dayloom_api.auth import Caller, Submitter
from dayloom_api.routing import resource_router

router = resource_router("datasets")

# Each of up to a thousand files stays in memory until it is larger than this.
MultiPartParser.spool_max_size = 2**16

_MAX_LAYOUT_BYTES = 2**20
_File = tuple[str, str, IO[bytes] | bytes]

_OPTIONS = {
    "layout": {"description": "A preset's name, or a layout as JSON", "examples": ["daysim"]},
    "mode": {"type": "string", "enum": ["merge", "replace"]},
    "first_weekday": {"description": "Day 1's weekday. Any other option of a layout can be given in the same way."},
}
_TABLES = ("persons", "households", "trips", "episodes", "chains", "days", "features", "movement", "sleep", "screen")
_BODY = {
    "required": True,
    "content": {
        media_type: {"schema": {"type": "object", "properties": dict.fromkeys(_TABLES, table) | _OPTIONS}}
        for media_type, table in {
            "multipart/form-data": {"type": "string", "format": "binary"},
            "application/json": {"type": "array", "items": {"type": "object"}},
        }.items()
    },
}


@router.post("/datasets/{name}/batches", status_code=202, openapi_extra={"requestBody": _BODY})
async def send_batch(
    caller: Submitter,
    name: str,
    request: Request,
    waiter: Waits,
    mode: Mode = "merge",
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Adds tables to a dataset, all of them or none: a file part for each, named after it, or lists of rows."""
    await run_in_threadpool(_admit, caller, name, idempotency_key)
    try:
        if request.headers.get("content-type", "").startswith("multipart/"):
            files, options = await _split_form(await request.form(max_fields=50, max_part_size=_MAX_LAYOUT_BYTES))
        else:
            files, options = await run_in_threadpool(_split_json, await request.json())
        job = await run_in_threadpool(_store, caller, name, files, {"mode": mode} | options, idempotency_key)
    finally:
        await request.close()
    return await waiter.accepted(caller, job)


def _admit(caller: Caller, name: str, idempotency_key: str | None) -> None:
    """What can be refused before the upload is read. A request with an idempotency key may be a replay."""
    with caller.store.database.session() as session:
        find_dataset(session, caller.tenant_id, name)
        if idempotency_key is None:
            check_room(session, caller.tenant_id, caller.store.settings.max_queued_jobs)


async def _split_form(form: FormData) -> tuple[list[_File], dict[str, Any]]:
    files: list[_File] = []
    options: dict[str, Any] = {}
    for name, part in form.multi_items():
        if isinstance(part, str):
            options[name] = part
        elif name in _OPTIONS:
            if (part.size or 0) > _MAX_LAYOUT_BYTES:
                raise TooLargeError(f"The {name} part is over the limit of {_MAX_LAYOUT_BYTES:,} bytes.")
            options[name] = (await part.read()).decode("utf-8-sig", "replace").strip()
        else:
            files.append((name, part.filename or name, part.file))
    return files, options


def _split_json(body: object) -> tuple[list[_File], dict[str, Any]]:
    if not isinstance(body, dict):
        raise InvalidInputError('Send an object of tables, such as {"chains": [rows], "persons": [rows]}.')
    given = {name: value for name, value in body.items() if value not in (None, [])}
    tables = {name: rows for name, rows in given.items() if isinstance(rows, list)}
    try:
        files: list[_File] = [(name, f"{name}.json", orjson.dumps(rows)) for name, rows in tables.items()]
    except orjson.JSONEncodeError:
        raise InvalidInputError("A whole number is longer than 64 bits. Send it as text.") from None
    return files, {name: value for name, value in given.items() if name not in tables}


def _store(caller: Caller, name: str, files: list[_File], options: dict[str, Any], idempotency_key: str | None) -> Job:
    if not files:
        raise InvalidInputError("The batch has no tables. Send a file part, or a list of rows, for each table.")
    mode = options.pop("mode")
    layout = _layout(options)
    names = [{"name": part, "filename": filename} for part, filename, _ in files]
    spec = validated(BatchSpec, {"kind": "batch", "dataset": name, "mode": mode, "layout": layout, "files": names})
    job = new_job(caller, spec, idempotency_key)
    objects, prefix = caller.store.objects, upload_prefix(job)
    uploads = [objects.put(f"{prefix}{index}", content) for index, (_, _, content) in enumerate(files)]
    job.objects = {"uploads": uploads}
    job.fingerprint = fingerprint(job.fingerprint, [part["sha256"] for part in uploads])
    try:
        accepted = submit(caller.store, job, spec)
    except DayloomError as error:
        # If the database went away, the row may have been committed all the same.
        if not isinstance(error, UnavailableError):
            objects.delete(keys_of([job.objects]))
        raise
    if accepted is not job:
        objects.delete(keys_of([job.objects]))
    return accepted


def _layout(options: dict[str, Any]) -> Layout | None:
    """Options given beside the layout override its own."""
    given = options.pop("layout", None)
    if not isinstance(given, str | dict | None):
        raise InvalidInputError("`layout` must be a preset's name or an object.")
    layout = resolve_layout(given)
    return resolve_layout((layout or Layout()).model_dump(exclude_unset=True) | options) if options else layout
