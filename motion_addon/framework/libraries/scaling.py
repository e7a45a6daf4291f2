"""How much larger a shot has made a character, whichever frame is current."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import ID, Object

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.overrides import as_linked
from ...core.geometry.vectors import Array

# The ratio is rounded to this many digits, so that parenting in place leaves it as it is.
_DIGITS = 4
_SAMPLES = 33


def scale_ratio(override: ID, frames: tuple[int, int], linked_frames: tuple[int, int]) -> float:
    """That of the object with its parents. A keyed scale counts at its median over the frames."""
    if not isinstance(override, Object):
        return 1.0
    here, there = (
        float(np.cbrt(np.median(_volumes(obj, np.linspace(*span, _SAMPLES)))))
        for obj, span in ((override, frames), (as_linked(override), linked_frames))
    )
    return float(f"{here / there:.{_DIGITS}g}") if 0 < here < np.inf and 0 < there < np.inf else 1.0


def _volumes(obj: Any, frames: Array) -> Array:
    scales = np.tile(obj.scale, (len(frames), 1))
    for curve in all_played_curves(obj):
        if curve.data_path == "scale":
            scales[:, curve.array_index] = list(map(curve.evaluate, frames.tolist()))
    # What a driver has left in a channel depends on the current frame.
    scales[:, [c.array_index for c in drivers.all_on(obj) if c.data_path == "scale"]] = 1.0
    volumes = scales.prod(axis=1) * np.prod(obj.delta_scale)
    if obj.parent:
        volumes *= obj.matrix_parent_inverse.determinant() * _volumes(obj.parent, frames)
    return np.asarray(np.abs(volumes))
