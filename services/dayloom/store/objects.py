"""Checksummed objects in a folder or an S3 bucket."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Any, NotRequired, TypedDict
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from dayloom.errors import DamagedError, UnavailableError
from dayloom.settings import Settings


class Part(TypedDict):
    key: str
    sha256: str
    first_person: NotRequired[str]
    """In a table that is sorted by person."""


Manifest = dict[str, list[Part]]
"""The objects that a row owns, by name."""


class Objects:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or (settings.private_folder() / "objects").as_uri()
        if url.startswith("file:"):
            folder = Path(url2pathname(urlsplit(url).path))
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store: Any = LocalStore(folder)
        else:
            # The default is to retry for three minutes, during which a caller would hear nothing.
            self._store = from_url(url, retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)})

    def put(self, key: str, content: bytes | IO[bytes]) -> Part:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
        file.seek(0)
        with _reaching_storage():
            self._store.put(key, file, max_concurrency=2)
            self._flush(key)
        return Part(key=key, sha256=digest)

    def get(self, part: Part) -> bytes:
        with _reaching_storage():
            try:
                content = bytes(self._store.get(part["key"]).bytes())
            except FileNotFoundError:
                raise DamagedError(f"The object {part['key']} is missing. Restore it from a backup.") from None
        if hashlib.sha256(content).hexdigest() != part["sha256"]:
            raise DamagedError(f"The object {part['key']} fails its checksum. Restore it from a backup.")
        return content

    def written_at(self, prefix: str) -> dict[str, datetime]:
        with _reaching_storage():
            return {entry["path"]: entry["last_modified"] for page in self._store.list(prefix) for entry in page}

    def delete(self, keys: Iterable[str]) -> None:
        with _reaching_storage():
            for key in keys:
                with suppress(FileNotFoundError):
                    self._store.delete(key)

    def _flush(self, key: str) -> None:
        """obstore does not sync, and after a power cut a committed row must not point at an empty file."""
        if isinstance(self._store, LocalStore):
            path = Path(str(self._store.prefix), key)
            for written in (path, path.parent):
                descriptor = os.open(written, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


def keys_of(manifests: Iterable[Manifest]) -> set[str]:
    return {part["key"] for manifest in manifests for parts in manifest.values() for part in parts}


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise UnavailableError("The object storage cannot be reached. Try again shortly.") from error
