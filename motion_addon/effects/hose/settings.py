"""A hose's settings."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...core.errors import MotionError
from ..settings import RangedSettings, setting
from ..specs import FARTHEST, Choice, Input, Number, object_of

MOST_SEGMENTS = 1024
MOST_SEGMENT_FRAMES = 2_000_000

_MODES = {"CHAIN": ("Chain", "Reach from the anchor to the target, arching with any slack")}
_STYLES = {
    "TUBE": ("Tube", "One smooth tube"),
    "BALLS": ("Balls and Cylinders", "A ball at each joint and a cylinder along each segment"),
}


@dataclass(frozen=True)
class HoseSettings(RangedSettings):
    anchor: Any = setting(None, Input("Anchor", "Where it starts", bones=True, positions=True))
    target: Any = setting(None, Input("Target", "What it reaches for", bones=True, positions=True))
    mode: str = setting("CHAIN", Choice("Mode", "How it moves", _MODES, shown=lambda _: False))
    segments: int = setting(
        16, Number("Segments", "The number of bones", 2, MOST_SEGMENTS, (2, 64), whole=True)
    )
    length: float = setting(
        1.0,
        Number("Length", "The whole length", 1e-3, FARTHEST, (0.1, 100), "DISTANCE"),
    )
    radius: float = setting(
        0.025,
        Number("Radius", "Half the thickness", 1e-6, FARTHEST, (1e-3, 2), "DISTANCE"),
    )
    roll: float = setting(
        0.0,
        Number(
            "Arch Angle",
            "Turns the slack about the line between the ends: 0 arches up, 180 degrees sags",
            *(-2 * math.pi, 2 * math.pi, (-math.pi, math.pi), "ANGLE"),
        ),
    )
    style: str = setting("TUBE", Choice("Style", "How it looks", _STYLES))

    def check(self) -> None:
        super().check()
        if object_of(self.anchor) and self.anchor == self.target:
            raise MotionError("The anchor and the target are the same. Choose two different ends.")
        if self.segments * (self.frame_end - self.frame_start) > MOST_SEGMENT_FRAMES:
            raise MotionError(
                f"Segments times frames may be at most {MOST_SEGMENT_FRAMES:,}. "
                "Use fewer segments or a shorter range."
            )
