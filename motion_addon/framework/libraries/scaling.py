"""How much larger a shot has made a character, whichever frame is current."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import ID, Object

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bulk import read
from ...blender.data.overrides import as_linked

# The ratio is rounded to this many digits, so that parenting in place leaves it as it is.
_DIGITS = 4


def scale_ratio(override: ID) -> float:
    """That of the object with its parents. A keyed scale counts at its largest."""
    if not isinstance(override, Object):
        return 1.0
    here, there = _scale(override), _scale(as_linked(override))
    return float(f"{here / there:.{_DIGITS}g}") if 0 < here < np.inf and 0 < there < np.inf else 1.0


def _scale(obj: Any) -> float:
    scale = np.abs(obj.scale)
    keyed: dict[int, float] = {}
    for curve in all_played_curves(obj):
        if curve.data_path == "scale" and curve.keyframe_points:
            largest = np.abs(read(curve.keyframe_points, "co", 2)[:, 1]).max()
            keyed[curve.array_index] = max(keyed.get(curve.array_index, 0.0), largest)
    keyed |= {c.array_index: 1.0 for c in drivers.all_on(obj) if c.data_path == "scale"}
    scale[list(keyed)] = list(keyed.values())
    volume = scale.prod() * np.prod(obj.delta_scale)
    if not obj.parent:
        return float(np.cbrt(abs(volume)))
    return float(np.cbrt(abs(volume * obj.matrix_parent_inverse.determinant()))) * _scale(
        obj.parent
    )
