"""Where objects are kept. Their checksums, and what an outage means, are left to `Objects`."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from obstore.store import LocalStore, ObjectStore, from_url

_BLOCK_BYTES = 2**23


class Bucket:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    @staticmethod
    def at(url: str) -> "Bucket":
        # By default obstore retries for three minutes, and gives up on any transfer, however large, after 30 seconds.
        return Bucket(
            from_url(
                url,
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
                client_options={"timeout": "1h", "read_timeout": "30s", "allow_http": _is_plain_http()},
            )
        )

    def put(self, key: str, file: IO[bytes]) -> None:
        self._store.put(key, file, max_concurrency=2)

    def get(self, key: str) -> bytes:
        return bytes(self._store.get(key).bytes())

    def blocks(self, key: str) -> Iterator[bytes]:
        """By ranges, since obstore's own stream reads a folder's files several times as slowly."""
        size = self._store.head(key)["size"]
        for start in range(0, size, _BLOCK_BYTES):
            yield bytes(self._store.get_range(key, start=start, end=min(start + _BLOCK_BYTES, size)))

    def written_at(self, prefix: str) -> dict[str, datetime]:
        return {entry["path"]: entry["last_modified"] for page in self._store.list(prefix) for entry in page}

    def delete(self, keys: Collection[str]) -> None:
        self._store.delete(list(keys))


class Folder(Bucket):
    """Adds what obstore leaves out: it does not sync, and it hides the half-written files of a killed process."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(LocalStore(root))
        self._root = root

    def put(self, key: str, file: IO[bytes]) -> None:
        super().put(key, file)
        # After a power cut, a committed row must not point at an empty file.
        for written in (Path(key), *Path(key).parents):
            descriptor = os.open(self._root / written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def get(self, key: str) -> bytes:
        # obstore would hand this to another thread, which takes longer than reading a small part.
        return (self._root / key).read_bytes()

    def written_at(self, prefix: str) -> dict[str, datetime]:
        times = {}
        for folder, _, names in os.walk(self._root / prefix):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    times[path.relative_to(self._root).as_posix()] = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return times

    def delete(self, keys: Collection[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)


def _is_plain_http() -> bool:
    """Giving any client option makes obstore forget this one from the environment."""
    return os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1")
