"""From the motion of springy bones to the tracks that their helpers play."""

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
from .skeleton import Pose

# In radians, or as a fraction of a bone's length or scale.
_TOLERANCE = 5e-4
# A bone that barely bends is fitted to this fraction of its largest bend, down to a minimum.
_RELATIVE_TOLERANCE = 5e-3
_MIN_TOLERANCE = 2e-5
# In tolerances.
_STILL = 0.05
# Bones that are fitted together share the frames of their keys.
_BONES_PER_TRACK = 10
# Over a very long range, fewer are fitted together, which bounds the memory.
_MAX_BONE_STEPS_PER_TRACK = 500_000
# Of the ten channels of location, quaternion and scale. An offset's quaternion has a W of 1, since
# Blender normalises it, and one that only swings the bone's own Y axis has no Y.
_LOCATION, _SWING, _TURN, _SCALE = (0, 1, 2), (4, 6), (4, 5, 6), (7, 8, 9)
_ALL_CHANNELS = tuple(range(10))


class BoneTrack(NamedTuple):
    track: Track
    column: int
    """The first of the bone's channels in the track."""
    channels: tuple[int, ...]


class Offsets(NamedTuple):
    """What is added to each bone's pose, in its own space, by step and bone."""

    turns: Array
    """Rotation vectors: along X, Y and Z, or only along X and Z."""
    shifts: Array | None = None
    scales: Array | None = None

    @property
    def channels(self) -> tuple[int, ...]:
        location = () if self.shifts is None else _LOCATION
        scale = () if self.scales is None else _SCALE
        return location + (_TURN if self.turns.shape[2] == len(_TURN) else _SWING) + scale

    def of(self, bones: Array | slice) -> Offsets:
        return Offsets._make(None if values is None else values[:, bones] for values in self)


def key_budgets(is_whole: Array, offsets: Offsets) -> tuple[int, int]:
    """The most keys for a spring's whole matrices and for its other offsets, by channels."""
    channels = np.where(is_whole, len(_ALL_CHANNELS), len(offsets.channels))
    for_whole = MAX_KEYS * int(channels[is_whole].sum()) // int(channels.sum())
    return for_whole, MAX_KEYS - for_whole


def offset_tracks(offsets: Offsets, steps: Steps, max_keys: int) -> Job[list[BoneTrack]]:
    count = offsets.turns.shape[1]
    return _fitted(
        lambda bones: _offset_rows(offsets.of(bones)), count, offsets.channels, steps, max_keys
    )


def matrix_tracks(
    matrices: Array, lengths: Array, steps: Steps, max_keys: int, precision: float = 1.0
) -> Job[list[BoneTrack]]:
    """Location, quaternion and scale, from 3x4 matrices. Under shear, the Y axis stays exact."""
    return _fitted(
        lambda bones: _matrix_rows(matrices[:, bones].astype(float), lengths[bones], precision),
        len(lengths),
        _ALL_CHANNELS,
        steps,
        max_keys,
    )


def _offset_rows(offsets: Offsets) -> tuple[Array, Array]:
    angle = norm(offsets.turns)
    turns = offsets.turns * (np.tan(angle / 2) / np.maximum(angle, 1e-30))
    largest = norm(turns).max(axis=0)
    parts = [(turns, np.clip(_RELATIVE_TOLERANCE * largest, _MIN_TOLERANCE, _TOLERANCE / 2))]
    if offsets.shifts is not None:
        parts.insert(0, (offsets.shifts, _TOLERANCE * norm(offsets.shifts).max(axis=0) + 1e-9))
    if offsets.scales is not None:
        parts.append((offsets.scales, np.full_like(largest, _TOLERANCE)))
    tolerances = [np.repeat(tolerance, rows.shape[2], axis=1) for rows, tolerance in parts]
    return np.concatenate([rows for rows, _ in parts], axis=2), np.hstack(tolerances)


def _matrix_rows(matrices: Array, lengths: Array, precision: float) -> tuple[Array, Array]:
    pose = Pose.from_matrices(matrices, lengths)
    axes = np.stack([pose.x_axis, pose.y_axis, cross(pose.x_axis, pose.y_axis)], axis=-1)
    scale = np.einsum("...ij,...ij->...j", axes, matrices[..., :3])
    rotation = quaternions.continuous(quaternions.from_matrix(axes))
    location_size = np.repeat(pose.lengths.max(axis=0), 3, axis=1)
    rotation_size = np.ones((len(lengths), 4))
    scale_size = np.abs(scale).max(axis=0)
    tolerance = _TOLERANCE * np.hstack([location_size, rotation_size, scale_size]) + 1e-7
    tolerance /= precision
    rows = np.concatenate([pose.heads, rotation, scale], axis=-1)
    # Rounding would give keys to a channel that stands still.
    return np.where(np.ptp(rows, axis=0) < _STILL * tolerance, rows[0], rows), tolerance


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
    rows_of: Callable[[slice], tuple[Array, Array]],
    count: int,
    channels: tuple[int, ...],
    steps: Steps,
    max_keys: int,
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
            tracks += [BoneTrack(track, column, channels) for column in columns]
        return tracks

    # Keys are shared out evenly only if there are too few, since one chain may need most of them.
    tracks = yield from subrange(fitted(is_rationed=False), 0.0, 0.9)
    return tracks or (yield from subrange(fitted(is_rationed=True), 0.9, 1.0))
