"""The rotation that best maps one set of points onto another (the Kabsch algorithm).

With both sets centred, and their covariance H = movedᵀ·rest = U·S·Vᵀ, the rotation
R = U·diag(1, 1, det(U·Vᵀ))·Vᵀ minimises Σ|R·rest - moved|².

Kabsch, "A solution for the best rotation to relate two sets of vectors", Acta Cryst. A32, 1976.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .vectors import Array


class Alignment(NamedTuple):
    """A point p of the rest set maps to `rotation @ (p - rest_centre) + moved_centre`."""

    rotation: Array
    rest_centre: Array
    moved_centre: Array
    singular_values: Array
    """Those of the covariance, from which a uniform scale follows."""


def kabsch(rest: Array, moved: Array, *, identity_bias: float = 0.0) -> Alignment:
    """`rest` is (points, 3), and `moved` is (..., points, 3).

    Points on a line leave the rotation about that line open. A small `identity_bias`, as a
    fraction of the covariance, then picks the smallest rotation.
    """
    rest_centre, moved_centre = rest.mean(axis=0), moved.mean(axis=-2)
    covariance = (moved - moved_centre[..., None, :]).swapaxes(-1, -2) @ (rest - rest_centre)
    if identity_bias:
        largest = np.abs(covariance).max(axis=(-1, -2), keepdims=True)
        covariance = covariance + identity_bias * largest * np.eye(3)
    u, singular_values, vt = np.linalg.svd(covariance)
    u[..., 2] *= np.linalg.det(u @ vt)[..., None]
    return Alignment(u @ vt, rest_centre, moved_centre, singular_values)
