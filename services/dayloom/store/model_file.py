"""A fitted object's state as one safetensors file."""

from mmap import mmap
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import safetensors.numpy
from numpy.typing import NDArray

from dayloom.errors import ConflictError
from dayloom.state import State

FORMAT = 1
_HEADER = "header.json"


def save_state(state: State, path: Path) -> None:
    """To a file, because making bytes would hold two more copies of a large state."""
    arrays: dict[str, NDArray[Any]] = {}

    def outline(node: State, path: str) -> dict[str, Any]:
        arrays.update({f"{path}/{name}": np.asarray(array, order="C") for name, array in node.arrays.items()})
        parts = {name: outline(part, f"{path}/{name}") for name, part in node.parts.items()}
        return {"values": node.values, "arrays": list(node.arrays), "parts": parts}

    header = orjson.dumps({"format": FORMAT, "state": outline(state, "")}, option=orjson.OPT_SERIALIZE_NUMPY)
    safetensors.numpy.save_file({**arrays, _HEADER: np.frombuffer(header, np.uint8)}, path)


def load_state(content: bytes | mmap) -> State:
    """The arrays of a mapped file stay in it, and take no memory of their own."""
    arrays = _views(content) if isinstance(content, mmap) else safetensors.numpy.load(content)
    header = orjson.loads(arrays[_HEADER].tobytes())
    if header["format"] > FORMAT:
        raise ConflictError(f"This file is in format {header['format']}, from a later release. Upgrade Dayloom.")

    def build(node: dict[str, Any], path: str) -> State:
        parts = {name: build(part, f"{path}/{name}") for name, part in node["parts"].items()}
        return State(node["values"], {name: arrays[f"{path}/{name}"] for name in node["arrays"]}, parts)

    return build(header["state"], "")


def _views(content: mmap) -> dict[str, NDArray[Any]]:
    """safetensors' own loaders for numpy copy every array."""
    start = 8 + int.from_bytes(content[:8], "little")
    data, arrays = np.frombuffer(content, np.uint8, offset=start), {}
    for name, entry in orjson.loads(content[8:start]).items():
        kind, bits = entry["dtype"][0].lower(), entry["dtype"][1:]
        dtype = "?" if entry["dtype"] == "BOOL" else f"<{kind}{int(bits) // 8}"
        arrays[name] = data[slice(*entry["data_offsets"])].view(dtype).reshape(entry["shape"])
    return arrays
