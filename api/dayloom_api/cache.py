"""Loaded models and populations. Results never change, and each request checks the row, so nothing goes stale."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from dayloom.memory import release_freed_memory

Loaded = TypeVar("Loaded")


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Any = None


class Cache:
    def __init__(self, size: int) -> None:
        self._size = size
        self._entries = OrderedDict[str, _Entry]()
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], Loaded]) -> Loaded:
        """Callers who miss together wait for one load, and do not hold up those who want something else."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        with entry.lock:
            if entry.value is None:
                entry.value = load()
                release_freed_memory()
            return cast(Loaded, entry.value)
