"""One property of every item in a Blender collection, as an array, in one call."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.geometry.vectors import Array


def read(collection: Any, name: str, width: int = 1, dtype: Any = np.float32) -> Array:
    values = np.empty(len(collection) * width, dtype=dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def write(collection: Any, name: str, values: Array, dtype: Any = np.float32) -> None:
    collection.foreach_set(name, np.ascontiguousarray(values, dtype=dtype).ravel())
