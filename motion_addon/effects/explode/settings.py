"""An explosion's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Collection, Object

from ...core.errors import MotionError
from ...core.explode.piece_motion import Style
from ...core.geometry.vectors import Array
from ...framework.declarations.eases import bounce_spec, ease_spec, stagger_ease_spec
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Frame,
    Input,
    Number,
    Toggle,
    VertexGroup,
    as_stored,
    fraction,
    seed_spec,
    where,
)
from ...framework.declarations.specs import distance as distance_spec
from ...framework.pieces.solid_cells import cells_spec, crowding_spec, grain_spec, splinter_spec
from ...framework.triggers import trigger_spec

MAX_PIECES = 20_000
"""The limit when each piece is an object of its own."""
MAX_AUTOMATIC_OBJECTS = 2_000
MAX_FACES = 3_000_000
MAX_CELLS = 10_000

_PIECES = {
    "FACES": ("Faces", "One piece for each face"),
    "TRIANGLES": ("Triangles", "One piece for each triangle"),
    "LOOSE": ("Loose Parts", "One piece for each connected part"),
    "MATERIALS": ("Materials", "One piece for each material slot"),
    "CLUSTERS": ("Clusters", "Random patches of neighbouring faces"),
    "OBJECTS": ("Whole Objects", "One piece for each object"),
    "CELLS": ("Solid Cells", "Closed chunks that fill the source's volume"),
    "LETTERS": ("Letters", "One piece for each letter of a text, with its dots and accents"),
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
    "LAYERS": ("Spread Along an Axis", "The pieces spread out along one axis only"),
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
    "EDGES": ("From the Edges", "The pieces nearest to the edges of the whole go first"),
    "TRIGGER": ("Trigger", "Each piece goes when another object comes near it"),
}
_IN_THE_WORLD = {"AXIS", "EDGES", "TRIGGER"}


def _falls(settings: Any) -> bool:
    return bool(settings.gravity > 0)


def _lands(settings: Any) -> bool:
    return bool(_falls(settings) and settings.use_floor)


def _crowds(settings: Any) -> bool:
    return bool(_has_cells(settings) and settings.crowding)


_has_cells = where("pieces", "CELLS")
_CENTRED_DIRECTIONS = "RADIAL", "SPREAD", "LAYERS"


@dataclass(frozen=True)
class ExplodeSettings(Settings):
    positional = ("obj",)

    obj: Any = setting(
        None, Input("Source", "The object or collection that explodes", fixed=True, any_data=True)
    )
    others: tuple[Any, ...] = setting(
        (),
        Input(
            "With",
            "The other objects of an assembly",
            max_count=MAX_PIECES,
            optional=True,
            section="Assembly",
        ),
    )
    pieces: str = setting(
        "FACES", Choice("Pieces", "How the source is divided into pieces", _PIECES)
    )
    clusters: int = setting(
        24,
        Number(
            "Clusters",
            "The number of clusters that each object breaks into",
            low=1,
            high=MAX_FACES,
            soft=(2, 500),
            whole=True,
            shown=where("pieces", "CLUSTERS"),
        ),
    )
    cells: int = setting(50, cells_spec(MAX_CELLS, shown=_has_cells))
    crowding: float = setting(0.0, crowding_spec("the centre", shown=_has_cells))
    splinters: float = setting(1.0, splinter_spec(shown=_has_cells))
    grain: str = setting("LONGEST", grain_spec(shown=lambda s: _has_cells(s) and s.splinters > 1))
    output: str = setting(
        "AUTO", Choice("Output", "Whether the pieces are separate objects or one mesh", _OUTPUTS)
    )

    distance: float = setting(
        1.0,
        Number(
            "Distance",
            "How far the fastest piece flies",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(0, 100),
            subtype="DISTANCE",
        ),
    )
    spin: float = setting(
        as_stored(2 * math.pi),
        Number(
            "Spin",
            "How far the fastest piece turns",
            low=-1e4,
            high=1e4,
            soft=(0, 8 * math.pi),
            subtype="ANGLE",
        ),
    )
    direction: str = setting(
        "NORMAL", Choice("Direction", "The direction in which the pieces fly", _DIRECTIONS)
    )
    axis: str = setting(
        "Z",
        Choice(
            "Axis",
            "The world axis along which the pieces fly",
            _AXES,
            shown=where("direction", "AXIS", "LAYERS"),
        ),
    )
    centre: Any = setting(
        None,
        Input(
            "Centre",
            "The point that the pieces fly away from. If empty, their middle is used",
            shown=lambda s: s.direction in _CENTRED_DIRECTIONS or _crowds(s),
            bones=True,
            positions=True,
            optional=True,
        ),
    )
    randomness: float = setting(
        0.5, fraction("Randomness", "How much the distance and the spin vary between pieces")
    )
    seed: int = setting(0, seed_spec())

    shrink: float = setting(
        0.0,
        fraction(
            "Shrink",
            "How much of its size a piece loses in flight. At 1 it vanishes",
            section="Flight",
        ),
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
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(0, 100),
            subtype="DISTANCE",
            section="Flight",
        ),
    )
    use_floor: bool = setting(
        False,
        Toggle(
            "Floor", "Let the pieces land flat on a level floor", section="Flight", shown=_falls
        ),
    )
    floor_height: float = setting(
        0.0,
        Number(
            "Height",
            "The height of the floor on the world's Z axis",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(-10, 10),
            subtype="DISTANCE",
            section="Flight",
            shown=_lands,
        ),
    )

    sweep: str = setting(
        "NONE",
        Choice("Sweep", "The order in which the pieces start to move", _SWEEPS, section="Sweep"),
    )
    sweep_axis: str = setting(
        "X",
        Choice(
            "Axis",
            "The world axis along which the sweep runs",
            _AXES,
            section="Sweep",
            shown=where("sweep", "AXIS"),
        ),
    )
    sweep_origin: Any = setting(
        None,
        Input(
            "Origin",
            "The point where the sweep starts. If empty, it starts at the centre",
            section="Sweep",
            shown=where("sweep", "DISTANCE"),
            bones=True,
            positions=True,
            optional=True,
        ),
    )
    trigger: Any = setting(
        None, trigger_spec("pieces", section="Sweep", shown=where("sweep", "TRIGGER"))
    )
    reach: float = setting(
        1.0,
        distance_spec(
            "Reach",
            "A piece starts when the trigger's origin first comes this near to its middle",
            section="Sweep",
            shown=where("sweep", "TRIGGER"),
        ),
    )
    stagger_ease: str = setting(
        "LINEAR",
        stagger_ease_spec(
            section="Sweep", shown=where("sweep", *_SWEEPS.keys() - {"NONE", "TRIGGER"})
        ),
    )
    sweep_width: float = setting(
        0.4,
        fraction(
            "Sweep Width",
            "The fraction of Progress that each piece's flight takes",
            section="Sweep",
            shown=lambda settings: settings.sweep != "NONE",
        ),
    )

    only_selected: bool = setting(
        False,
        Toggle(
            "Selected Faces",
            "Explode only the selected faces, and leave the others where they are",
            section="Surface",
        ),
    )
    vertex_group: str = setting(
        "",
        VertexGroup(
            "Vertex Group",
            "Explode only the faces in this vertex group, and leave the others where they are",
            section="Surface",
        ),
    )
    thickness: float = setting(
        0.0,
        Number(
            "Thickness",
            "How far the pieces extend inward from the surface",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 1),
            subtype="DISTANCE",
            section="Surface",
        ),
    )
    inner_material: Any = setting(
        None,
        Input(
            "Inside",
            "The material of the faces that thickness or cells add",
            optional=True,
            among="materials",
            section="Surface",
        ),
    )

    assemble: bool = setting(
        False,
        Toggle(
            "Assemble",
            "Bring the pieces together instead, by reversing Progress, the sweep and the easing",
            section="Timing",
        ),
    )
    animate: bool = setting(
        True, Toggle("Animate", "Insert keyframes on Progress", section="Timing")
    )
    frame_start: int = setting(
        1,
        Frame(
            "Start",
            "The frame of the first keyframe on Progress",
            section="Timing",
            shown=where("animate", True),
        ),
    )
    frame_end: int = setting(
        49,
        Frame(
            "End",
            "The frame of the last keyframe on Progress",
            section="Timing",
            shown=where("animate", True),
        ),
    )
    keep_moving: bool = setting(
        False,
        Toggle(
            "Keep Moving",
            "Show the source itself while Progress is 0, and cut it in the pose in which it breaks",
            section="Timing",
        ),
    )
    freeze_frame: int = setting(
        1,
        Frame(
            "Shape at Frame",
            "The frame at which the source's shape, size and position are read",
            section="Timing",
            shown=lambda s: not (s.keep_moving and s.animate),
        ),
    )

    @property
    def is_assembly(self) -> bool:
        return bool(self.others) or isinstance(self.obj, Collection)

    @property
    def style(self) -> Style:
        return Style(
            self.sweep != "NONE",
            self.ease,
            self.bounce,
            self.assemble,
            self.shrink,
            self.gravity,
            _lands(self),
            self.is_triggered,
        )

    @property
    def is_triggered(self) -> bool:
        return self.sweep == "TRIGGER" and self.trigger is not None

    @property
    def places(self) -> dict[str, Any]:
        """The centre and the sweep's origin, each only if it is given and in use."""
        by_distance = self.sweep == "DISTANCE"
        is_centred = self.direction in _CENTRED_DIRECTIONS or (
            by_distance and self.sweep_origin is None
        )
        used = {"centre": is_centred or _crowds(self), "sweep_origin": by_distance}
        return {name: self[name] for name in used if used[name] and self[name] is not None}

    @property
    def needs_world(self) -> bool:
        """Whether the result depends on the sources' position and rotation in the world."""
        has_axis = self.direction in {"AXIS", "LAYERS"} or self.sweep in _IN_THE_WORLD
        return bool(has_axis or self.is_assembly or self.gravity or self.places)

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if values.get("trigger"):
            values.setdefault("sweep", "TRIGGER")
        return values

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
    """The unit vector of a choice such as X or NEG_Z."""
    sign = -1 if name.startswith("NEG") else 1
    return np.asarray(np.eye(3)["XYZ".index(name[-1])] * sign)
