"""A shatter's settings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...blender.data.objects import SURFACE_TYPES
from ...core.errors import MotionError
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Frame,
    Input,
    Number,
    Toggle,
    VertexGroup,
    distance,
    fraction,
    seconds,
    seed_spec,
    where,
)
from ...framework.pieces import solid_cells
from ...framework.pieces.source_mesh import Reader

MAX_CELLS = 2_000
MAX_PIECES = 3_000
"""Cells that fall into islands give more pieces than there are cells."""
MAX_COLLIDERS = 200

_BREAKS = {
    "REACHED": ("What It Reaches", "Each piece lets go when the impact comes within reach"),
    "ALL": ("Everything", "All pieces let go at the first touch"),
}


@dataclass(frozen=True)
class ShatterSettings(Settings):
    positional = ("obj",)

    obj: Any = setting(None, Input("Source", "The object that shatters", fixed=True))
    cells: int = setting(50, solid_cells.cells_spec(MAX_CELLS))
    frame_start: int = setting(
        1,
        Frame(
            "Break at",
            "The frame at which it breaks. With an impact, the first frame at which it can",
            shown=where("reverse", False),
        ),
    )
    frame_end: int = setting(
        97,
        Frame(
            "Whole at",
            "The frame at which it is whole again. With an impact, the last frame for that",
            shown=where("reverse", True),
        ),
    )
    reverse: bool = setting(
        False, Toggle("Rebuild", "Play it backwards, so that the pieces rise and become whole")
    )
    blast: float = setting(
        0.0,
        Number(
            "Blast",
            "How fast the pieces are thrown away from the centre",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 20),
            unit="VELOCITY",
        ),
    )
    seed: int = setting(0, seed_spec())

    impact: Any = setting(
        None,
        Input(
            "Impact",
            "The object that breaks the source by touching it. An empty acts as a ball of its size",
            optional=True,
            pulls=False,
            section="Impact",
        ),
    )
    breaks: str = setting(
        "REACHED",
        Choice("Breaks", "Which pieces let go", _BREAKS, section="Impact"),
    )
    reach: float = setting(
        0.3,
        distance(
            "Reach",
            "How far from the impact's surface pieces are knocked loose and pushed",
            section="Impact",
        ),
    )
    push: float = setting(
        0.6,
        Number(
            "Push",
            "How much of the impact's speed the pieces within reach take",
            low=0,
            high=10,
            soft=(0, 2),
            section="Impact",
        ),
    )

    crowding: float = setting(0.0, solid_cells.crowding_spec("the centre", section="Pieces"))
    centre: Any = setting(
        None,
        Input(
            "Centre",
            "Where cells crowd and the blast starts. If empty, the point of impact or the middle",
            bones=True,
            positions=True,
            optional=True,
            pulls=False,
            section="Pieces",
        ),
    )
    splinters: float = setting(1.0, solid_cells.splinter_spec(section="Pieces"))
    grain: str = setting(
        "LONGEST", solid_cells.grain_spec(section="Pieces", shown=lambda s: s.splinters > 1)
    )
    thickness: float = setting(
        0.0,
        distance("Thickness", "How thick an open mesh becomes. At 0, automatic", section="Pieces"),
    )
    inner_material: Any = setting(
        None,
        Input(
            "Inside",
            "The material of the broken faces",
            optional=True,
            among="materials",
            section="Pieces",
        ),
    )

    stump: float = setting(
        0.0,
        fraction("Stump", "The fraction of its height that stays standing", section="Standing"),
    )
    only_selected: bool = setting(
        False,
        Toggle("Selected Faces", "Break only what lies under selected faces", section="Standing"),
    )
    vertex_group: str = setting(
        "",
        VertexGroup("Vertex Group", "Break only what lies under this group", section="Standing"),
    )

    colliders: tuple[Any, ...] = setting(
        (),
        Input(
            "Colliders",
            "The objects that the pieces collide with. They may move and deform",
            max_count=MAX_COLLIDERS,
            optional=True,
            pulls=False,
            section="Physics",
        ),
    )
    use_floor: bool = setting(
        True, Toggle("Floor", "Let the pieces land on a level floor", section="Physics")
    )
    floor_height: float = setting(
        0.0,
        Number(
            "Height",
            "Where the floor lies on the world's Z axis",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(-10, 10),
            subtype="DISTANCE",
            section="Physics",
            shown=where("use_floor", True),
        ),
    )
    gravity: float = setting(
        1.0,
        Number(
            "Gravity",
            "How strongly the scene's gravity pulls on the pieces. 1 is full strength",
            low=-100,
            high=100,
            soft=(0, 2),
            section="Physics",
        ),
    )
    friction: float = setting(
        0.6, fraction("Friction", "How strongly the pieces resist sliding", section="Physics")
    )
    bounce: float = setting(
        0.15, fraction("Bounce", "How much of its speed a piece keeps in a hit", section="Physics")
    )
    duration: float = setting(
        10.0,
        seconds(
            "Longest Fall",
            "How long after the last disturbance the solve ends, if pieces are still moving",
            0.1,
            (1, 30),
            section="Physics",
        ),
    )
    hits: int = setting(
        20,
        Number(
            "Hits",
            "How many of the hardest hits become events, which can set off bursts",
            low=0,
            high=5_000,
            soft=(0, 200),
            whole=True,
            section="Physics",
        ),
    )

    @property
    def direction(self) -> int:
        """Which way the solve runs through the frames."""
        return -1 if self.reverse else 1

    @property
    def whole_frame(self) -> int:
        """Where the solve starts from."""
        return self.frame_end if self.reverse else self.frame_start

    @property
    def reader(self) -> Reader:
        return Reader(True, solid_cells.MAX_TRIANGLES, 1, self.only_selected, self.vertex_group)

    def check(self) -> None:
        name = self.obj.name
        if self.obj.type not in SURFACE_TYPES:
            raise MotionError(f'"{name}" cannot shatter. Choose a mesh, a text or a curve.')
        if self.obj in (self.impact, *self.colliders):
            raise MotionError(f'"{name}" cannot hit itself. Choose another impact or collider.')
        if self.impact and self.impact.type not in {*SURFACE_TYPES, "EMPTY"}:
            raise MotionError(f'"{self.impact.name}" cannot hit it. Choose a mesh or an empty.')
