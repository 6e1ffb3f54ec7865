"""Checksummed objects in a folder or an S3 bucket."""

import hashlib
import io
import mmap
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, NotRequired, TypedDict
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError

from dayloom.errors import DamagedError, UnavailableError
from dayloom.settings import Settings
from dayloom.store.media import Bucket, Folder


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
        self._medium = Folder(Path(url2pathname(urlsplit(url).path))) if url.startswith("file:") else Bucket.at(url)

    def put(self, key: str, content: bytes | IO[bytes]) -> Part:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        digest = hashlib.sha256()
        file.seek(0)
        while block := file.read(2**20):
            digest.update(block)
        file.seek(0)
        with _reaching_storage():
            self._medium.put(key, file)
        return Part(key=key, sha256=digest.hexdigest())

    def get(self, part: Part) -> bytes:
        with _verifying(part) as saw:
            saw(content := self._medium.get(part["key"]))
        return content

    def mapped(self, part: Part) -> mmap.mmap:
        """A copy in a nameless temporary file, which the system pages in and out, and frees with the map."""
        with tempfile.TemporaryFile() as file:
            with _verifying(part) as saw:
                for block in self._medium.blocks(part["key"]):
                    saw(block)
                    file.write(block)
                file.flush()
            # Writable, or numba would compile every kernel a second time.
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def written_at(self, prefix: str) -> dict[str, datetime]:
        with _reaching_storage():
            return self._medium.written_at(prefix)

    def delete(self, keys: Collection[str]) -> None:
        if keys:
            with _reaching_storage():
                self._medium.delete(keys)


def keys_of(manifests: Iterable[Manifest]) -> set[str]:
    return {part["key"] for manifest in manifests for parts in manifest.values() for part in parts}


@contextmanager
def _verifying(part: Part) -> Iterator[Callable[[bytes], None]]:
    """Gives a function to call with all that is read of the part."""
    digest = hashlib.sha256()
    with _reaching_storage():
        try:
            yield digest.update
        except FileNotFoundError:
            raise DamagedError(f"The object {part['key']} is missing. Restore it from a backup.") from None
    if digest.hexdigest() != part["sha256"]:
        raise DamagedError(f"The object {part['key']} fails its checksum. Restore it from a backup.")


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise UnavailableError("The object storage cannot be reached. Try again shortly.") from error
