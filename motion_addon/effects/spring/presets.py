"""The built-in presets. All give the same settings, so one fully replaces another."""

from __future__ import annotations

import math
from typing import Any

_BASE: dict[str, Any] = {
    "model": "DAMPED",
    "falloff": 0.5,
    "drag": 0.0,
    "stretch": 0.0,
    "gravity": 0.0,
    "angle_limit": math.pi,
    "use_links": False,
    "use_flesh": False,
}

PRESETS: dict[str, dict[str, Any]] = {
    "TAIL": _BASE | {"duration": 0.7, "bounce": 0.6, "falloff": 0.7, "drag": 0.2, "gravity": 0.3},
    "HAIR": _BASE | {"duration": 1.5, "bounce": 0.4, "drag": 0.3, "gravity": 1.0},
    "ANTENNA": _BASE | {"duration": 0.3, "bounce": 0.85, "falloff": 0.1},
    "JELLY": _BASE | {"duration": 0.3, "bounce": 0.75, "falloff": 0.0, "stretch": 0.8},
    "CAMERA_LAG": _BASE | {"duration": 1.0, "bounce": 0.0, "drag": 1.0},
    "SKIRT": _BASE
    | {
        "duration": 0.8,
        "bounce": 0.0,
        "drag": 0.1,
        "gravity": 1.0,
        # A hem that curls right back would flip over between keys.
        "angle_limit": math.radians(140),
        "use_links": True,
    },
    "FLESH": _BASE
    | {"duration": 0.3, "bounce": 0.6, "angle_limit": math.radians(12), "use_flesh": True},
}
DESCRIPTIONS = {
    "TAIL": "Firm at the root and loose at the tip, with a little weight",
    "HAIR": "Soft, and hanging under its own weight",
    "ANTENNA": "Stiff, and keeps vibrating for a long time",
    "JELLY": "A quick wobble that also stretches",
    "CAMERA_LAG": "Trails behind, and arrives without overshoot",
    "SKIRT": "Neighbouring chains are linked by cloth, for a skirt or a cape",
    "FLESH": "A quick wobble in location too, for a belly or a cheek",
}
_CHAIN_CONTROLS = (
    *("middle_stiffness", "tip_stiffness", "middle_radius", "tip_radius"),
    *("middle_limit", "tip_limit", "self_collision", "link_stretch", "squash", "world_motion"),
)
SAVED = (*PRESETS["TAIL"], "k", "damping", "mass", "friction", *_CHAIN_CONTROLS)
"""The settings that a user's own preset stores."""
