"""A shatter's presets. They keep its number of cells, and hold Blast relative to its size."""

from __future__ import annotations

import math

from bpy.types import Object

from ....blender.data.objects import longest_side
from ....core.shatter.units import GRAVITY
from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import ShatterSettings


def natural_speed(source: Object | None) -> float:
    """What throws a piece about as far as the source is long."""
    return math.sqrt(GRAVITY * min((longest_side(source) if source else 0.0) or 1.0, 1e6))


PRESETS = Presets(
    over_defaults(
        ShatterSettings,
        STONE=Preset("Crumbles into a heavy pile", {"friction": 0.9, "bounce": 0.05, "blast": 0.2}),
        GLASS=Preset(
            "Breaks finely at the centre, and skitters",
            {"crowding": 0.8, "friction": 0.25, "bounce": 0.3, "blast": 0.3},
        ),
        WOOD=Preset("Splits into long splinters", {"splinters": 6.0, "bounce": 0.3, "blast": 0.35}),
        DEMOLITION=Preset("Is blown far apart", {"crowding": 0.4, "blast": 1.0, "push": 1.0}),
    ),
    saved=("blast", "push", "crowding", "splinters", "gravity", "friction", "bounce"),
    relative=("blast",),
    unit=lambda settings, scene: natural_speed(settings.obj),
)
