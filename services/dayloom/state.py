"""What a fitted object needs to be rebuilt, as plain data, so that nothing is pickled."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class State:
    """JSON values, numeric arrays, and the states of the objects inside. Names hold no slash."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    parts: dict[str, "State"] = field(default_factory=dict)
