"""From the bends of springy bones to the tracks that their helpers play."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..animation.track import Track
from ..geometry import quaternions
from ..geometry.vectors import Array, cross, dot, norm
from ..jobs import Job
from ..physics.timesteps import Steps
from . import skeleton
from .skeleton import Pose

# In radians, or as a fraction of a bone's length or scale.
_TOLERANCE = 5e-4
# A bone that barely bends is fitted to this fraction of its largest bend, down to a minimum.
_RELATIVE_TOLERANCE = 5e-3
_MIN_TOLERANCE = 2e-5
# Bones that are fitted together share the frames of their keys.
_BONES_PER_TRACK = 10


class BoneTrack(NamedTuple):
    track: Track
    column: int
    """The first of the bone's channels in the track."""


def offset_tracks(bends: Array, steps: Steps) -> Job[list[BoneTrack]]:
    """X and Z of a quaternion whose W is 1. Blender normalises it, so two channels are enough."""
    angle = norm(bends)
    rows = bends * (np.tan(angle / 2) / np.maximum(angle, 1e-30))
    tolerance = np.clip(
        _RELATIVE_TOLERANCE * norm(rows).max(axis=0), _MIN_TOLERANCE, _TOLERANCE / 2
    )
    return _fitted(rows, np.repeat(tolerance, 2, axis=1), steps)


def absolute_tracks(matrices: Array, lengths: Array, steps: Steps) -> Job[list[BoneTrack]]:
    """Location, quaternion and scale, from 3x4 matrices. Under shear, the Y axis stays exact."""
    pose = Pose.from_matrices(matrices, lengths)
    axes = np.stack([pose.x_axis, pose.y_axis, cross(pose.x_axis, pose.y_axis)], axis=-1)
    scale = np.einsum("...ij,...ij->...j", axes, matrices[..., :3])
    rotation = quaternions.continuous(quaternions.from_matrix(axes))
    location_size = np.repeat(pose.lengths.max(axis=0), 3, axis=1)
    rotation_size = np.ones((len(lengths), 4))
    scale_size = np.abs(scale).max(axis=0)
    tolerance = _TOLERANCE * np.hstack([location_size, rotation_size, scale_size]) + 1e-7
    return _fitted(np.concatenate([pose.heads, rotation, scale], axis=-1), tolerance, steps)


def sprung_matrices(
    matrices: Array, pose: Pose, parents: Array, bends: Array, stretch: Array
) -> Array:
    """The bones' 3x4 matrices with the bends and the stretch applied."""
    result, turns = skeleton.bent(pose, parents, bends, stretch)
    axes = quaternions.to_matrix(turns) @ matrices[..., :3]
    axes[..., 1] *= stretch
    return np.concatenate([axes, result.heads[..., None]], axis=-1)


def has_uniform_scale(matrices: Array) -> Array:
    """For each bone, whether its scale is always uniform and positive, with no shear."""
    x, y, z = (matrices[..., column] for column in range(3))
    size = dot(y, y)
    errors = [dot(x, x) - size, dot(z, z) - size, dot(x, y), dot(y, z), dot(z, x)]
    is_uniform = (np.abs(errors).max(axis=0) < 1e-3 * size) & (size > 1e-8 * size.max(axis=0))
    return np.asarray((is_uniform & (dot(cross(x, y), z) > 0)).all(axis=0)[:, 0])


def relative_to(anchors: Array, matrices: Array) -> Array:
    """3x4 matrices in the space of the 3x4 matrices `anchors`."""
    shifted = matrices.copy()
    shifted[..., 3] -= anchors[..., 3]
    return np.asarray(np.linalg.inv(anchors[..., :3]) @ shifted)


def _fitted(rows: Array, tolerance: Array, steps: Steps) -> Job[list[BoneTrack]]:
    """`rows` is (steps, bones, channels), and `tolerance` is (bones, channels)."""
    count, width = tolerance.shape
    tracks = []
    for start in range(0, count, _BONES_PER_TRACK):
        bones = slice(start, start + _BONES_PER_TRACK)
        allowed = tolerance[bones].ravel()
        track = steps.track(rows[:, bones].reshape(len(rows), -1), allowed)
        yield start / count
        tracks += [BoneTrack(track, column) for column in range(0, len(allowed), width)]
    return tracks
