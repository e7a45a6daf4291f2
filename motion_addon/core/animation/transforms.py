"""Split moving matrices into location, rotation and scale that change without jumps.

The rotation is that of the polar decomposition: U V^T, from the singular value decomposition of the
unit axes (Shoemake and Duff, "Matrix Animation and Polar Decomposition", 1992). Matrices are
(frames, 4, 4), with their axes as columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.vectors import FLOAT32_EPSILON, Array, index_before
from .fitting import travel_tolerance

MATRIX_CHANNELS = 12
"""A track stores a 4x4 matrix as its top three rows."""

HIDDEN = 1e-5
"""The scale that hides an object. Visibility keys do not export, and 0 would lose the rotation."""

# An axis shorter than this fraction of its greatest length has no reliable direction.
_COLLAPSED = 1e-3


class Parts(NamedTuple):
    location: Array
    rotation: Array
    """3x3 matrices."""
    scale: Array


def as_matrices(rows: Array) -> Array:
    """4x4 matrices from track rows."""
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, :3] = rows.reshape(-1, 3, 4)
    return matrices


def transform_points(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def matrix_tolerance(rows: Array, fraction: float = 2e-5) -> Array:
    """The error allowed in each channel of matrices laid side by side."""
    tolerances = []
    for matrices in np.swapaxes(rows.reshape(len(rows), -1, 3, 4), 0, 1):
        allowed = np.empty((3, 4))
        size = np.linalg.norm(matrices[:, :, :3], axis=1).max(axis=0)
        allowed[:, :3] = np.maximum(fraction * size, FLOAT32_EPSILON * size.max() + 1e-12)
        allowed[:, 3] = travel_tolerance(matrices[:, :, 3], fraction)
        tolerances.append(allowed.ravel())
    return np.concatenate(tolerances)


def axes_and_lengths(matrices: Array) -> tuple[Array, Array]:
    """Each matrix's axes as unit columns, and their lengths."""
    lengths = np.linalg.norm(matrices[..., :3, :3], axis=-2)
    return matrices[..., :3, :3] / np.maximum(lengths, 1e-30)[..., None, :], lengths


def shear(matrices: Array) -> float:
    """The largest cosine between two axes of one matrix, leaving out collapsed axes."""
    axes, lengths = axes_and_lengths(matrices)
    axes = axes * (lengths > 20 * _COLLAPSED * lengths.max(axis=0))[:, None, :]
    return float(np.abs(np.triu(np.swapaxes(axes, 1, 2) @ axes, 1)).max())


class Decomposer:
    """Follows matrices over a close grid of frames, and can then split them at any frame.

    A single matrix shows neither which axis is mirrored nor its rotation at scale 0, so both are
    taken from its neighbours in time.
    """

    def __init__(self, grid: Array, matrices: Array, signs: Array | None = None) -> None:
        axes, lengths = axes_and_lengths(matrices)
        self._grid = grid
        self._longest = np.maximum(lengths.max(axis=0), 1e-17)
        known = self._known_axes(lengths)
        for column in range(3):
            axes[:, :, column] = _follow_axis(axes[:, :, column], lengths[:, column], known, column)
        axes *= np.ones(3) if signs is None else signs
        _keep_right_handed(axes, np.asarray(known.all(axis=1)))
        self._rotations = _nearest_rotation(axes, known, axes)

    def split(self, frames: Array, matrices: Array) -> Parts:
        near = self._rotations[index_before(self._grid, frames)]
        axes, lengths = axes_and_lengths(matrices)
        signs = np.where(np.sum(axes * near, axis=1) < 0, -1.0, 1.0)
        rotation = _nearest_rotation(axes * signs[:, None], self._known_axes(lengths), near)
        return Parts(matrices[:, :3, 3], rotation, lengths * signs)

    def _known_axes(self, lengths: Array) -> Array:
        """Which axes have a reliable direction. Those of an object at the HIDDEN scale do."""
        fractions = lengths / self._longest
        is_hidden = (np.abs(fractions / HIDDEN - 1) < 0.5).all(axis=1, keepdims=True)
        return np.asarray((fractions > _COLLAPSED) | is_hidden)


def _follow_axis(axis: Array, length: Array, known: Array, column: int) -> Array:
    """One axis' direction: held while it is collapsed, and kept when its scale changes sign."""
    at = np.flatnonzero(known[:, column])
    if not len(at):
        return np.tile(np.eye(3)[column], (len(axis), 1))
    directions = axis[at]
    is_short = length[at] < 0.25 * length.max()
    through_zero = (np.sum(directions[1:] * directions[:-1], axis=1) < -0.5) & (
        is_short[1:] | is_short[:-1]
    )
    directions[1:] *= np.cumprod(np.where(through_zero, -1.0, 1.0))[:, None]
    return np.asarray(directions[index_before(at, np.arange(len(axis)))])


def _keep_right_handed(axes: Array, known: Array) -> None:
    """Wherever the axes become mirrored, turn back the one that reversed."""
    mirrored = np.linalg.det(axes) < 0
    at = np.flatnonzero(known)
    previous = np.append(False, mirrored[at][:-1])
    for order in np.flatnonzero(mirrored[at] != previous):
        if order == 0:
            axes[:, :, 0] *= -1
        else:
            agreement = np.sum(axes[at[order]] * axes[at[order - 1]], axis=0)
            axes[at[order] :, :, np.argmin(agreement)] *= -1


def _nearest_rotation(axes: Array, known: Array, near: Array) -> Array:
    """Polar decomposition. An axis that is not known gets a faint hint from `near`."""
    u, _, vt = np.linalg.svd(np.where(known[:, None, :], axes, 1e-6 * near))
    u[:, :, 2] *= np.linalg.det(u @ vt)[:, None]
    return np.asarray(u @ vt)
