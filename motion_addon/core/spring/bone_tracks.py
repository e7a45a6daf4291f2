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

_TOLERANCE = 5e-4
# Bones that are fitted together share the frames of their keys.
_BONES_PER_TRACK = 10


class BoneTrack(NamedTuple):
    track: Track
    column: int
    """Where the bone's channels begin."""


def offset_tracks(bends: Array, steps: Steps) -> Job[list[BoneTrack]]:
    """X and Z of a quaternion whose W is 1. Blender normalises it, so two channels are enough."""
    angle = norm(bends)
    rows = bends * (np.tan(angle / 2) / np.maximum(angle, 1e-30))
    tolerance = np.clip(5e-3 * norm(rows).max(axis=0), 2e-5, _TOLERANCE / 2)
    return _fitted(rows, np.repeat(tolerance, 2, axis=1), steps)


def absolute_tracks(matrices: Array, lengths: Array, steps: Steps) -> Job[list[BoneTrack]]:
    """Location, quaternion and scale, from 3x4 matrices. Of a sheared one, Y is kept exact."""
    pose = Pose.from_matrices(matrices, lengths)
    axes = np.stack([pose.across, pose.along, cross(pose.across, pose.along)], axis=-1)
    scale = np.einsum("...ij,...ij->...j", axes, matrices[..., :3])
    rotation = quaternions.continuous(quaternions.from_matrix(axes))
    sizes = [np.repeat(pose.lengths.max(axis=0), 3, axis=1), np.ones((len(lengths), 4))]
    tolerance = _TOLERANCE * np.hstack([*sizes, np.abs(scale).max(axis=0)]) + 1e-7
    return _fitted(np.concatenate([pose.heads, rotation, scale], axis=-1), tolerance, steps)


def sprung_matrices(
    matrices: Array, pose: Pose, parents: Array, bends: Array, stretch: Array
) -> Array:
    result, turns = skeleton.bent(pose, parents, bends, stretch)
    axes = quaternions.to_matrix(turns) @ matrices[..., :3]
    axes[..., 1] *= stretch
    return np.concatenate([axes, result.heads[..., None]], axis=-1)


def is_even(matrices: Array) -> Array:
    """For each bone, whether it is scaled alike along all its axes, and never to nothing."""
    x, y, z = (matrices[..., column] for column in range(3))
    size = dot(y, y)
    errors = [dot(x, x) - size, dot(z, z) - size, dot(x, y), dot(y, z), dot(z, x)]
    sound = (np.abs(errors).max(axis=0) < 1e-3 * size) & (size > 1e-8 * size.max(axis=0))
    return np.asarray((sound & (dot(cross(x, y), z) > 0)).all(axis=0)[:, 0])


def relative_to(anchors: Array, matrices: Array) -> Array:
    shifted = matrices.copy()
    shifted[..., 3] -= anchors[..., 3]
    return np.asarray(np.linalg.inv(anchors[..., :3]) @ shifted)


def _fitted(rows: Array, tolerance: Array, steps: Steps) -> Job[list[BoneTrack]]:
    count, width = tolerance.shape
    tracks = []
    for start in range(0, count, _BONES_PER_TRACK):
        bones = slice(start, start + _BONES_PER_TRACK)
        allowed = tolerance[bones].ravel()
        track = steps.track(rows[:, bones].reshape(len(rows), -1), allowed)
        yield start / count
        tracks += [BoneTrack(track, column) for column in range(0, len(allowed), width)]
    return tracks
