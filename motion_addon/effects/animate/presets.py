"""Ready-made ways in and out. Offsets are in sizes of the objects."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from bpy.types import Object

from ...core.errors import MotionError
from ...framework.moves.sampled_boxes import size_of

AnimatePreset: TypeAlias = Literal["DROP", "POP", "SLIDE", "SPIN"]


class Style(NamedTuple):
    description: str
    ease: str
    duration: float
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    scale: float = 1.0

    def values(self, size: float = 1.0) -> dict[str, Any]:
        return {
            "motion": "OFFSET",
            "offset": tuple(size * part for part in self.offset),
            "rotation": self.rotation,
            "scale": (self.scale,) * 3,
            "hide": True,
            "ease": self.ease,
            "bounce": 0.5,
            "duration": self.duration,
        }


STYLES = {
    "IN": {
        "DROP": Style("Falls from above, and overshoots", "BACK", 0.6, offset=(0, 0, 2.5)),
        "POP": Style("Grows from nothing, and overshoots", "BACK", 0.4, scale=0),
        "SLIDE": Style("Glides in from the right", "OUT", 0.6, offset=(4, 0, 0)),
        "SPIN": Style("Grows as it turns once", "OUT", 0.8, rotation=(0, 0, -math.tau), scale=0),
    },
    "OUT": {
        "DROP": Style("Hops, and falls away", "BACK_IN", 0.6, offset=(0, 0, -2.5)),
        "POP": Style("Swells, and shrinks to nothing", "BACK_IN", 0.4, scale=0),
        "SLIDE": Style("Glides out to the left", "IN", 0.6, offset=(-4, 0, 0)),
        "SPIN": Style("Shrinks as it turns once", "IN", 0.8, rotation=(0, 0, math.tau), scale=0),
    },
}


def unit_of(objects: Sequence[Object]) -> float:
    return size_of([obj for obj in objects if obj]) or 1.0


def values_of(name: Any, direction: str, objects: Sequence[Object]) -> dict[str, Any]:
    styles = STYLES[direction]
    if not isinstance(name, str) or name not in styles:
        raise MotionError(f"preset must be one of {', '.join(styles)}, not {name!r}.")
    return styles[name].values(unit_of(objects))
