"""The built-in presets. Each gives every setting that makes a spring's feel."""

from __future__ import annotations

import math
from typing import Any

_PLAIN: dict[str, Any] = {
    **{"model": "DAMPED", "falloff": 0.5, "drag": 0.0, "stretch": 0.0, "gravity": 0.0},
    "angle_limit": math.pi,
}

PRESETS: dict[str, dict[str, Any]] = {
    "TAIL": _PLAIN | {"duration": 0.7, "bounce": 0.6, "falloff": 0.7, "drag": 0.2, "gravity": 0.3},
    "HAIR": _PLAIN | {"duration": 1.5, "bounce": 0.4, "drag": 0.3, "gravity": 1.0},
    "ANTENNA": _PLAIN | {"duration": 0.3, "bounce": 0.85, "falloff": 0.1},
    "JELLY": _PLAIN | {"duration": 0.3, "bounce": 0.75, "falloff": 0.0, "stretch": 0.8},
    "CAMERA_LAG": _PLAIN | {"duration": 1.0, "bounce": 0.0, "drag": 1.0},
}
DESCRIPTIONS = {
    "TAIL": "Firm at the root and loose at the tip, with a little weight",
    "HAIR": "Soft, and hanging under its own weight",
    "ANTENNA": "Stiff, and ringing for long",
    "JELLY": "A quick wobble that also stretches",
    "CAMERA_LAG": "Trails behind, and arrives without overshoot",
}
SAVED = (*PRESETS["TAIL"], "k", "damping", "mass", "friction")
"""What a user's own preset holds."""
