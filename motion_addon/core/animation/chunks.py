"""Work through long arrays a few rows at a time, so that temporary arrays stay small.

A numpy formula holds many arrays of its input's size at once. Over a whole bake, those would take
several times the memory of the result.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..geometry.vectors import Array

# The numbers in one chunk: a megabyte, which also fits the processor's cache.
CHUNK_SIZE = 2**17


def chunks(count: int, row_size: int) -> list[slice]:
    """Consecutive slices that cover `count` rows of `row_size` numbers each."""
    length = max(CHUNK_SIZE // max(row_size, 1), 1)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def by_chunks(function: Callable[[slice], Array], count: int, row_size: int) -> Array:
    """The same as `function(slice(0, count))`, if it treats each row on its own."""
    parts = chunks(count, row_size)
    if len(parts) < 2:
        return function(slice(0, count))
    first = function(parts[0])
    result = np.empty((count, *first.shape[1:]), dtype=first.dtype)
    result[parts[0]] = first
    for part in parts[1:]:
        result[part] = function(part)
    return result
