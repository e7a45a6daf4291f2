"""An explosion's settings."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ...blender.objects import require_editable, require_not_in_edit_mode
from ...core.errors import MotionError
from ..settings import Settings, setting
from ..specs import FARTHEST, Choice, Frame, Input, Number, Toggle

MOST_PIECES = 20_000

_PIECES = {
    "FACES": ("Faces", "One piece for each face"),
    "TRIANGLES": ("Triangles", "One piece for each triangle"),
}
_OUTPUTS = {
    "AUTO": ("Automatic", "Choose by the number of pieces"),
    "OBJECTS": ("Objects", "One object for each piece"),
}
_DIRECTIONS = {
    "NORMAL": ("Along Normals", "Each piece leaves the way it faces"),
    "RADIAL": ("From the Middle", "Each piece leaves the middle of the mesh"),
}


def _animated(settings: Any) -> bool:
    return bool(settings.animate)


@dataclass(frozen=True)
class ExplodeSettings(Settings):
    obj: Object = setting(None, Input("Source", "The mesh that explodes", fixed=True))
    pieces: str = setting("FACES", Choice("Pieces", "What it breaks into", _PIECES))
    output: str = setting(
        "AUTO", Choice("Output", "How the pieces are made", _OUTPUTS, shown=lambda _: False)
    )
    direction: str = setting("NORMAL", Choice("Direction", "Where the pieces fly", _DIRECTIONS))
    distance: float = setting(
        1.0,
        Number(
            "Distance",
            "How far the fastest piece flies",
            *(-FARTHEST, FARTHEST, (0, 100), "DISTANCE"),
        ),
    )
    spin: float = setting(
        6.2831855,
        Number("Spin", "How far the fastest piece turns", -1e4, 1e4, (0, 8 * math.pi), "ANGLE"),
    )
    randomness: float = setting(
        0.5, Number("Randomness", "How much distance and spin vary", 0, 1, None, "FACTOR")
    )
    seed: int = setting(0, Number("Seed", "Picks another variation", 0, 2**31 - 1, whole=True))
    freeze_frame: int = setting(
        1, Frame("Shape at Frame", "When the mesh's shape and size are read")
    )
    animate: bool = setting(True, Toggle("Animate", "Key Progress from 0 to 1"))
    frame_start: int = setting(
        1, Frame("Start", "The last frame at which it is whole", shown=_animated)
    )
    frame_end: int = setting(49, Frame("End", "The frame at which Progress is 1", shown=_animated))

    def check(self) -> None:
        if self.obj.type != "MESH":
            raise MotionError(f'"{self.obj.name}" is no mesh. Choose a mesh, or convert it to one.')
        require_editable(self.obj)
        require_not_in_edit_mode(self.obj)
        if self.frame_end <= self.frame_start:
            raise MotionError(
                f"The end frame ({self.frame_end}) must come after the start ({self.frame_start})."
            )
