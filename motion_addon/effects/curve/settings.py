"""A curve's settings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.curve.control_points import ControlPoints
from ...core.errors import MotionError
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import Choice, Input, Link, Position, Toggle, object_of, where

MAX_POINTS = 10_000
MAX_FOLLOWED_POINTS = 500

_KINDS = {
    "SMOOTH": ("Smooth", "The curve passes through every point"),
    "QUADRATIC": (
        "Quadratic",
        "The points are a start, a control, an end, a control, an end, and so on",
    ),
    "CUBIC": ("Cubic", "The points are a start, two controls, an end, and so on"),
    "HERMITE": ("Hermite", "The curve passes through every point, along its tangent vector"),
}


@dataclass(frozen=True)
class CurveSettings(Settings):
    """Positions and tangents are stored in the curve's local space, so that they move with it."""

    positional = ("points",)

    points: tuple[Link, ...] = setting(
        (),
        Input(
            "Points",
            "The positions, objects or bones that shape the curve, in order",
            max_count=MAX_POINTS,
            bones=True,
            positions=True,
        ),
    )
    tangents: tuple[Position, ...] = setting(
        (),
        Input(
            "Tangents",
            "The direction and speed of the curve at each point",
            max_count=MAX_POINTS,
            objects=False,
            positions=True,
            shown=where("kind", "HERMITE"),
        ),
    )
    kind: str = setting("SMOOTH", Choice("Kind", "How the points shape the curve", _KINDS))
    cyclic: bool = setting(False, Toggle("Cyclic", "Close the curve into a loop"))
    controls: bool = setting(
        False,
        Toggle(
            "Control Empties",
            "Make an empty at each plain position, which you can drag to edit the curve",
        ),
    )

    @property
    def follows_objects(self) -> bool:
        return any(map(object_of, self.points))

    def check(self) -> None:
        points, tangents = np.zeros((len(self.points), 3)), np.zeros((len(self.tangents), 3))
        # This refuses a number of points or tangents that does not suit the kind.
        ControlPoints(self.kind, self.cyclic, points, tangents).vectors()
        if (self.controls or self.follows_objects) and len(self.points) > MAX_FOLLOWED_POINTS:
            raise MotionError(
                f"A curve that follows objects may have at most {MAX_FOLLOWED_POINTS} points. "
                "Split it, or give plain positions."
            )
