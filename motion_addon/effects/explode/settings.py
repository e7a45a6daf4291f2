"""An explosion's settings."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Collection, Object

from ...core.errors import MotionError
from ...core.explode.piece_motion import Style
from ...core.geometry.vectors import Array
from ...framework.eases import bounce_spec, ease_spec
from ...framework.settings import Settings, setting
from ...framework.specs import (
    FARTHEST,
    Choice,
    Frame,
    Input,
    Number,
    Toggle,
    VertexGroup,
    fraction,
    seed_spec,
    where,
)

MAX_PIECES = 20_000
"""As objects."""
MAX_AUTOMATIC_OBJECTS = 2_000
MAX_FACES = 3_000_000

_PIECES = {
    "FACES": ("Faces", "One piece for each face"),
    "TRIANGLES": ("Triangles", "One piece for each triangle"),
    "LOOSE": ("Loose Parts", "One piece for each connected part, such as a letter"),
    "MATERIALS": ("Materials", "One piece for each material slot"),
    "CLUSTERS": ("Clusters", "Random patches of neighbouring faces"),
    "OBJECTS": ("Whole Objects", "One piece for each object"),
}
_OUTPUTS = {
    "AUTO": ("Automatic", "Choose by the number of pieces"),
    "OBJECTS": ("Objects", "One object for each piece"),
    "SINGLE": ("Single Mesh", "One mesh that Geometry Nodes move, for very many pieces"),
}
_DIRECTIONS = {
    "NORMAL": ("Along Normals", "Each piece leaves the way it faces"),
    "RADIAL": ("From the Centre", "Each piece goes straight away from the centre"),
    "AXIS": ("Along an Axis", "All pieces go the same way"),
    "SPREAD": ("Spread", "The farther a piece is from the centre, the farther it goes"),
    "LAYERS": ("Spread Along an Axis", "The same, along one axis only"),
}
_AXES = {
    **{axis: (axis, f"The world's {axis} axis") for axis in "XYZ"},
    **{f"NEG_{axis}": (f"-{axis}", f"Against the world's {axis} axis") for axis in "XYZ"},
}
_SWEEPS = {
    "NONE": ("None", "All pieces move together"),
    "AXIS": ("Along an Axis", "One side goes first"),
    "DISTANCE": ("By Distance", "The pieces nearest to the sweep's origin go first"),
    "RANDOM": ("Random", "In a random order"),
}


def _falls(settings: Any) -> bool:
    return bool(settings.gravity > 0)


def _lands(settings: Any) -> bool:
    return bool(_falls(settings) and settings.use_floor)


_PLACE: dict[str, Any] = {"bones": True, "positions": True, "optional": True}
_TIMED: dict[str, Any] = {"section": "Timing", "shown": where("animate", True)}
_CENTRED = "RADIAL", "SPREAD", "LAYERS"


@dataclass(frozen=True)
class ExplodeSettings(Settings):
    positional = ("obj",)

    obj: Any = setting(None, Input("Source", "What explodes", fixed=True, any_data=True))
    others: tuple[Any, ...] = setting(
        (),
        Input(
            *("With", "The other objects of an assembly"),
            max_count=MAX_PIECES,
            optional=True,
            section="Assembly",
        ),
    )
    pieces: str = setting("FACES", Choice("Pieces", "What it breaks into", _PIECES))
    clusters: int = setting(
        24,
        Number(
            *("Clusters", "How many each object breaks into", 1, MAX_FACES, (2, 500)),
            whole=True,
            shown=where("pieces", "CLUSTERS"),
        ),
    )
    output: str = setting("AUTO", Choice("Output", "How the pieces are made", _OUTPUTS))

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
    direction: str = setting("NORMAL", Choice("Direction", "Where the pieces fly", _DIRECTIONS))
    axis: str = setting(
        "Z", Choice("Axis", "The way they go", _AXES, shown=where("direction", "AXIS", "LAYERS"))
    )
    centre: Any = setting(
        None,
        Input(
            *("Centre", "What the pieces leave. If empty, their middle"),
            shown=where("direction", *_CENTRED),
            **_PLACE,
        ),
    )
    randomness: float = setting(0.5, fraction("Randomness", "How much distance and spin vary"))
    seed: int = setting(0, seed_spec())

    shrink: float = setting(
        0.0, fraction("Shrink", "How much of its size a piece loses on its way", section="Flight")
    )
    ease: str = setting(
        "LINEAR", ease_spec("How each piece speeds up and slows down", section="Flight")
    )
    bounce: float = setting(0.5, bounce_spec(section="Flight"))
    gravity: float = setting(
        0.0,
        Number(
            "Gravity",
            "How far a piece has fallen by the end of its flight",
            *(-FARTHEST, FARTHEST, (0, 100), "DISTANCE"),
            section="Flight",
        ),
    )
    use_floor: bool = setting(
        False, Toggle("Floor", "Land flat on a level floor", section="Flight", shown=_falls)
    )
    floor_height: float = setting(
        0.0,
        Number(
            *("Height", "The floor's Z", -FARTHEST, FARTHEST, (-10, 10), "DISTANCE"),
            section="Flight",
            shown=_lands,
        ),
    )

    sweep: str = setting(
        "NONE", Choice("Sweep", "The order of the pieces", _SWEEPS, section="Sweep")
    )
    sweep_axis: str = setting(
        "X",
        Choice("Axis", "The way it runs", _AXES, section="Sweep", shown=where("sweep", "AXIS")),
    )
    sweep_origin: Any = setting(
        None,
        Input(
            *("Origin", "Where it starts. If empty, at the centre"),
            section="Sweep",
            shown=where("sweep", "DISTANCE"),
            **_PLACE,
        ),
    )
    sweep_width: float = setting(
        0.4,
        fraction(
            *("Sweep Width", "The share of Progress that each piece's flight takes"),
            section="Sweep",
            shown=where("sweep", "AXIS", "DISTANCE", "RANDOM"),
        ),
    )

    only_selected: bool = setting(
        False, Toggle("Selected Faces", "Leave the other faces where they are", section="Surface")
    )
    vertex_group: str = setting(
        "",
        VertexGroup("Vertex Group", "Leave the faces outside it where they are", section="Surface"),
    )
    thickness: float = setting(
        0.0,
        Number(
            *("Thickness", "How far the pieces reach inward", 0, FARTHEST, (0, 1), "DISTANCE"),
            section="Surface",
        ),
    )
    inner_material: Any = setting(
        None,
        Input(
            *("Inside", "The material of the faces that thickness adds"),
            optional=True,
            among="materials",
            section="Surface",
        ),
    )

    assemble: bool = setting(
        False,
        Toggle("Assemble", "Run Progress, the sweep and the easing inward", section="Timing"),
    )
    animate: bool = setting(True, Toggle("Animate", "Key Progress", section="Timing"))
    frame_start: int = setting(1, Frame("Start", "The frame of Progress's first key", **_TIMED))
    frame_end: int = setting(49, Frame("End", "The frame of its last key", **_TIMED))
    freeze_frame: int = setting(
        1, Frame("Shape at Frame", "When the shape, size and place are read", section="Timing")
    )

    @property
    def is_assembly(self) -> bool:
        return bool(self.others) or isinstance(self.obj, Collection)

    @property
    def style(self) -> Style:
        flight = self.shrink, self.gravity, _lands(self)
        return Style(self.sweep != "NONE", self.ease, self.bounce, self.assemble, *flight)

    @property
    def places(self) -> dict[str, Any]:
        """The centre and the sweep's origin, as far as they are given and used."""
        by_distance = self.sweep == "DISTANCE"
        is_centred = self.direction in _CENTRED or (by_distance and self.sweep_origin is None)
        used = {"centre": is_centred, "sweep_origin": by_distance}
        return {name: self[name] for name in used if used[name] and self[name] is not None}

    @property
    def needs_world(self) -> bool:
        """Whether it matters where the sources stand, and how they are turned."""
        has_axis = self.direction in {"AXIS", "LAYERS"} or self.sweep == "AXIS"
        return bool(has_axis or self.is_assembly or self.gravity or self.places)

    def check(self) -> None:
        # A scene's own collection is stored inside it, so nothing can point at it.
        if not isinstance(self.obj, Object | Collection) or self.obj.is_embedded_data:
            raise MotionError(
                f'"{self.obj.name}" cannot explode. Choose an object or a collection.'
            )
        if self.frame_end <= self.frame_start:
            raise MotionError(
                f"The end frame ({self.frame_end}) must come after the start ({self.frame_start})."
            )


def world_axis(name: str) -> Array:
    return np.asarray(np.eye(3)["XYZ".index(name[-1])] * (-1 if name.startswith("NEG") else 1))
