"""Which curves and drivers can change with time. Whatever is not known to be constant can."""

from __future__ import annotations

import re
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, PoseBone, Scene

from ...data.bulk import read
from ...data.data_paths import is_custom, within_its_id
from . import animation, relevance

TRACED_VARIABLES = {"SINGLE_PROP", "TRANSFORMS", "LOC_DIFF", "ROTATION_DIFF"}
"""The types of driver variables that read nothing but their targets."""

_FRAME = re.compile(r"\bframe\b")


def may_read_time(driver: Any) -> bool:
    """Apart from its variables. Its curve's keys and modifiers map its value, and not the time."""
    if driver.type != "SCRIPTED":
        return False
    return not driver.is_simple_expression or bool(_FRAME.search(driver.expression))


def is_mixed_over_time(data: Any) -> bool:
    """Whether this animation data can fade or switch its curves, however flat they are."""
    holds = data.action_extrapolation == "HOLD"
    return bool(not holds or data.use_tweak_mode or animation.playing_strips(data))


def is_flat(curve: Any) -> bool:
    points = curve.keyframe_points
    if curve.modifiers or not points:
        return False
    values = [read(points, name, 2)[:, 1] for name in ("co", "handle_left", "handle_right")]
    # An elastic ease swings by its amplitude even between equal keys.
    return not (np.ptp(values) or any(key.interpolation == "ELASTIC" for key in points))


def is_traceable(data: ID, path: str) -> bool:
    """Whether what a driver variable reads changes only through curves that a trace finds."""
    path = animation.ARRAY_INDEX.sub("", path)
    # A path into another data-block may read it as modifiers or markers have changed it.
    if within_its_id(data, path)[0] != data:
        return False
    try:
        struct, name = animation.key_of(data, path)
    except ValueError:
        return False
    if is_custom(path) or isinstance(struct, Object | PoseBone):
        return is_custom(path) or _is_built_in(struct, name)
    # Blender itself writes the time to scenes, strips and image users.
    if isinstance(data, Scene) or isinstance(struct, bpy.types.NlaStrip):
        return False
    return _is_built_in(struct, name) and not relevance.is_evaluated(struct.bl_rna, name)


def _is_built_in(struct: Any, name: str) -> bool:
    """A property that an add-on registers may have a getter that does anything."""
    prop = struct.bl_rna.properties.get(name) if isinstance(struct, bpy.types.bpy_struct) else None
    return prop is not None and not prop.is_runtime
