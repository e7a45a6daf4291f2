"""Array types, and vector helpers that work on the last axis.

`dot` and `norm` keep that axis, with length 1, so that their results broadcast against vectors.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

UP = np.array([0.0, 0.0, 1.0])
FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


def dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))[..., None]


def cross(a: Array, b: Array) -> Array:
    """As `np.cross`, whose checks take far longer than its arithmetic on small arrays."""
    result = np.empty(a.shape if a.shape == b.shape else np.broadcast_shapes(a.shape, b.shape))
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        result[..., i] = a[..., j] * b[..., k] - a[..., k] * b[..., j]
    return result


def norm(vectors: Array) -> Array:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def unit(vectors: Array, fallback: Array | float = 0.0, *, shortest: float = 1e-12) -> Array:
    """Vectors of length 1, with `fallback` for those too short to have a direction."""
    length = norm(vectors)
    if length.size and length.min() > shortest:
        return np.asarray(vectors / length)
    return np.where(length > shortest, vectors / np.maximum(length, shortest), fallback)


def reject(vectors: Array, direction: Array) -> Array:
    """The part of each vector that is perpendicular to a unit direction."""
    return np.asarray(vectors - dot(vectors, direction) * direction)


def perpendicular(directions: Array) -> Array:
    """Some unit vector that is perpendicular to each."""
    return unit(cross(directions, np.eye(3)[np.abs(directions).argmin(axis=-1)]))


def diagonal(matrices: Array) -> Array:
    """The diagonal of each matrix in a batch, as a view that can be written to."""
    return np.asarray(np.einsum("bii->bi", matrices))


def index_before(grid: Array, times: Array) -> Array:
    """For each time, the index of the last grid entry at or before it, or else 0."""
    return np.asarray(np.maximum(np.searchsorted(grid, times, side="right") - 1, 0))
