"""Tables and states kept as objects. Tables are split into parts, so a reader holds one at a time."""

import io
import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal

import numpy as np
import polars as pl

from dayloom.state import State
from dayloom.store.model_file import load_state, save_state
from dayloom.store.objects import Manifest, Objects, Part

Encoding = Literal["parquet", "arrows"]
"""Parquet is smaller. An Arrow stream is read several times as fast, with no wait for other threads."""


def person_blocks(frame: pl.DataFrame, rows: int) -> Iterator[pl.DataFrame]:
    """Slices of about this many rows that never split a person. An empty frame gives one empty slice."""
    starts = np.append(frame["person_id"].is_first_distinct().arg_true().to_numpy(), frame.height)
    cuts = np.unique(starts[np.searchsorted(starts, np.arange(rows, frame.height, rows))]).tolist()
    start = 0
    for end in [*(cut for cut in cuts if cut < frame.height), frame.height]:
        yield frame.slice(start, end - start)
        start = end


@dataclass(frozen=True)
class Contents:
    """What one dataset or result holds."""

    objects: Objects
    manifest: Manifest

    def state(self, name: str) -> State:
        return next(self.states(name))

    def mapped_state(self, name: str) -> State:
        """For a state that grows with its dataset."""
        return load_state(self.objects.mapped(self.manifest[name][0]))

    def states(self, name: str) -> Iterator[State]:
        return (load_state(self.objects.get(part)) for part in self.manifest[name])

    def part(self, name: str, index: int) -> pl.DataFrame:
        part = self.manifest[name][index]
        return (pl.read_ipc_stream if part["key"].endswith(".arrows") else pl.read_parquet)(self.objects.get(part))

    def parts(self, name: str) -> Iterator[pl.DataFrame]:
        return (self.part(name, index) for index in range(len(self.manifest[name])))

    def table(self, name: str) -> pl.DataFrame:
        return pl.concat(self.parts(name), rechunk=True)

    def persons(self, name: str, person_ids: Sequence[str]) -> pl.DataFrame:
        """Some persons' rows of a table that was written with `add_sorted`."""
        firsts = {part["first_person"]: at for at, part in enumerate(self.manifest[name]) if "first_person" in part}
        bounds, places = list(firsts), [0, *firsts.values()]
        indices = sorted({places[bisect_right(bounds, person_id)] for person_id in person_ids})
        wanted = pl.col("person_id").is_in(person_ids) if len(person_ids) > 1 else pl.col("person_id") == person_ids[0]
        return pl.concat(self.part(name, index).filter(wanted) for index in indices)


@dataclass
class ContentWriter:
    """Writes under a prefix of its own, so nothing is seen until a row takes the manifest."""

    objects: Objects
    prefix: str
    manifest: Manifest = field(default_factory=dict)

    def add_state(self, name: str, state: State) -> None:
        with tempfile.TemporaryDirectory(prefix="dayloom-state-") as folder:
            path = Path(folder, "state")
            save_state(state, path)
            with path.open("rb") as file:
                # A killed worker then leaves nothing behind.
                path.unlink()
                self._add(name, file, "safetensors")

    def add_table(self, name: str, frame: pl.DataFrame, encoding: Encoding = "parquet") -> Part:
        file = io.BytesIO()
        if encoding == "arrows":
            frame.write_ipc_stream(file, compression="lz4")
        else:
            frame.write_parquet(file, compression_level=1, statistics=False)
        return self._add(name, file, encoding)

    def add_sorted(self, name: str, frame: pl.DataFrame, *, rows: int = 20_000, encoding: Encoding = "parquet") -> None:
        """Appends rows that are sorted by person and follow those already written."""
        for block in person_blocks(frame, rows):
            if block.height:
                self.add_table(name, block, encoding)["first_person"] = block["person_id"][0]
            elif name not in self.manifest:
                self.add_table(name, block, encoding)

    def _add(self, name: str, content: IO[bytes], extension: str) -> Part:
        parts = self.manifest.setdefault(name, [])
        parts.append(self.objects.put(f"{self.prefix}{name}-{len(parts)}.{extension}", content))
        return parts[-1]
