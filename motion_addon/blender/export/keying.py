"""Linear keys for the stand-ins."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import PoseBone

from ...core.animation import clip
from ...core.animation.clip import SampledTRS
from ...core.animation.layers import LOCATION, NO_OFFSET, ROTATION, SCALE
from ...core.animation.track import Keys
from ...core.geometry.vectors import Array
from ..animation.keys import Channel

_PARTS = {"location": LOCATION, "rotation_quaternion": ROTATION, "scale": SCALE}
_REST_POSE_TOLERANCE = 1e-6


def linear_channels(paths: list[tuple[str, int]], frames: Array, rows: Array) -> list[Channel]:
    """One channel for each (path, index), from the columns of `rows` (frames, paths).

    All get keys on the same frames. Exporters resample channels whose frames differ.
    """
    rows = np.broadcast_to(rows, (len(frames), len(paths)))
    kept = clip.changing(rows)
    held = np.zeros(kept.sum(), dtype=bool)
    channels = []
    for (path, index), column in zip(paths, rows[kept].T, strict=True):
        points = np.column_stack([frames[kept], column])
        channels.append(
            Channel(path, index, Keys(points, points, points, held), "", is_linear=True)
        )
    return channels


def pose(
    subject: Any, motion: SampledTRS, frames: Array, *, keys_all: bool = False
) -> list[Channel]:
    """Put an object or a pose bone in its first pose, and return the channels that it needs.

    A file stores only a bone's rest pose, so any other pose needs keys even if it never changes.
    """
    subject.rotation_mode = "QUATERNION"
    is_bone = isinstance(subject, PoseBone)
    channels = []
    for (name, part), rows in zip(_PARTS.items(), motion, strict=True):
        setattr(subject, name, rows[0].tolist())
        is_posed = is_bone and np.abs(rows[0] - NO_OFFSET[part]).max() > _REST_POSE_TOLERANCE
        if keys_all or is_posed or not clip.is_still(rows):
            path = subject.path_from_id(name)
            channels += linear_channels([(path, i) for i in range(rows.shape[1])], frames, rows)
    return channels
