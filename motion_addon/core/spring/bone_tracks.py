"""From the bends of springy bones to the tracks that their helpers play."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..animation.track import FLAT_STEPS, MAX_KEYS, Track
from ..geometry import quaternions
from ..geometry.vectors import Array, cross, dot, norm
from ..jobs import Job, subrange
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
# Over a very long range, fewer are fitted together, which bounds the memory.
_MAX_BONE_STEPS_PER_TRACK = 500_000
_ABSOLUTE_CHANNELS, _OFFSET_CHANNELS = 10, 2


class BoneTrack(NamedTuple):
    track: Track
    column: int
    """The first of the bone's channels in the track."""


def key_budgets(is_absolute: Array) -> tuple[int, int]:
    """The most keys for one spring's absolute tracks and for its offsets, by their channels."""
    channels = np.where(is_absolute, _ABSOLUTE_CHANNELS, _OFFSET_CHANNELS)
    for_absolute = MAX_KEYS * int(channels[is_absolute].sum()) // int(channels.sum())
    return for_absolute, MAX_KEYS - for_absolute


def offset_tracks(bends: Array, steps: Steps, max_keys: int) -> Job[list[BoneTrack]]:
    """X and Z of a quaternion whose W is 1. Blender normalises it, so two channels are enough."""
    return _fitted(lambda bones: _offset_rows(bends[:, bones]), bends.shape[1], steps, max_keys)


def absolute_tracks(
    matrices: Array, lengths: Array, steps: Steps, max_keys: int
) -> Job[list[BoneTrack]]:
    """Location, quaternion and scale, from 3x4 matrices. Under shear, the Y axis stays exact."""
    return _fitted(
        lambda bones: _absolute_rows(matrices[:, bones].astype(float), lengths[bones]),
        len(lengths),
        steps,
        max_keys,
    )


def _offset_rows(bends: Array) -> tuple[Array, Array]:
    angle = norm(bends)
    rows = bends * (np.tan(angle / 2) / np.maximum(angle, 1e-30))
    tolerance = np.clip(
        _RELATIVE_TOLERANCE * norm(rows).max(axis=0), _MIN_TOLERANCE, _TOLERANCE / 2
    )
    return rows, np.repeat(tolerance, 2, axis=1)


def _absolute_rows(matrices: Array, lengths: Array) -> tuple[Array, Array]:
    pose = Pose.from_matrices(matrices, lengths)
    axes = np.stack([pose.x_axis, pose.y_axis, cross(pose.x_axis, pose.y_axis)], axis=-1)
    scale = np.einsum("...ij,...ij->...j", axes, matrices[..., :3])
    rotation = quaternions.continuous(quaternions.from_matrix(axes))
    location_size = np.repeat(pose.lengths.max(axis=0), 3, axis=1)
    rotation_size = np.ones((len(lengths), 4))
    scale_size = np.abs(scale).max(axis=0)
    tolerance = _TOLERANCE * np.hstack([location_size, rotation_size, scale_size]) + 1e-7
    return np.concatenate([pose.heads, rotation, scale], axis=-1), tolerance


def sprung_matrices(
    matrices: Array, pose: Pose, parents: Array, bends: Array, stretch: Array, wanted: Array
) -> Array:
    """The 3x4 matrices of the bones in the mask `wanted`, with the bends and the stretch applied.

    They have the floating-point type of `matrices`.
    """
    sprung = np.empty((len(matrices), int(wanted.sum()), 3, 4), dtype=matrices.dtype)
    for span in skeleton.spans(*matrices.shape[:2]):
        result, turns = skeleton.bent(pose.during(span), parents, bends[span], stretch[span])
        axes = quaternions.to_matrix(turns) @ matrices[span, ..., :3]
        axes[..., 1] *= stretch[span]
        sprung[span, ..., :3] = axes[:, wanted]
        sprung[span, ..., 3] = result.heads[:, wanted]
    return sprung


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


def _fitted(
    rows_of: Callable[[slice], tuple[Array, Array]], count: int, steps: Steps, max_keys: int
) -> Job[list[BoneTrack]]:
    """`rows_of` gives some bones' (steps, bones, channels) rows, and a tolerance for each."""
    group_size = min(max(_MAX_BONE_STEPS_PER_TRACK // len(steps.frames), 1), _BONES_PER_TRACK)

    def fitted(*, is_rationed: bool) -> Job[list[BoneTrack]]:
        """A track for each bone, or none if the keys run out."""
        tracks = []
        left = max_keys
        for start in range(0, count, group_size):
            rows, tolerance = rows_of(slice(start, start + group_size))
            ration = left * len(tolerance) // (count - start) if is_rationed else None
            track = steps.track(rows.reshape(len(rows), -1), tolerance.ravel(), ration)
            yield start / count
            is_keyed = np.ptp(track.controls, axis=1) > track.tolerance / FLAT_STEPS
            left -= int(np.count_nonzero(is_keyed))
            if is_rationed:
                track = replace(track, controls=track.controls.astype(np.float32))
            elif left < 0:
                return []
            columns = range(0, tolerance.size, rows.shape[2])
            tracks += [BoneTrack(track, column) for column in columns]
        return tracks

    # Keys are shared out evenly only if there are too few, since one chain may need most of them.
    tracks = yield from subrange(fitted(is_rationed=False), 0.0, 0.9)
    return tracks or (yield from subrange(fitted(is_rationed=True), 0.9, 1.0))
